"""Find the common words within a few edits of a word.

Why it is fast: each word has a 64-bit bag of its letters, and an edit changes at most two bits of it. So one popcount
rules out nearly every word, many at a time. Why it is right: that bound is a lower one, and the few words that pass get
their exact distance, by Hyyrö's bit-parallel algorithm (2003) with swaps.
"""

import numpy as np

from oovimpute.core.jit import helper, kernel, subroutine
from oovimpute.core.simd import differing_bits, greater_bits, load, lowest_bit, splat

NEAR, LONGEST_NEAR = 12, 30  # Words found for each; and the most letters in a word.
EDIT_COST, MOST_COST = 4.0, 22.5  # A word costs its edits, and the log of its rank.
LANES, MOST_AT_ONCE = 32, 2048  # The bags must be followed by LANES spare ones.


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
    bags = np.zeros(len(rows) + LANES, np.int64)
    for at in range(len(rows)):
        bags[at] = letter_bag(codes[bounds[rows[at]] : bounds[rows[at] + 1]])
    return bags


@helper
def flip_letters(masks: np.ndarray, word: np.ndarray) -> None:
    """Note, for each letter, where the word has it. A second call takes that back."""
    for at in range(len(word)):
        masks[word[at]] ^= 1 << at


@helper
def edit_distance(masks: np.ndarray, size: int, codes: np.ndarray, start: int, end: int) -> int:
    """Return the distance from the word of `masks`, which has `size` letters, to codes[start:end]."""
    rises, falls, same, before, distance, last = -1, 0, 0, 0, size, size - 1
    for at in range(start, end):
        matches = masks[codes[np.uint64(at)]]
        same = ((~same & matches) << 1 & before) | ((matches & rises) + rises ^ rises) | matches | falls
        gains, losses = falls | ~(same | rises), same & rises
        distance += (gains >> last & 1) - (losses >> last & 1)
        gains = gains << 1 | 1
        rises, falls, before = losses << 1 | ~(same | gains), gains & same, matches
    return distance


@subroutine
def keep_best(scores: np.ndarray, items: np.ndarray, count: int, score: float, item: int) -> int:
    """Insert into a short list sorted by falling score, and return its new length."""
    if count == len(scores) and score <= scores[-1]:
        return count
    at = min(count, len(scores) - 1)
    while at and scores[at - 1] < score:
        scores[at], items[at] = scores[at - 1], items[at - 1]
        at -= 1
    scores[at], items[at] = score, item
    return min(count + 1, len(scores))


@helper
def _screen(bags: np.ndarray, first: int, last: int, bag: int, reach: int, passed: np.ndarray) -> int:
    count = 0
    for at in range(first, last, LANES):
        bits = greater_bits(splat(reach + 1, LANES), differing_bits(load(bags, at, LANES), splat(bag, LANES)))
        while bits:
            passed[count] = place = at + lowest_bit(bits)
            count, bits = count + (place < last), bits & (bits - 1)
    return count


@kernel
def find_near(table: tuple, near: tuple, words: tuple, hidden: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """Return each word's cheapest NEAR, or -1. `near` holds the common words by length: rows, bags and starts."""
    (codes, bounds), (rows, bags, starts) = table, near
    found, scores, passed = np.full((len(hidden), NEAR), -1), np.empty(NEAR), np.empty(MOST_AT_ONCE + 1, np.int64)
    for i in range(len(hidden)):
        word, best = words[0][words[1][i] : words[1][i + 1]], found[i]
        bag, most = letter_bag(word), min(3, (len(word) + 2) // 3)
        scores[:] = -MOST_COST
        flip_letters(masks, word)
        for turn in range(2 * most + 1):  # The nearest lengths first, which soon lowers the cost to beat.
            longer = (turn + 1) // 2 * (1 - 2 * (turn & 1))
            size = len(word) + longer
            if len(word) < 2 or not 0 < size <= LONGEST_NEAR:
                continue
            first, step = starts[size], 128
            while first < starts[size + 1]:
                edits = min(most, int((-scores[-1] - np.log(rows[first] + 10)) / EDIT_COST))
                if edits < abs(longer):
                    break
                last = min(first + step, starts[size + 1])
                for at in range(_screen(bags, first, last, bag, 2 * edits - abs(longer), passed)):
                    row = np.int64(rows[passed[at]])
                    distance = edit_distance(masks, len(word), codes, bounds[row], bounds[row] + size)
                    if distance <= edits and row != hidden[i]:
                        keep_best(scores, best, len(scores), -EDIT_COST * distance - np.log(row + 10), row)
                first, step = last, min(2 * step, MOST_AT_ONCE)
        flip_letters(masks, word)
    return found
