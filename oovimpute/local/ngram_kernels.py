"""Character n-grams of words."""

import numpy as np

from oovimpute.core.jit import kernel
from oovimpute.core.string_kernels import hash_span


@kernel
def hash_ngrams(codes: np.ndarray, bounds: np.ndarray, shortest: int, longest: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a 63-bit hash of each n-gram of each string, and where each string's hashes start."""
    hashes = np.empty(len(codes) * (longest - shortest + 1), np.int64)
    starts = np.zeros(len(bounds), np.int64)
    count = 0
    for i in range(len(bounds) - 1):
        for start in range(bounds[i], bounds[i + 1]):
            for end in range(start + shortest, min(start + longest, bounds[i + 1]) + 1):
                hashes[count] = hash_span(codes, start, end)
                count += 1
        starts[i + 1] = count
    return hashes[:count], starts


@kernel
def number_hashes(hashes: np.ndarray) -> tuple[np.ndarray, int]:
    """Number equal hashes alike, in order of appearance, without sorting. Return the numbers and their count."""
    size = 2
    while size < 1.3 * len(hashes):
        size *= 2
    firsts, numbers = np.full(size, -1, np.int32), np.empty(len(hashes), np.int32)
    count = 0
    for i in range(len(hashes)):
        slot = hashes[i] & (size - 1)
        while firsts[slot] >= 0 and hashes[firsts[slot]] != hashes[i]:
            slot = (slot + 1) & (size - 1)
        if firsts[slot] < 0:
            firsts[slot], numbers[i] = i, count
            count += 1
        else:
            numbers[i] = numbers[firsts[slot]]
    return numbers, count
