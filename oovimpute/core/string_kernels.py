"""Strings as spans of one array of code points: hashing and numbering them."""

import numpy as np

from oovimpute.core.jit import helper, kernel


@helper
def mix(value: int) -> int:
    """Scramble 64 bits (the finaliser of SplitMix64). Of a counter, it makes random numbers."""
    bits = np.uint64(value)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]


@helper
def hash_span(codes: np.ndarray, start: int, end: int) -> int:
    value = end - start
    for at in range(start, end):
        value = (value + codes[at]) * 0x2545F4914F6CDD1D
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
    """Number equal spans alike, in order of appearance. Return each span's number and each number's first span."""
    size = 2
    while size < 2 * len(starts):
        size *= 2
    slots = np.zeros(size, np.int32)
    numbers, firsts = np.empty(len(starts), np.int32), np.empty(len(starts), np.int64)
    count = 0
    for i in range(len(starts)):
        slot = hash_span(codes, starts[i], ends[i]) & (size - 1)
        while slots[slot]:
            first = firsts[slots[slot] - 1]
            if same_spans(codes, starts[i], ends[i], codes, starts[first], ends[first]):
                break
            slot = (slot + 1) & (size - 1)
        if not slots[slot]:
            firsts[count] = i
            count += 1
            slots[slot] = count
        numbers[i] = slots[slot] - 1
    return numbers, firsts[:count]
