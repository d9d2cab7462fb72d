"""Find the common words within a few edits of a word.

Why it is fast: each word has a 64-bit bag of its letters, and an edit changes at most two bits of it. So one popcount
rules out most words, many at a time. A second bag, of pairs of adjacent letters, rules out most of the rest: an edit
changes at most four bits of that. Why it is right: both bounds are lower ones, and the few words that pass get their
exact distance, by Hyyrö's bit-parallel algorithm (2003) with swaps.
"""

import numpy as np

from oovimpute.blend.spelling.selection_kernels import keep_best
from oovimpute.core.jit import helper, kernel
from oovimpute.core.simd import differing_bits, greater_bits, load, lowest_bit, splat
from oovimpute.core.string_kernels import hash_step

NEAR, LONGEST_NEAR = 12, 30  # Words found for each; and the most letters in a word.
EDIT_COST, MOST_COST = 4.0, 22.5  # A word costs its edits, and the log of its rank.
LANES, MOST_AT_ONCE = 32, 2048  # The bags must be followed by LANES spare ones.
# The words of each length stand in groups: the commonest, and then the others by their first letter. Of those, only the
# word's own group is searched. People seldom get the first letter wrong, and the other sources find it when they do.
COMMONEST, GROUPS = 12_000, 33


@helper
def _bags_of(word: np.ndarray) -> tuple[int, int]:
    """Letters have a bit for their first use and one for their second. A pair has one, in either order."""
    letters, pairs, before = 0, 0, 0
    for at in range(len(word) + 1):
        code = word[at] + 0 if at < len(word) else 0
        bit = 1 << (code & 31) if code else 0
        letters |= (letters & bit) << 32 | bit
        pairs |= 1 << (hash_step(code * code + before * before + 37 * code * before, code + before) >> 58 & 63)
        before = code
    return letters, pairs


def groups_of(codes: np.ndarray, bounds: np.ndarray, count: int) -> np.ndarray:
    """Return the group of each of the first words."""
    sizes, firsts = np.diff(bounds[: count + 1]), codes.take(bounds[:-1][:count], mode="clip") if len(codes) else 0
    return sizes.clip(max=LONGEST_NEAR + 1) * GROUPS + (1 + (firsts & 31)) * (np.arange(len(sizes)) >= COMMONEST)


@kernel
def letter_bags(codes: np.ndarray, bounds: np.ndarray, rows: np.ndarray) -> np.ndarray:
    bags = np.zeros((2, len(rows) + LANES), np.int64)
    for at in range(len(rows)):
        bags[0, at], bags[1, at] = _bags_of(codes[bounds[rows[at]] : bounds[rows[at] + 1]])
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


@helper
def _screen(bags: np.ndarray, first: int, last: int, bag: tuple, edits: int, longer: int, passed: np.ndarray) -> int:
    count = 0
    for at in range(first, last, LANES):
        letters = differing_bits(load(bags, at, LANES), splat(bag[0], LANES))
        pairs = differing_bits(load(bags, bags.shape[1] + at, LANES), splat(bag[1], LANES))
        bits = greater_bits(splat(2 * edits - longer + 1, LANES), letters)
        bits &= greater_bits(splat(4 * edits - longer + 1, LANES), pairs)
        while bits:
            passed[count] = place = at + lowest_bit(bits)
            count, bits = count + (place < last), bits & (bits - 1)
    return count


@kernel
def find_near(table: tuple, near: tuple, words: tuple, hidden: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """Return each word's cheapest NEAR, or -1. `near` holds the common words by group: rows, bags and starts."""
    (codes, bounds), (rows, bags, starts) = table, near
    found, scores, passed = np.full((len(hidden), NEAR), -1), np.empty(NEAR), np.empty(MOST_AT_ONCE + 1, np.int64)
    for i in range(len(hidden)):
        word, best = words[0][words[1][i] : words[1][i + 1]], found[i]
        bag, most = _bags_of(word), min(3, (len(word) + 2) // 3)
        scores[:] = -MOST_COST
        flip_letters(masks, word)
        for search in range(2 * (2 * most + 1)):  # The nearest lengths first, which soon lowers the cost to beat.
            is_rare, turn = divmod(search, 2 * most + 1)
            longer = (turn + 1) // 2 * (1 - 2 * (turn & 1))
            size = len(word) + longer
            if len(word) < 2 or not 0 < size <= LONGEST_NEAR:
                continue
            group = size * GROUPS + is_rare * (1 + (word[0] & 31))
            first, step = starts[group], 128
            while first < starts[group + 1]:
                edits = min(most, int((-scores[-1] - np.log(rows[first] + 10)) / EDIT_COST))
                if edits < abs(longer):
                    break
                last = min(first + step, starts[group + 1])
                for at in range(_screen(bags, first, last, bag, edits, abs(longer), passed)):
                    row = np.int64(rows[passed[at]])
                    distance = edit_distance(masks, len(word), codes, bounds[row], bounds[row] + size)
                    if distance <= edits and row != hidden[i]:
                        keep_best(scores, best, len(scores), -EDIT_COST * distance - np.log(row + 10), row)
                first, step = last, min(2 * step, MOST_AT_ONCE)
        flip_letters(masks, word)
    return found
