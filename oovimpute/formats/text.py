"""Read GloVe and word2vec text: blocks of whole lines, parsed on all threads."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from oovimpute.core.arrays import offsets
from oovimpute.core.errors import excerpt
from oovimpute.core.runtime import parallel_map
from oovimpute.formats.batches import Batch, Request, decode_words
from oovimpute.formats.decimal_kernels import mark_first_fields, read_lines
from oovimpute.formats.layout import BLOCK_BYTES, MAX_LINE_BYTES, NUMBER, Layout, read_after

_MOST_THREADS = 12  # The file can't feed more, and each holds a block.


def read_batches(layout: Layout, file: BinaryIO, request: Request) -> Iterator[Batch]:
    marks, limit = _marks(request.encoded_words()), request.limit

    def parse(piece: tuple[np.ndarray, bool]) -> tuple:
        return *piece, *read_lines(piece[0], layout.dim, marks)

    line, seen = layout.first_line, 0
    for text, is_last, joined, values, places, lines, rows in parallel_map(parse, _blocks(layout, file), _MOST_THREADS):
        if limit is not None:
            places = places[places[:, 4] < limit - seen]
        if (too_long := places[:, 2] - places[:, 0] > MAX_LINE_BYTES).any():
            raise layout.too_long(line + places[too_long.argmax(), 3])
        words, mangled = decode_words(layout.path, joined.tobytes(), request.encoding)
        for row in np.flatnonzero(places[:, 1] < 0):
            start, _, end, offset, _ = places[row]
            is_indented = start > 0 and text[start - 1] != ord("\n")
            word, values[row] = _read_odd_line(layout, text[start:end].tobytes(), line + offset, is_indented, is_last)
            (words[row],), bad = decode_words(layout.path, word + b"\n", request.encoding)
            mangled += bad
        yield Batch(words[: len(places)], values[: len(places)], rows, len(text), mangled)
        line, seen = line + lines, seen + rows
        if limit is not None and seen >= limit:
            return


def _marks(wanted: list[bytes] | None) -> np.ndarray:
    """Return a hash table of the wanted words. It lets a few others through, which costs only their parsing."""
    if wanted is None:
        return np.ones(1, bool)
    marks = np.zeros(64 * len(wanted) + 4099, bool)
    mark_first_fields(np.frombuffer(b"".join(wanted), np.uint8), offsets([len(word) for word in wanted]), marks)
    return marks


def _blocks(layout: Layout, file: BinaryIO) -> Iterator[tuple[np.ndarray, bool]]:
    """Yield the file in pieces that end in a newline, and whether each is a last line that had none."""
    block = np.frombuffer(bytearray(layout.body), np.uint8)
    while True:
        cut = _last_line_start(block)
        rest = block[cut:]  # The unfinished last line opens the next block.
        if len(rest) > MAX_LINE_BYTES + 1:
            raise layout.too_long()
        yield block[:cut], False
        block = read_after(rest, file, BLOCK_BYTES)
        if len(block) == len(rest):
            yield np.append(rest, np.uint8(ord("\n"))), True
            return


def _last_line_start(block: np.ndarray) -> int:
    for reach in (2**15, len(block)):
        tail = block[-reach:].tobytes()
        if (found := tail.rfind(b"\n")) >= 0:
            return len(block) - len(tail) + found + 1
    return 0


def _read_odd_line(layout: Layout, text: bytes, line: int, is_indented: bool, is_cut: bool) -> tuple[bytes, np.ndarray]:
    """Read a row whose word holds spaces or is blank, or say what is wrong with it."""
    dim, fields = layout.dim, text.rsplit(maxsplit=layout.dim)
    if len(fields) == dim and is_indented and NUMBER.fullmatch(fields[0]):
        fields.insert(0, b"")
    word = excerpt(text[:200].split(b" ")[0].decode(errors="replace"))
    if len(fields) <= dim:
        raise layout.error(f"expected {dim} values after {word}, but found {max(len(fields) - 1, 0)}", line, is_cut)
    key, *numbers = fields
    for number in numbers:
        if not NUMBER.fullmatch(number):
            raise layout.error(f"{excerpt(number.decode(errors='replace'))} isn't a number", line)
    with np.errstate(over="ignore"):
        values = np.array([float(number) for number in numbers], np.float32)
    if not (finite := np.isfinite(values)).all():
        raise layout.error(f"the value {excerpt(numbers[finite.argmin()].decode())} isn't finite in float32", line)
    # A whole number before decimals ends a phrase, as in "route 66". Any other number is one value too many.
    for last in key.rsplit(maxsplit=1)[1:]:
        if NUMBER.fullmatch(last) and not (last.isdigit() and b"." in b"".join(numbers)):
            found = dim + len(key.split(maxsplit=2**20)) - 1
            raise layout.error(f"expected {dim} values after {word}, but found {found}", line)
    return key, values
