"""Sum up the words around a word."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from oovimpute.blend.context.window_kernels import add_contexts, keep_neighbours
from oovimpute.blend.product_kernels import multiply
from oovimpute.blend.space import MOST_AXES, Space
from oovimpute.core.runtime import for_spans

VIEW_WIDTHS = (MOST_AXES, 128, 64, 64)  # Dimensions kept of each view.
NEIGHBOURS = 8


class Sums(NamedTuple):
    views: np.ndarray  # Side by side.
    neighbours: np.ndarray  # The table rows of the rarest and closest words, or -1.


class Known(NamedTuple):
    """What is known of a table's rows."""

    space: Space
    ranks: np.ndarray
    counts: np.ndarray  # In the corpus that the blend is fitted on,
    tokens: float  # and their sum.


class ContextWords:
    """The known words of a text, ready to be summed."""

    def __init__(self, rows: np.ndarray, known: Known, view_count: int = len(VIEW_WIDTHS)) -> None:
        """`rows` gives the table row of each of the text's words, or -1."""
        # Words that share a row, as `Apple` and `apple` may, share a slot. Else one would give the other's vector away.
        distinct, slots = np.unique(np.append(rows, -1), return_inverse=True)
        self._slots, self._rows = slots - 1, np.append(distinct[1:], -1)
        counts, space = known.counts[self._rows], known.space
        self._salience = 1 / (1 + counts * np.float32(1000 / known.tokens))  # Frequent words say little of a topic.
        self._rarity = np.log((known.ranks[self._rows] + 10) / np.sqrt(counts + 1)) + 1e-12 * self._rows  # No ties.
        self._tables = tuple(np.empty((len(distinct), w), np.float32) for w in view_widths(space)[:view_count])
        axes = np.ascontiguousarray(space.axes[:, : VIEW_WIDTHS[1]])

        def fill(span: slice) -> None:
            directions = space.directions(self._rows[span])
            self._tables[0][span], turned = space.reduced(directions), multiply(directions, axes)
            for table in self._tables[1:]:
                table[span] = turned[:, : table.shape[1]]

        for_spans(fill, len(distinct), 2048)

    def sums(self, count: int, batches: Iterable[tuple[np.ndarray, np.ndarray]]) -> Sums:
        """Sum up batches of runs and their windows, for `count` words."""
        totals = tuple(np.zeros((count, table.shape[1]), np.float32) for table in self._tables)
        best = np.full((count, NEIGHBOURS), -1), np.full((count, NEIGHBOURS), -np.inf)

        def add(span: slice) -> None:
            add_contexts(totals, runs[span], windows, self._slots, self._salience, self._tables)
            keep_neighbours(best, runs[span], windows, self._slots, self._rarity)

        for runs, windows in batches:  # noqa: B007
            for_spans(add, len(runs), len(runs) // 16 + 256)
        return Sums(np.concatenate(totals, axis=1), self._rows[best[0]])


def view_widths(space: Space) -> list[int]:
    return [min(width, space.axes.shape[1]) for width in VIEW_WIDTHS]
