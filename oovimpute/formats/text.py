"""Read GloVe and word2vec text: blocks of whole lines, parsed on all threads."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from oovimpute.arrays import offsets
from oovimpute.errors import excerpt
from oovimpute.formats.layout import BLOCK_BYTES, FIELD, MAX_LINE_BYTES, NUMBER, Batch, Layout, read_after
from oovimpute.kernels.decimals import mark_first_fields, read_lines
from oovimpute.runtime import parallel_map

_MOST_THREADS = 12  # The file can't feed more, and each holds a block.


def read_batches(layout: Layout, file: BinaryIO, wanted: set[str] | None, limit: int | None) -> Iterator[Batch]:
    marks = _marks(wanted)

    def parse(block: np.ndarray) -> tuple:
        return block.data, *read_lines(block, layout.dim, marks)

    line, seen = layout.first_line, 0
    for text, values, places, lines, rows in parallel_map(parse, _blocks(layout, file), _MOST_THREADS):
        if limit is not None:
            places = places[places[:, 4] < limit - seen]
        words = [text[start:end].tobytes() for start, end in places[:, :2].clip(places[:, :1]).tolist()]
        for row in np.flatnonzero(places[:, 1] < 0):
            start, _, end, offset, _ = places[row]
            words[row], values[row] = _read_odd_line(layout, text[start:end].tobytes(), line + offset)
        yield Batch(words, values[: len(words)], rows, len(text))
        line, seen = line + lines, seen + rows
        if limit is not None and seen >= limit:
            return


def _marks(wanted: set[str] | None) -> np.ndarray:
    """Return a hash table of the wanted words. It lets a few others through, which costs only their parsing."""
    if wanted is None:
        return np.ones(1, bool)
    encoded = [word.encode(errors="surrogatepass") for word in wanted]
    marks = np.zeros(64 * len(encoded) + 1, bool)
    mark_first_fields(np.frombuffer(b"".join(encoded), np.uint8), offsets([len(word) for word in encoded]), marks)
    return marks


def _blocks(layout: Layout, file: BinaryIO) -> Iterator[np.ndarray]:
    """Yield the file in pieces that end in a newline."""
    block = np.frombuffer(bytearray(layout.body), np.uint8)
    while True:
        cut = _last_line_start(block)
        rest = block[cut:]  # The unfinished last line opens the next block.
        if len(rest) > MAX_LINE_BYTES:
            raise layout.error(f"a line is longer than the limit of {MAX_LINE_BYTES:,} bytes")
        yield block[:cut]
        block = read_after(rest, file, BLOCK_BYTES)
        if len(block) == len(rest):
            yield np.append(rest, np.uint8(ord("\n")))
            return


def _last_line_start(block: np.ndarray) -> int:
    for reach in (2**15, len(block)):
        tail = block[-reach:].tobytes()
        if (found := tail.rfind(b"\n")) >= 0:
            return len(block) - len(tail) + found + 1
    return 0


def _read_odd_line(layout: Layout, text: bytes, line: int) -> tuple[bytes, np.ndarray]:
    """Read a row whose word holds spaces, or say what is wrong with it."""
    fields = list(FIELD.finditer(text))
    word, dim = excerpt(fields[0][0].decode(errors="replace")), layout.dim
    miscount = f"expected {dim} values after {word}, but found {len(fields) - 1}"
    if len(fields) <= dim:
        raise layout.error(miscount, line, cut=True)
    numbers = [field[0] for field in fields[-dim:]]
    for number in numbers:
        if not NUMBER.fullmatch(number):
            raise layout.error(f"{excerpt(number.decode(errors='replace'))} isn't a number", line)
    with np.errstate(over="ignore"):
        values = np.array([float(number) for number in numbers], np.float32)
    if not (finite := np.isfinite(values)).all():
        raise layout.error(f"the value {excerpt(numbers[finite.argmin()].decode())} isn't finite in float32", line)
    # A whole number before decimals ends a phrase, as in "route 66". Any other number is one value too many.
    last = fields[-dim - 1]
    if len(fields) > dim + 1 and NUMBER.fullmatch(last[0]) and not (last[0].isdigit() and b"." in b"".join(numbers)):
        raise layout.error(miscount, line)
    return text[: last.end()], values
