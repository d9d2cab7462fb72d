"""Context evidence: a regression from the pretrained vectors around a word to its own."""

from itertools import pairwise

import numpy as np

from oovimpute.blend.context.occurrences import Occurrences
from oovimpute.blend.context.window_kernels import add_contexts
from oovimpute.blend.ridge import fit_ridge_leaving_out
from oovimpute.blend.space import MOST_AXES, Space, normalised
from oovimpute.core.arrays import offsets
from oovimpute.core.blas import serial_blas
from oovimpute.core.runtime import for_spans
from oovimpute.corpus.shards import Sharded

VIEW_WIDTHS = (MOST_AXES, 128, 64, 64)  # Principal components kept of each view.
BANDS, RARE_BANDS = 7, 3  # Of counts: 1, 2 to 3, 4 to 7, and so on.
PRIOR_SHARE = 0.2  # Of the plain mean of the context. It is all there is if a corpus is too small to learn from.


class _Views:
    """Sums up the contexts of ranges, as the inputs of the regression."""

    def __init__(self, corpus: Sharded, occurrences: Occurrences, space: Space, count: int) -> None:
        # Words that share a row, as `Apple` and `apple` may, share a slot. Else one would give the other's vector away.
        known, slots = np.unique(np.append(occurrences.rows, -1), return_inverse=True)
        self._corpus, self._occurrences, self._slots, known = corpus, occurrences, slots - 1, known[1:]
        counts = np.bincount(slots[:-1], corpus.counts)[slots[:-1]]
        self._salience = 1 / (1 + 1000 * counts / corpus.starts[-1])  # Frequent words say little of a topic.
        turned = np.empty((len(known), space.axes.shape[1]), np.float32)

        def turn(span: slice) -> None:
            turned[span] = space.directions(known[span]) @ space.axes

        for_spans(turn, len(known), 2048)
        self._tables = [np.ascontiguousarray(turned[:, :width]) for width in VIEW_WIDTHS[:count]]
        self.columns = [slice(*edge) for edge in pairwise(offsets([table.shape[1] for table in self._tables]))]

    def sums(self, ranges: np.ndarray) -> np.ndarray:
        """Return the views side by side, each of length 1 or 0, and then marks for the band of the range's count."""
        totals = [np.zeros((len(ranges), table.shape[1]), np.float32) for table in self._tables]
        inputs = np.empty((len(ranges), self.columns[-1].stop + BANDS), np.float32)

        def add(span: slice) -> None:
            for view, (total, table) in enumerate(zip(totals, self._tables, strict=True)):
                add_contexts(total, runs[span], windows, self._slots, self._salience, view, table)

        def join(span: slice) -> None:
            marks = (_band(np.diff(ranges[span])) == np.arange(BANDS)) & totals[0][span].any(axis=1, keepdims=True)
            inputs[span] = np.hstack([*(normalised(total[span]) for total in totals), marks])

        for runs, windows in self._occurrences.windows(self._corpus, ranges):  # noqa: B007
            for_spans(add, len(runs), len(runs) // 16 + 16)
        for_spans(join, len(ranges), 1024)
        return inputs

    def centre(self, sums: np.ndarray, means: np.ndarray) -> np.ndarray:
        """Take each band's mean away, in place. The more contexts a word has, the more of their sum is that mean."""
        for view in self.columns:
            spoken = sums[:, view].any(axis=1, keepdims=True)
            sums[:, view] = normalised(sums[:, view] - sums[:, -BANDS:] @ means[:, view]) * spoken
        # Clear the frequent bands' marks: a frequent known word is common, but a frequent missing one isn't.
        sums[:, RARE_BANDS - BANDS :] = 0
        return sums


class ContextModel:
    """Learns from some known corpus words. A prediction's length says how sure it is: zero without any context."""

    @serial_blas
    def __init__(
        self,
        corpus: Sharded,
        occurrences: Occurrences,
        space: Space,
        words: np.ndarray,
        view_count: int = len(VIEW_WIDTHS),
    ) -> None:
        self.corpus = corpus
        self._views = views = _Views(corpus, occurrences, space, view_count)
        inputs, topic = views.sums(occurrences.ranges(words)), views.columns[0]
        priors = np.empty((len(words), len(space.centre)), np.float32)

        def centre(span: slice) -> None:
            priors[span] = PRIOR_SHARE * views.centre(inputs[span], self._means)[:, topic] @ space.axes.T

        marks = inputs[:, -BANDS:].T.copy()
        self._means = marks @ inputs / (marks.sum(axis=1, keepdims=True) + 5)
        for_spans(centre, len(words), 1024)
        residuals = space.directions(occurrences.rows[words])
        residuals -= priors
        # `left_out` is each training word's direction, as the others predict it.
        self._weights, self.left_out = fit_ridge_leaving_out(inputs, residuals)
        self.left_out += priors
        self._weights[topic] += PRIOR_SHARE * space.axes.T

    @serial_blas
    def predict(self, ranges: np.ndarray) -> np.ndarray:
        """Return the direction that each range's contexts predict."""
        inputs, predictions = self._views.sums(ranges), np.empty((len(ranges), self._weights.shape[1]), np.float32)

        def apply(span: slice) -> None:
            predictions[span] = self._views.centre(inputs[span], self._means) @ self._weights

        for_spans(apply, len(inputs), 256)
        return predictions


def _band(counts: np.ndarray) -> np.ndarray:
    return np.log2(counts.clip(1, 2 ** (BANDS - 1))).astype(int)


def draw_like_missing(counts: np.ndarray, known: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return the known words in an order whose beginning is as rare in the corpus as the missing words are."""
    bands = _band(counts)
    present, absent = (np.bincount(bands[side], minlength=BANDS) for side in (known, ~known))
    # Every band keeps a share, so that no count is new to what is learned.
    chances = ((absent + 0.01 * absent.sum() + 1) / present.clip(min=1))[bands[known]]
    return np.flatnonzero(known)[np.argsort(rng.exponential(1 / chances), kind="stable")]
