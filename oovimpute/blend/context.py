"""Context evidence: a regression from the pretrained vectors around a word to its own."""

from itertools import pairwise

import numpy as np

from oovimpute.arrays import offsets
from oovimpute.blend.ridge import fit_ridge_leaving_out
from oovimpute.blend.space import MOST_AXES, Space, normalised
from oovimpute.corpus import Corpus
from oovimpute.errors import check_count
from oovimpute.kernels.contexts import least_gaps, list_places, sum_contexts
from oovimpute.runtime import for_spans, serial_blas

WIDTHS = (MOST_AXES, 128, 64, 64)  # Principal components kept of each view.
BANDS, RARE_BANDS = 7, 3  # Of counts: 1, 2 to 3, 4 to 7, and so on.
PRIOR_SHARE = 0.2  # Of the plain mean of the context. It is all there is if a corpus is too small to learn from.


class Occurrences:
    """Where each word occurs. A "spot" is a (start, end) run of `places`: all of a word's, or some."""

    def __init__(self, corpus: Corpus, rows: np.ndarray, table_size: int) -> None:
        """`rows` gives each corpus word's usable table row, or -1."""
        check_count("the corpus's number of tokens", len(corpus.ids), most=2**32 - 1)
        self.corpus, self.rows = corpus, rows
        # Each table row's most frequent corpus word. The spare last entry answers for row -1.
        self.owners = np.full(table_size + 1, -1)
        taken, firsts = np.unique(rows, return_index=True)
        self.owners[taken[taken >= 0]] = firsts[taken >= 0]
        self.starts, self.places = offsets(corpus.counts), np.empty(len(corpus.ids), np.uint32)
        list_places(corpus.ids, self.starts, self.places)

    def spots(self, words: np.ndarray) -> np.ndarray:
        """Return all occurrences of each word; none for -1."""
        return np.stack([self.starts[words], self.starts[words + 1]], axis=1) * (words >= 0)[:, None]

    def nearness(self, spots: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Return how close each spot comes to each of its `others` in the text: 1 if adjacent, 0 if never."""
        return np.maximum(0, 1 - np.log(least_gaps(self.starts, self.places, spots, others)) / 12)


class _Views:
    """Sums up the contexts of spots, as the inputs of the regression."""

    def __init__(self, found: Occurrences, space: Space, count: int) -> None:
        corpus, known = found.corpus, found.rows[found.rows >= 0]
        self._text = (corpus.ids, corpus.bounds, found.places)
        self._slots = np.where(found.rows >= 0, np.cumsum(found.rows >= 0) - 1, -1)
        self._salience = 1 / (1 + 1000 * corpus.counts / len(corpus.ids))  # Frequent words say little of a topic.
        turned = np.empty((len(known), space.axes.shape[1]), np.float32)

        def turn(span: slice) -> None:
            turned[span] = space.directions(known[span]) @ space.axes

        for_spans(turn, len(known), 2048)
        self._tables = [np.ascontiguousarray(turned[:, :width]) for width in WIDTHS[:count]]
        self.columns = [slice(*edge) for edge in pairwise(offsets([table.shape[1] for table in self._tables]))]
        self.width = self.columns[-1].stop + BANDS

    def sums(self, spots: np.ndarray) -> np.ndarray:
        """Return the views side by side, each of length 1 or 0, and then marks for the band of the spot's count."""
        job = (self._text, spots, self._slots, self._salience)
        views = [normalised(sum_contexts(*job, view, table)) for view, table in enumerate(self._tables)]
        marks = (_band(np.diff(spots)) == np.arange(BANDS)) & views[0].any(axis=1, keepdims=True)
        return np.hstack([*views, marks])

    def centre(self, sums: np.ndarray, means: np.ndarray) -> np.ndarray:
        """Take each band's mean away, in place. The more contexts a word has, the more of their sum is that mean."""
        for view in self.columns:
            spoken = sums[:, view].any(axis=1, keepdims=True)
            sums[:, view] = normalised(sums[:, view] - sums[:, -BANDS:] @ means[:, view]) * spoken
        # A low count says that a word is obscure. A high one says "common" only of words that the table has.
        sums[:, RARE_BANDS - BANDS :] = 0
        return sums


@serial_blas
def predict_from_contexts(
    found: Occurrences, space: Space, anchors: np.ndarray, spots: np.ndarray, view_count: int = len(WIDTHS)
) -> tuple[np.ndarray, np.ndarray]:
    """Learn from the corpus words `anchors`. Return their own directions as the others predict them, and the spots'.

    A prediction's length says how sure it is, and is zero without any context.
    """
    views = _Views(found, space, view_count)
    inputs, topic = np.empty((len(anchors), views.width), np.float32), views.columns[0]
    priors = np.empty((len(anchors), len(space.centre)), np.float32)
    predictions = np.empty((len(spots), len(space.centre)), np.float32)

    def describe(span: slice) -> None:
        inputs[span] = views.sums(found.spots(anchors[span]))

    def centre(span: slice) -> None:
        priors[span] = PRIOR_SHARE * views.centre(inputs[span], means)[:, topic] @ space.axes.T

    def predict(span: slice) -> None:
        predictions[span] = views.centre(views.sums(spots[span]), means) @ weights

    for_spans(describe, len(anchors), 256, "Reading contexts")
    marks = inputs[:, -BANDS:].T.copy()
    means = marks @ inputs / (marks.sum(axis=1, keepdims=True) + 5)
    for_spans(centre, len(anchors), 1024)
    residuals = space.directions(found.rows[anchors])
    residuals -= priors
    weights, left_out = fit_ridge_leaving_out(inputs, residuals)
    left_out += priors
    weights[topic] += PRIOR_SHARE * space.axes.T
    for_spans(predict, len(spots), 256, "Reading contexts")
    return left_out, predictions


def _band(counts: np.ndarray) -> np.ndarray:
    return np.log2(counts.clip(1, 2 ** (BANDS - 1))).astype(int)


def draw_like_missing(counts: np.ndarray, known: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Return the known words in an order whose beginning is as rare in the corpus as the missing words are."""
    bands = _band(counts)
    present, absent = (np.bincount(bands[side], minlength=BANDS) for side in (known, ~known))
    # Every band keeps a share, so that no count is new to what is learned.
    chances = ((absent + 0.01 * absent.sum() + 1) / present.clip(min=1))[bands[known]]
    return np.flatnonzero(known)[np.argsort(random.exponential(1 / chances), kind="stable")]
