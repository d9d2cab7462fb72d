"""Pick the best few of many scores."""

import numpy as np

from oovimpute.core.jit import helper, subroutine
from oovimpute.core.simd import count_bits, greater_bits, load, lowest_bit, splat, store

LANES = 32  # A list of keys must have this many spare places.
_PLACE_BITS = 11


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
def put_key(keys: np.ndarray, at: int, score: float) -> None:
    """Note a positive score for `select_best`. Its last bits give way to its place, so the earlier of equals wins."""
    keys[np.uint64(at)] = (np.float32(score).view(np.int32) | 2**_PLACE_BITS - 1) - at


@subroutine
def _count_above(keys: np.ndarray, count: int, floor: int) -> int:
    above = 0
    for at in range(0, count, LANES):
        above += count_bits(greater_bits(load(keys, at, LANES), splat(np.int32(floor), LANES)))
    return above


@subroutine
def select_best(keys: np.ndarray, count: int, wanted: int, best: np.ndarray) -> int:
    """Fill `best` with the places of the highest keys above 0, in order, and return their number. `keys` is spoiled.

    A sort would mispredict a branch for each key. This bisects for the floor, and counts what is above each key.
    """
    store(keys, count, splat(np.int32(0), LANES))
    floor, ceiling = np.int64(0), np.int64(2**31 - 1)
    above = _count_above(keys, count, floor)
    while above > wanted + LANES // 2:
        middle = (floor + ceiling) // 2
        found = _count_above(keys, count, middle)
        if found >= wanted:
            floor, above = middle, found
        else:
            ceiling = middle
    kept = np.int64(0)
    for at in range(0, count, LANES):
        bits = greater_bits(load(keys, at, LANES), splat(np.int32(floor), LANES))
        while bits:
            keys[kept], kept, bits = keys[at + lowest_bit(bits)], kept + 1, bits & (bits - 1)
    store(keys, kept, splat(np.int32(0), LANES))
    for at in range(kept):
        best[_count_above(keys, kept, np.int64(keys[at]))] = ~keys[at] & (2**_PLACE_BITS - 1)
    return min(kept, wanted)  # type: ignore[return-value]
