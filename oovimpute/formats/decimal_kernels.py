"""Rows of decimal numbers, read from bytes and written to bytes."""

import numpy as np

from oovimpute.core.jit import helper, kernel
from oovimpute.core.simd import equal_bits, load, lowest_bit, splat
from oovimpute.core.string_kernels import hash_span

TAB, NEWLINE, RETURN, SPACE, PLUS, MINUS, DOT, DIGIT_0, LETTER_E = b"\t\n\r +-.0e"
POWERS = np.array([float(10**exponent) for exponent in range(121)])
WIDEST_NUMBER = 18  # " -0.0000" and nine digits, with one to spare.


@helper
def _byte(text: np.ndarray, at: int) -> int:
    # An unsigned index spares numba's check for negative ones.
    return np.int64(text[np.uint64(at)])  # type: ignore[return-value]


@helper
def _is_gap(byte: int) -> bool:
    return (byte == SPACE) | (byte == TAB) | (byte == RETURN)


@helper
def _line_end(text: np.ndarray, at: int) -> int:
    while at + 32 <= len(text):
        found = equal_bits(load(text, at, 32), splat(np.uint8(NEWLINE), 32))
        if found:
            return at + lowest_bit(found)
        at += 32
    while _byte(text, at) != NEWLINE:
        at += 1
    return at


@helper
def _digits(text: np.ndarray, at: int, value: float) -> tuple[float, int]:
    """Append the digits at `at` to `value`. Exact below 2**53, and to 16 digits above."""
    while np.uint64(_byte(text, at) - DIGIT_0) < np.uint64(10):
        value, at = value * 10 + (_byte(text, at) - DIGIT_0), at + 1
    return value, at


@helper
def _number(text: np.ndarray, at: int) -> tuple[float, int]:
    """Return the number at `at` and where it ends; NaN if there is none.

    The digits and the power of ten are both exact in float64, so one division rounds as `float()` does.
    """
    first = _byte(text, at)
    start = at + ((first == MINUS) | (first == PLUS))
    value, at = _digits(text, start, 0.0)
    count, exponent = at - start, 0
    if _byte(text, at) == DOT:
        value, end = _digits(text, at + 1, value)
        exponent, at = at + 1 - end, end
        count -= exponent
    if _byte(text, at) | 32 == LETTER_E:
        mark = _byte(text, at + 1)
        start = at + 1 + ((mark == MINUS) | (mark == PLUS))
        power, at = _digits(text, start, 0.0)
        exponent += int(min(power, 1e6)) * (-1 if mark == MINUS else 1)
        count *= at > start
    if count == 0:
        return np.nan, at
    if -len(POWERS) < exponent <= 0:
        value /= POWERS[np.uint64(-exponent)]
    elif value:
        value *= 10.0 ** float(exponent)
    return value * (1 - 2 * (first == MINUS)), at


@helper
def _read_row(text: np.ndarray, at: int, end: int, row: np.ndarray) -> bool:
    for column in range(len(row)):
        if not _is_gap(_byte(text, at)):
            return False
        at += 1
        while _is_gap(_byte(text, at)):
            at += 1
        value, at = _number(text, at)
        row[column] = value
        if not abs(row[column]) < np.inf:
            return False
    return at == end


@helper
def field_end(text: np.ndarray, at: int, end: int) -> int:
    while at < end and not _is_gap(_byte(text, at)):
        at += 1
    return at


@kernel
def mark_first_fields(text: np.ndarray, bounds: np.ndarray, wanted: np.ndarray) -> None:
    for i in range(len(bounds) - 1):
        wanted[hash_span(text, bounds[i], field_end(text, bounds[i], bounds[i + 1])) % len(wanted)] = True


@kernel
def read_lines(text: np.ndarray, dim: int, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, int, int]:
    """Parse the lines whose first field is marked in `wanted`, and the last line, which shows if a file was cut.

    `text` ends in a newline. Returns the words, a line each; the parsed rows; for each, its word's start and end
    (-1 unless the line is a word and `dim` finite numbers), its line's end, its line number and its row number; and
    the numbers of lines and of rows in all.
    """
    lines = at = 0
    while at < len(text):
        lines, at = lines + 1, _line_end(text, at) + 1
    # A sound row has two bytes a value. Lines too short for that end the reading, so memory follows the text.
    room = min(lines, len(text) // (2 * dim) + 1)
    values, places = np.empty((room, dim), np.float32), np.empty((room, 5), np.int64)
    words = np.empty(len(text), np.uint8)
    kept = rows = at = size = 0
    for line in range(lines):
        start, end = at, _line_end(text, at)
        at = end + 1
        while end > start and _is_gap(_byte(text, end - 1)):
            end -= 1
        while start < end and _is_gap(_byte(text, start)):
            start += 1
        if start == end:
            continue
        word_end = field_end(text, start, end)
        if wanted[hash_span(text, start, word_end) % len(wanted)] or line == lines - 1:
            sound = _read_row(text, word_end, end, values[kept])
            if not sound:  # A tab may end a key that holds spaces.
                while word_end < end and _byte(text, word_end) != TAB:
                    word_end += 1
                sound = _read_row(text, word_end, end, values[kept])
            for place in range(start, word_end if sound else start):
                words[size], size = text[place], size + 1
            words[size], size = NEWLINE, size + 1
            places[kept, 0], places[kept, 1], places[kept, 2] = start, word_end if sound else -1, end
            places[kept, 3], places[kept, 4] = line, rows
            kept += 1
            if end - start < 2 * dim - 1:
                break
        rows += 1
    return words[:size], values[:kept], places[:kept], lines, rows


@helper
def _put_digits(out: np.ndarray, at: int, value: int, count: int) -> int:
    rest = np.uint32(value)
    for place in range(at + count - 1, at - 1, -1):
        tens = np.uint32(rest // np.uint32(10))
        out[np.uint64(place)] = DIGIT_0 + rest - tens * 10
        rest = tens
    return at + count


@helper
def _put_number(out: np.ndarray, at: int, number: float) -> int:
    """Write a float32 with a decimal point and with no more digits than it takes to read the same bits back."""
    out[at] = MINUS
    at += np.signbit(number)
    size = abs(np.float64(number))
    if size != 0 and not 1e-5 <= size < 1e5:  # Nine digits always suffice.
        exponent = int(np.floor(np.log10(size)))
        digits = min(int(size * 10.0 ** float(8 - exponent) + 0.5), 999_999_999)
        out[at], out[at + 1] = DIGIT_0 + digits // 10**8, DOT
        at = _put_digits(out, at + 2, digits % 10**8, 8)
        out[at], out[at + 1] = LETTER_E, MINUS if exponent < 0 else PLUS
        return _put_digits(out, at + 2, abs(exponent), 2)
    whole, decimals = int(size), 1
    for power in range(1, 10):  # Six significant digits; without branches, which would be mispredicted.
        decimals += size * POWERS[power] < 1e5
    digits = int(size * POWERS[decimals] + 0.5)
    while np.float32(digits / POWERS[decimals]) != np.float32(size):
        decimals += 1
        digits = int(size * POWERS[decimals] + 0.5)
    width = 1
    while whole >= POWERS[width]:
        width += 1
    at = _put_digits(out, at, whole, width)
    out[at] = DOT
    at = _put_digits(out, at + 1, digits - whole * int(POWERS[decimals]), decimals)
    while out[at - 1] == DIGIT_0 and out[at - 2] != DOT:
        at -= 1
    return at


@kernel
def write_lines(words: np.ndarray, bounds: np.ndarray, rows: np.ndarray) -> np.ndarray:
    out = np.empty(len(words) + len(rows) + rows.size * WIDEST_NUMBER, np.uint8)
    at = 0
    for i in range(len(rows)):
        for place in range(bounds[i], bounds[i + 1]):
            out[at] = words[place]
            at += 1
        for column in range(rows.shape[1]):
            out[at] = SPACE
            at = _put_number(out, at + 1, rows[i, column])
        out[at] = NEWLINE
        at += 1
    return out[:at]
