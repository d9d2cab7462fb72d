"""Where words occur in a corpus, and the vectors around them."""

import numpy as np

from oovimpute.kernels import helper, kernel
from oovimpute.kernels.rows import add_rows

VIEWS = ((25, 25), (2, 2), (1, 0), (0, 1))  # Tokens before and after: the topic, the phrase, and each neighbour.
MOST_OCCURRENCES = 256


@kernel
def list_places(ids: np.ndarray, starts: np.ndarray, places: np.ndarray) -> None:
    """Fill places[starts[w] : starts[w + 1]] with where word `w` occurs, in order."""
    ends = starts[:-1].copy()
    for at in range(len(ids)):
        places[ends[ids[at]]] = at
        ends[ids[at]] += 1


@helper
def _count_below(values: np.ndarray, start: int, end: int, limit: int) -> int:
    while start < end:
        middle = (start + end) // 2
        start, end = (middle + 1, end) if values[middle] < limit else (start, middle)
    return start


@kernel
def sum_contexts(
    text: tuple[np.ndarray, np.ndarray, np.ndarray],
    spots: np.ndarray,
    slots: np.ndarray,
    salience: np.ndarray,
    view: int,
    table: np.ndarray,
) -> np.ndarray:
    """Sum the rows of the words around each run of places, in one of the VIEWS.

    `text` is (ids, document bounds, places), and `slots` gives each word's row in `table`, or -1. A word is never
    its own context. Frequent words are sampled evenly.
    """
    ids, bounds, places = text
    before, after = VIEWS[view]
    sums = np.zeros((len(spots), table.shape[1]), np.float32)
    picks, weights = np.empty(before + after + 1, np.int64), np.empty(before + after + 1, np.float32)
    for i in range(len(spots)):
        occurrences = spots[i, 1] - spots[i, 0]
        used = min(occurrences, MOST_OCCURRENCES)
        for sample in range(used):
            place = np.int64(places[spots[i, 0] + sample * occurrences // used])
            document, count = _count_below(bounds, 0, len(bounds), place + 1), 0
            for at in range(max(place - before, bounds[document - 1]), min(place + after + 1, bounds[document])):
                picks[count] = slots[ids[at]]
                weights[count] = salience[ids[at]] * 4 / (3 + abs(at - place)) if before and after else 1.0
                count += (picks[count] >= 0) & (ids[at] != ids[place])
            add_rows(sums, i, table, picks[:count], weights)
    return sums


@kernel
def least_gaps(starts: np.ndarray, places: np.ndarray, spots: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return the least distance, in tokens, from each run of places to each of its `others` (-1 is no word)."""
    gaps = np.full(others.shape, np.inf, np.float32)
    for i in range(len(spots)):
        for j in range(others.shape[1]):
            if others[i, j] >= 0:
                start, end = starts[others[i, j]], starts[others[i, j] + 1]
                for spot in range(spots[i, 0], min(spots[i, 1], spots[i, 0] + 8)):
                    after = _count_below(places, start, end, places[spot])
                    for near in range(max(after - 1, start), min(after + 2, end)):
                        if near != spot:
                            gaps[i, j] = min(gaps[i, j], abs(np.int64(places[near]) - np.int64(places[spot])))
    return gaps
