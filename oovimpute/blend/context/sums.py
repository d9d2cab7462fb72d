"""Sum up the words around a word."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from oovimpute.blend.context.window_kernels import add_contexts
from oovimpute.blend.product_kernels import multiply
from oovimpute.blend.space import MOST_AXES, Space
from oovimpute.core.runtime import for_spans

VIEW_WIDTHS = (MOST_AXES, 128, 64, 64)  # Dimensions kept of each view.
RARE_BANDS = 3  # Columns left after the views, in which the regression marks how rare a word is.


class Known(NamedTuple):
    """What is known of a table's rows."""

    space: Space
    counts: np.ndarray  # In the corpus that the blend is fitted on,
    tokens: float  # and their sum.
    axes: np.ndarray  # For the narrow views.

    @classmethod
    def of(cls, space: Space, counts: np.ndarray) -> Known:
        axes = np.ascontiguousarray(space.axes[:, : VIEW_WIDTHS[1]])
        return cls(space, counts, float(counts.sum(dtype=np.float64)), axes)


class ContextWords:
    """The known words of a text, ready to be summed."""

    def __init__(
        self, rows: np.ndarray, known: Known, view_count: int = len(VIEW_WIDTHS), close: np.ndarray | None = None
    ) -> None:
        """`rows` gives the table row of each of the text's words, or -1, and ends in a spare -1.

        If only some words come `close` enough for the narrow views, the others are spared that work.
        """
        # Words that share a row, as `Apple` and `apple` may, share a slot. Else one would give the other's vector away.
        distinct = np.unique(rows)
        self._slots, self._rows = distinct.searchsorted(rows) - 1, np.concatenate([distinct[1:], distinct[:1]])
        counts, space = known.counts[self._rows], known.space
        self._salience = 1 / (1 + counts * np.float32(1000 / known.tokens))  # Frequent words say little of a topic.
        topics = np.empty((len(distinct), space.axes.shape[1]), np.float32)
        self._tables = (topics, *(np.empty((len(distinct), w), np.float32) for w in view_widths(space)[1:view_count]))
        is_close = np.full(len(distinct), close is None)
        is_close[[] if close is None else self._slots[close]] = True

        def fill(span: slice) -> None:
            directions, chosen = space.directions(self._rows[span]), is_close[span].nonzero()[0]
            topics[span], turned = space.reduced(directions), multiply(directions[chosen], known.axes)
            for table in self._tables[1:]:
                table[span.start + chosen] = turned[:, : table.shape[1]]

        for_spans(fill, len(distinct), 2048)

    def sums(self, count: int, batches: Iterable[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
        """Sum up batches of runs and their windows, for `count` words. The views stand side by side."""
        totals = np.zeros((count, sum(table.shape[1] for table in self._tables) + RARE_BANDS), np.float32)

        def add(span: slice) -> None:
            add_contexts(totals, runs[span], windows, self._slots, self._salience, self._tables)

        for runs, windows in batches:  # noqa: B007
            for_spans(add, len(runs), len(runs) // 16 + 256)
        return totals


def view_widths(space: Space) -> list[int]:
    return [min(width, space.axes.shape[1]) for width in VIEW_WIDTHS]
