"""Strings as spans of one array of code points: hashing and numbering them."""

import numpy as np

from oovimpute.core.jit import helper, kernel

FACTOR, OTHER_FACTOR = 0x2545F4914F6CDD1D, 0x1B873593A3C59AC3


@helper
def mix(value: int) -> int:
    """Scramble 64 bits (the finaliser of SplitMix64). Of a counter, it makes random numbers."""
    bits = np.uint64(value)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]


@helper
def multiply_add(value: int, factor: int, addend: int) -> int:
    """Wrap around, as hashes must. numba tells LLVM that signed integers never do, and LLVM then drops code."""
    return np.int64(np.uint64(value) * np.uint64(factor) + np.uint64(addend))  # type: ignore[return-value]


@helper
def hash_step(value: int, code: int) -> int:
    return np.int64((np.uint64(value) + np.uint64(code)) * np.uint64(FACTOR))  # type: ignore[return-value]


@helper
def hash_span(codes: np.ndarray, start: int, end: int) -> int:
    value = end - start
    for at in range(start, end):
        value = hash_step(value, codes[at])
    return mix(value)


@helper
def same_spans(left: np.ndarray, start: int, end: int, right: np.ndarray, other: int, other_end: int) -> bool:
    if end - start != other_end - other:
        return False
    while start < end and left[start] == right[other]:
        start, other = start + 1, other + 1
    return start == end


@kernel
def number_spans(codes: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number equal spans alike, in order of appearance. Return each span's number and each number's first span.

    Short spans are told apart by their 63-bit hashes alone, which spares a cache miss for each.
    """
    slots = np.zeros((1024, 2), np.int64)  # A hash and its number, from 1. It grows with the distinct spans.
    numbers, firsts = np.empty(len(starts), np.int32), np.empty(len(starts), np.int32)
    count = done = 0
    while True:
        while done < len(starts) and 2 * count < len(slots):
            start, end = starts[done], ends[done]
            key = hash_span(codes, start, end)
            slot = key & (len(slots) - 1)
            while slots[slot, 1]:
                if slots[slot, 0] == key:
                    first = firsts[slots[slot, 1] - 1] if end - start > 16 else -1
                    if first < 0 or same_spans(codes, start, end, codes, starts[first], ends[first]):
                        break
                slot = (slot + 1) & (len(slots) - 1)
            if not slots[slot, 1]:
                firsts[count], slots[slot, 0], slots[slot, 1] = done, key, count + 1
                count += 1
            numbers[done], done = slots[slot, 1] - 1, done + 1
        if done == len(starts):
            return numbers, firsts[:count]
        full, slots = slots, np.zeros((4 * len(slots), 2), np.int64)
        for old in range(len(full)):
            slot = full[old, 0] & (len(slots) - 1)
            while full[old, 1] and slots[slot, 1]:
                slot = (slot + 1) & (len(slots) - 1)
            if full[old, 1]:
                slots[slot, 0], slots[slot, 1] = full[old, 0], full[old, 1]
