"""Find the common words within a few edits of a word.

Why it is fast: each word has a 64-bit bag of its letters, and an edit changes at most two bits of it. So one popcount
rules out nearly every word, in a loop that vectorises. Why it is right: that bound is a lower one, and the few words
that pass get their exact distance, by Hyyrö's bit-parallel algorithm (2003) with swaps.
"""

import numpy as np

from oovimpute.core.jit import helper, kernel, subroutine
from oovimpute.core.simd import count_bits

NEAR, LONGEST_NEAR = 12, 30  # Words found for each; and the most letters in a word.
EDIT_COST, MOST_COST = 4.0, 22.5  # A word costs its edits, and the log of its rank.
_CHUNK = 128


@helper
def letter_bag(word: np.ndarray) -> int:
    """Set one bit for each letter's first use, and one for its second."""
    bag = 0
    for code in word:
        bit = 1 << (code & 31)
        bag |= (bag & bit) << 32 | bit
    return bag


@kernel
def letter_bags(codes: np.ndarray, bounds: np.ndarray, rows: np.ndarray) -> np.ndarray:
    bags = np.empty(len(rows), np.int64)
    for at in range(len(rows)):
        bags[at] = letter_bag(codes[bounds[rows[at]] : bounds[rows[at] + 1]])
    return bags


@helper
def _distance(masks: np.ndarray, size: int, codes: np.ndarray, start: int, end: int) -> int:
    """`masks` says, for each letter, where the first word has it."""
    rises, falls, same, before, distance, last = -1, 0, 0, 0, size, size - 1
    for at in range(start, end):
        matches = masks[codes[at] & 1023]
        same = ((~same & matches) << 1 & before) | ((matches & rises) + rises ^ rises) | matches | falls
        gains, losses = falls | ~(same | rises), same & rises
        distance += (gains >> last & 1) - (losses >> last & 1)
        gains = gains << 1 | 1
        rises, falls, before = losses << 1 | ~(same | gains), gains & same, matches
    return distance


@subroutine
def _scan(
    codes: np.ndarray, bounds: np.ndarray, near: tuple, word: np.ndarray, hidden: int, masks: np.ndarray,
    gaps: np.ndarray, costs: np.ndarray, found: np.ndarray,
) -> None:  # fmt: skip
    rows, bags, starts = near
    bag, most = letter_bag(word), min(3, (len(word) + 2) // 3)
    for turn in range(2 * most + 1):  # The nearest lengths first, which soon lowers the cost to beat.
        longer = (turn + 1) // 2 * (1 - 2 * (turn & 1))
        size = len(word) + longer
        for first in range(starts[size], starts[size + 1], _CHUNK) if 0 < size <= LONGEST_NEAR else range(0, 0, 1):
            edits = min(most, int((costs[-1] - np.log(rows[first] + 10)) / EDIT_COST))
            if edits < abs(longer):
                break
            count, reach, least = min(_CHUNK, starts[size + 1] - first), 2 * edits - abs(longer), 64
            for at in range(count):
                gaps[at] = count_bits(bags[np.uint64(first + at)] ^ bag)
                least = min(least, gaps[at])
            for at in range(count if least <= reach else 0):
                if gaps[at] <= reach:
                    row = rows[first + at]
                    distance = _distance(masks, len(word), codes, bounds[row], bounds[row + 1])
                    if distance <= edits and row != hidden:
                        cost, place = EDIT_COST * distance + np.log(row + 10), NEAR
                        while place and costs[place - 1] > cost:
                            place -= 1
                            if place + 1 < NEAR:
                                costs[place + 1], found[place + 1] = costs[place], found[place]
                        if place < NEAR:
                            costs[place], found[place] = cost, row


@kernel
def find_near(table: tuple, near: tuple, words: tuple, hidden: np.ndarray) -> np.ndarray:
    """Return each word's cheapest NEAR, or -1. `near` holds the common words by length: rows, bags and starts."""
    found, costs = np.full((len(hidden), NEAR), -1), np.empty(NEAR)
    masks, gaps = np.zeros(1024, np.int64), np.empty(_CHUNK, np.int64)
    for i in range(len(hidden)):
        word = words[0][words[1][i] : words[1][i + 1]]
        if 1 < len(word) <= LONGEST_NEAR:
            for at in range(len(word)):
                masks[word[at] & 1023] |= 1 << at
            costs[:] = MOST_COST
            _scan(table[0], table[1], near, word, hidden[i], masks, gaps, costs, found[i])
            for code in word:
                masks[code & 1023] = 0
    return found
