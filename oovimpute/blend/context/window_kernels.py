"""Where words occur in a corpus, and the vectors around them."""

import numpy as np

from oovimpute.core.jit import helper, kernel
from oovimpute.core.row_kernels import add_rows
from oovimpute.core.string_kernels import mix

REACH, CLOSE = 25, 2
# Tokens before and after: the topic, the phrase, and the word on each side.
VIEWS = ((REACH, REACH), (CLOSE, CLOSE), (1, 0), (0, 1))
MOST_OCCURRENCES = 96


@kernel
def sample_tokens(ids: np.ndarray, counts: np.ndarray, start: int) -> np.ndarray:
    """Return where the sampled tokens are: all of a rare word's, and about MOST_OCCURRENCES of any other's.

    The choice depends only on a token's place in the whole corpus, so it is the same however that is sharded.
    """
    kept, count = np.empty(len(ids) + 1, np.int64), 0
    for at in range(len(ids)):
        kept[count] = at
        count += (mix(start + at) >> 10) * 2.0**-53 * counts[ids[at]] < MOST_OCCURRENCES
    return kept[:count]


@kernel
def file_places(words: np.ndarray, found: np.ndarray, ends: np.ndarray, places: np.ndarray) -> None:
    """Append each found place to its word's run of `places`, which so far stops at `ends`."""
    for i in range(len(words)):
        places[ends[words[i]]] = found[i]
        ends[words[i]] += 1


@helper
def _count_below(values: np.ndarray, start: int, end: int, limit: int) -> int:
    while start < end:
        middle = (start + end) // 2
        start, end = (middle + 1, end) if values[middle] < limit else (start, middle)
    return start


@kernel
def ends_before(places: np.ndarray, starts: np.ndarray, ends: np.ndarray, limit: int) -> np.ndarray:
    """Return where each run of places reaches `limit`."""
    reached = np.empty(len(starts), np.int64)
    for i in range(len(starts)):
        reached[i] = _count_below(places, starts[i], ends[i], limit)
    return reached


@kernel
def cut_windows(ids: np.ndarray, bounds: np.ndarray, numbers: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Return the words around each place, which is in the middle; -1 beyond its document."""
    windows = np.full((len(places), 2 * REACH + 1), -1, np.int32)
    for i, place in enumerate(places):
        document = _count_below(bounds, 0, len(bounds), place + 1)
        for at in range(max(place - REACH, bounds[document - 1]), min(place + REACH + 1, bounds[document])):
            windows[i, at - place + REACH] = numbers[ids[at]]
    return windows


@kernel
def add_contexts(
    sums: np.ndarray, runs: np.ndarray, windows: np.ndarray, slots: np.ndarray, salience: np.ndarray, tables: tuple
) -> None:
    """Add the rows of the words in each run (row of the sums, start, end) of windows, the VIEWS side by side.

    `slots` gives each word's row in the tables, or -1, and has a spare -1 at its end. A row is never its own context.
    """
    picks, weights = np.empty(2 * REACH + 1, np.int64), np.empty(2 * REACH + 1, np.float32)
    for run in range(len(runs)):
        column = 0
        for view in range(len(tables)):
            (before, after), table = VIEWS[view], tables[view]
            total, column = sums[runs[run, 0], column:].reshape((1, -1)), column + table.shape[1]
            for i in range(runs[run, 1], runs[run, 2]):
                count = 0
                for at in range(REACH - before, REACH + after + 1):
                    picks[count] = slot = slots[windows[i, at]]
                    weights[count] = salience[slot] * 4 / (3 + abs(at - REACH)) if before and after else 1.0
                    count += (slot >= 0) & (slot != slots[windows[i, REACH]])
                add_rows(total, np.int64(0), table, picks[:count], weights)


@kernel
def centre_views(inputs: np.ndarray, edges: np.ndarray, means: np.ndarray, bands: np.ndarray) -> None:
    """Scale each view that isn't zero to length 1, take its band's mean away, and scale it again."""
    for i in range(len(inputs)):
        for view in range(len(edges) - 1):
            values, mean = inputs[i, edges[view] : edges[view + 1]], means[bands[i], edges[view] : edges[view + 1]]
            for share in (1, 0):
                square = np.float32(0)
                for at in range(len(values)):
                    square += values[at] * values[at]
                scale = 1 / np.sqrt(square)
                for at in range(len(values) if square > 1e-12 else 0):
                    values[at] = values[at] * scale - share * mean[at]


@kernel
def least_gaps(starts: np.ndarray, places: np.ndarray, ranges: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return the least distance, in tokens, from each run of places to each of its `others` (-1 is no word)."""
    gaps = np.full(others.shape, np.inf, np.float32)
    for i in range(len(ranges)):
        for j in range(others.shape[1]):
            if others[i, j] >= 0:
                start, end = starts[others[i, j]], starts[others[i, j] + 1]
                for place in range(ranges[i, 0], min(ranges[i, 1], ranges[i, 0] + 8)):
                    after = _count_below(places, start, end, places[place])
                    for near in range(max(after - 1, start), min(after + 2, end)):
                        if near != place:
                            gaps[i, j] = min(gaps[i, j], abs(places[near] - places[place]))
    return gaps
