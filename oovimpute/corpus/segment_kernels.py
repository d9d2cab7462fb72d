"""The cheapest way to cut a run of letters into known words."""

import numpy as np

from oovimpute.core.jit import helper, kernel
from oovimpute.core.string_kernels import mix

LONGEST_WORD = 24
UNKNOWN_COST = 30.0  # Of a letter that starts no known word: more than any word's.


@helper
def _slot(keys: np.ndarray, key: int) -> int:
    slot = key & (len(keys) - 1)
    while keys[slot] != 0 and keys[slot] != key:
        slot = (slot + 1) & (len(keys) - 1)
    return slot


@kernel
def index_words(
    codes: np.ndarray, bounds: np.ndarray, word_costs: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return a hash table of the words and their prefixes, so that a search can stop early. A mere prefix costs inf."""
    keys, costs = np.zeros(size, np.int64), np.full(size, np.inf, np.float32)
    for word in range(len(word_costs)):
        key = slot = 0
        for code in codes[bounds[word] : bounds[word + 1]]:
            key = mix(key + code)
            slot = _slot(keys, key)
            keys[slot] = key
        costs[slot] = min(costs[slot], word_costs[word])
    return keys, costs


@kernel
def find_cuts(
    codes: np.ndarray, bounds: np.ndarray, is_mark: np.ndarray, keys: np.ndarray, costs: np.ndarray
) -> np.ndarray:
    """Return whether a word starts at each letter. Unknown letters side by side are one word. None starts at a mark."""
    starts_word = np.zeros(len(codes), np.bool_)
    totals, steps = np.full(len(codes) + 1, np.inf), np.zeros(len(codes) + 1, np.int8)
    for run in range(len(bounds) - 1):
        first, last = bounds[run], bounds[run + 1]
        totals[first] = 0
        for start in range(first, last):
            if totals[start] + UNKNOWN_COST < totals[start + 1]:
                totals[start + 1], steps[start + 1] = totals[start] + UNKNOWN_COST, 0
            key = 0
            for end in range(start + 1, start + 1 if is_mark[start] else min(start + LONGEST_WORD, last) + 1):
                key = mix(key + codes[end - 1])
                slot = _slot(keys, key)
                if keys[slot] == 0:
                    break
                if totals[start] + costs[slot] < totals[end] and (end == last or not is_mark[end]):
                    totals[end], steps[end] = totals[start] + costs[slot], end - start
        at = last
        while at > first:
            step = steps[at]
            at -= max(step, 1)
            starts_word[at] = step > 0 or at == first or steps[at] > 0
    return starts_word
