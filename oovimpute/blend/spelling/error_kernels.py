"""The error model: how likely each edit is between its neighbouring letters, after Brill and Moore (2000).

An edit's rate is its count over its chances, at four levels of context. Each level is shrunk towards the one below, and
the lowest towards a fixed rate for its kind, so the model works with few counts or none.
"""

import numpy as np

from oovimpute.blend.spelling.likeness_kernels import keys_touch
from oovimpute.core.jit import helper, kernel, subroutine
from oovimpute.core.string_kernels import FACTOR, OTHER_FACTOR, multiply_add

COUNTS, LONGEST_ALIGNED = 2**18, 32  # Slots of the hashed counts; the most letters that may differ.
EDGE, SWAP, DOUBLE, CHANCES, SECOND = -1, -2, -3, -4, 2**21  # SECOND marks the second of two equal letters.
PSEUDO_COUNT = 1.5


@helper
def _slot(meant: int, written: int, left: int, right: int) -> int:
    key = multiply_add(multiply_add(multiply_add(meant, FACTOR, written), OTHER_FACTOR, left), FACTOR, right)
    return (multiply_add(key, OTHER_FACTOR, 0) >> 40) & (COUNTS - 1)


@helper
def _letter(word: np.ndarray, at: int) -> int:
    return word[at] if 0 <= at < len(word) else EDGE


@subroutine
def _add(counts: np.ndarray, meant: int, written: int, left: int, right: int, weight: float) -> None:
    for level in range(4):
        counts[_slot(meant, written, left * (level & 1), right * (level >> 1))] += weight


@helper
def _shrunk(counts: np.ndarray, meant: int, written: int, left: int, right: int, rate: float) -> float:
    seen, chances = counts[_slot(meant, written, left, right)], counts[_slot(meant, CHANCES, left, right)]
    return min((seen + PSEUDO_COUNT) / (chances + PSEUDO_COUNT / rate), 1.0)


@subroutine
def _rate(counts: np.ndarray, meant: int, written: int, left: int, right: int) -> float:
    if written == SWAP or written == DOUBLE:
        rate = 0.012
    elif written == 0:
        rate = 0.15 if meant >= SECOND else 0.03
    else:
        rate = 0.004 if keys_touch(meant if meant else max(left, 0), written) else 0.0012
    none = np.int64(0)
    rate = _shrunk(counts, meant, written, none, none, rate) * (0.4 if left == EDGE else 1)
    by_side = _shrunk(counts, meant, written, left, none, rate) * _shrunk(counts, meant, written, none, right, rate)
    return _shrunk(counts, meant, written, left, right, min(by_side / rate, 0.9))


@subroutine
def _align(word: np.ndarray, meant: np.ndarray, table: np.ndarray, edits: np.ndarray) -> int:
    """Fill `edits` with (meant, written, left, right) for the fewest edits, and return their count; -1 if too long."""
    first, height, width = 0, len(word), len(meant)
    while first < min(height, width) and word[first] == meant[first]:
        first += 1
    while first < min(height, width) and word[height - 1] == meant[width - 1]:
        height, width = height - 1, width - 1
    height, width, shift = height - first, width - first, first - 1
    if max(height, width) > LONGEST_ALIGNED:
        return -1
    for i in range(height + 1):
        for j in range(width + 1):
            best = 0 if i + j == 0 else 999
            if i:  # Doubling and undoubling are a little cheaper, so they are preferred.
                best = table[i - 1, j] + 4 - (word[shift + i] == _letter(word, shift + i - 1))
            if j:
                best = min(best, table[i, j - 1] + 4 - (meant[shift + j] == _letter(meant, shift + j - 1)))
            if i and j:
                best = min(best, table[i - 1, j - 1] + 4 * (word[shift + i] != meant[shift + j]))
            if i > 1 and j > 1 and word[shift + i] == meant[shift + j - 1] and word[shift + i - 1] == meant[shift + j]:
                best = min(best, table[i - 2, j - 2] + 4)
            table[i, j] = best
    i, j, count = height, width, 0
    while i or j:
        x, y, left, right = (
            _letter(meant, shift + j),
            _letter(word, shift + i),
            _letter(meant, shift + j - 1),
            _letter(meant, first + j),
        )
        is_double, is_second = y == _letter(word, shift + i - 1), x == left
        if i and table[i, j] == table[i - 1, j] + 4 - is_double:
            x, y, left, i = (y, DOUBLE, left, i - 1) if is_double else (0, y, x, i - 1)
        elif j and table[i, j] == table[i, j - 1] + 4 - is_second:
            x, y, j = x + SECOND * is_second, 0, j - 1
        elif table[i, j] == table[i - 1, j - 1] + 4 * (x != y):
            i, j = i - 1, j - 1
        else:
            x, y, left, right, i, j = left, SWAP, _letter(meant, shift + j - 2), x, i - 2, j - 2
        edits[count, 0], edits[count, 1], edits[count, 2], edits[count, 3] = x, y, left, right
        count += x != y
    return count


@kernel
def weigh_edits(table: tuple, words: tuple, donors: np.ndarray, counts: np.ndarray, learn: np.ndarray) -> np.ndarray:
    """Return minus the log chance that each donor, if misspelled, comes out as its word; 99 for no donor.

    If `learn` has a weight for each donor, add the edits to `counts` instead.
    """
    costs = np.full(donors.shape, 99, np.float32)
    scratch, edits = np.empty((LONGEST_ALIGNED + 1, LONGEST_ALIGNED + 1), np.int64), np.empty((70, 4), np.int64)
    for i in range(len(donors)):
        word = words[0][words[1][i] : words[1][i + 1]]
        for j in range(donors.shape[1]):
            if donors[i, j] < 0 or (len(learn) and learn[i, j] == 0):
                continue
            meant = table[0][table[1][donors[i, j]] : table[1][donors[i, j] + 1]]
            count = _align(word, meant, scratch, edits)
            costs[i, j] = 99 * (count < 0)
            for at in range(count):
                if len(learn):
                    _add(counts, edits[at, 0], edits[at, 1], edits[at, 2], edits[at, 3], learn[i, j])
                else:
                    costs[i, j] -= np.log(_rate(counts, edits[at, 0], edits[at, 1], edits[at, 2], edits[at, 3]))
            for at in range(len(meant) + 1 if len(learn) else 0):
                left, letter, right = _letter(meant, at - 1), _letter(meant, at), _letter(meant, at + 1)
                for kind in range(2 + (letter == left)):  # The gap before the letter, the letter, and a second one.
                    chance = 0 if kind == 0 else letter + SECOND * (kind == 2)
                    _add(counts, chance, np.int64(CHANCES), left, right if kind else letter, learn[i, j])
    return costs
