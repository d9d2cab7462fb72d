"""Find the tokens of a text, from the kinds of its characters."""

import numpy as np

from oovimpute.core.jit import helper, kernel

OTHER, LETTER, DIGIT, MARK, JOINER, STAR, POINT, EMOJI, EMOJI_PART, INVISIBLE, FLAG = range(11)
ZERO_WIDTH_JOINER = 0x200D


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
