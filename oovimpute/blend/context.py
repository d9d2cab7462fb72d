"""Context evidence: a regression from the pretrained vectors around a word to its own."""

import numpy as np

from oovimpute.arrays import offsets
from oovimpute.blend.ridge import fit_ridge_leaving_out
from oovimpute.blend.space import MOST_AXES, Space, normalised
from oovimpute.corpus import Corpus
from oovimpute.errors import check_count
from oovimpute.kernels.contexts import least_gaps, list_places, sum_contexts
from oovimpute.runtime import for_spans, serial_blas

WIDTHS = (MOST_AXES, 128, 64, 64)  # Principal components kept of each view.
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


@serial_blas
def predict_from_contexts(
    found: Occurrences, space: Space, anchors: np.ndarray, spots: np.ndarray, views: int = len(WIDTHS)
) -> tuple[np.ndarray, np.ndarray]:
    """Learn from the corpus words `anchors`. Return their own directions as the others predict them, and the spots'.

    A prediction's length says how sure it is, and is zero without any context.
    """
    corpus, known = found.corpus, np.flatnonzero(found.rows >= 0)
    slots = np.where(found.rows >= 0, np.cumsum(found.rows >= 0) - 1, -1)
    salience = 1 / (1 + 1000 * corpus.counts / len(corpus.ids))  # Frequent words say little of a topic.
    turned = np.empty((len(known), space.axes.shape[1]), np.float32)

    def turn(span: slice) -> None:
        turned[span] = space.directions(found.rows[known[span]]) @ space.axes

    for_spans(turn, len(known), 2048)
    tables = [np.ascontiguousarray(turned[:, :width]) for width in WIDTHS[:views]]
    text, topic = (corpus.ids, corpus.bounds, found.places), slice(0, turned.shape[1])

    def summarise(runs: np.ndarray) -> np.ndarray:
        return np.hstack([normalised(sum_contexts(text, runs, slots, salience, *view)) for view in enumerate(tables)])

    inputs = np.empty((len(anchors), sum(table.shape[1] for table in tables)), np.float32)
    means = np.empty((len(anchors), len(space.centre)), np.float32)

    def describe(span: slice) -> None:
        inputs[span] = summarise(found.spots(anchors[span]))
        means[span] = PRIOR_SHARE * inputs[span, topic] @ space.axes.T

    for_spans(describe, len(anchors), 256, "Reading contexts")
    residuals = space.directions(found.rows[anchors])
    residuals -= means
    weights, left_out = fit_ridge_leaving_out(inputs, residuals)
    left_out += means
    weights[topic] += PRIOR_SHARE * space.axes.T
    predictions = np.empty((len(spots), len(space.centre)), np.float32)

    def predict(span: slice) -> None:
        predictions[span] = summarise(spots[span]) @ weights

    for_spans(predict, len(spots), 256, "Reading contexts")
    return left_out, predictions


def draw_like_missing(counts: np.ndarray, known: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Return the known words in an order whose beginning is as rare in the corpus as the missing words are."""
    bands = np.log2(counts.clip(1, 64)).astype(int)
    present, absent = (np.bincount(bands[side], minlength=7) for side in (known, ~known))
    # Every band keeps a share, so that no count is new to what is learned.
    chances = ((absent + 0.01 * absent.sum() + 1) / present.clip(min=1))[bands[known]]
    return np.flatnonzero(known)[np.argsort(random.exponential(1 / chances), kind="stable")]
