"""Strings as spans of one array of code points: finding tokens and n-grams, and numbering them."""

import numpy as np

from oovimpute.kernels import helper, kernel

OTHER, LETTER, DIGIT, MARK, JOINER, STAR, POINT, EMOJI, EMOJI_PART, INVISIBLE, FLAG = range(11)
ZERO_WIDTH_JOINER = 0x200D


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


@helper
def _word_end(kinds: np.ndarray, at: int) -> int:
    while True:
        while LETTER <= kinds[at] <= MARK:
            at += 1
        after = at + 1
        if kinds[at] == STAR or kinds[at] == INVISIBLE:
            while kinds[after] == kinds[at]:
                after += 1
        elif not (kinds[at] == JOINER or (kinds[at] == POINT and kinds[at - 1] == DIGIT and kinds[after] == DIGIT)):
            return at
        if not LETTER <= kinds[after] <= MARK:
            return at
        at = after


@helper
def _emoji_end(codes: np.ndarray, kinds: np.ndarray, at: int) -> int:
    at += 2 if kinds[at] == FLAG and kinds[at + 1] == FLAG else 1
    while True:
        if kinds[at] == EMOJI_PART:
            at += 1
        elif codes[at] == ZERO_WIDTH_JOINER and kinds[at + 1] == EMOJI:
            at += 2
        else:
            return at


@kernel
def look_up(table: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """table[codes], which numpy would first widen to 64 bits."""
    found = np.empty(len(codes), table.dtype)
    for at in range(len(codes)):
        found[at] = table[np.uint32(codes[at])]
    return found


@kernel
def find_tokens(codes: np.ndarray, kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where each token starts and ends. The text must end in two spaces, which saves every bounds check."""
    starts, ends = np.empty(len(codes), np.int32), np.empty(len(codes), np.int32)
    count = at = 0
    while at < len(codes):
        if kinds[at] == LETTER or kinds[at] == DIGIT:
            end = _word_end(kinds, at)
        elif kinds[at] == EMOJI or kinds[at] == FLAG:
            end = _emoji_end(codes, kinds, at)
        else:
            at += 1
            continue
        starts[count], ends[count] = at, end
        count, at = count + 1, end
    return starts[:count], ends[:count]
