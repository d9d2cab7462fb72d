"""Read word2vec binary: each row is a word, a space, little-endian floats and perhaps a newline."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import BinaryIO

import numpy as np

from oovimpute.core.arrays import first_bad_row
from oovimpute.core.errors import excerpt
from oovimpute.core.runtime import parallel_map
from oovimpute.formats.batches import MAX_WORD_BYTES, Batch, Request, decode_words
from oovimpute.formats.layout import BLOCK_BYTES, MAX_LINE_BYTES, Layout, read_after

_ROWS_TRIED = 50
_NO_WORD = re.compile(rb"[\0-\x08\x0e-\x1f]")


def read_batches(layout: Layout, file: BinaryIO, request: Request) -> Iterator[Batch]:
    # Half of a file of float32 can pass for a whole one of float16, unless several rows agree.
    sizes = (4, 8, 2) if (layout.rows or 0) > 1 else (4, 8)
    value_bytes = next((size for size in sizes if _fits(layout, size)), 4)
    width, wanted = value_bytes * layout.dim, set(request.encoded_words() or ())

    def parse(piece: tuple[np.ndarray, list[bytes], int]) -> Batch:
        block, heads, seen = piece
        ends = np.cumsum(np.fromiter(map(len, heads), np.int64, len(heads)) + width)
        lines, rows = b"".join(heads).replace(b"\n", b"").replace(b" ", b"\n"), np.arange(len(heads))
        if request.words is not None:
            raw = lines.split(b"\n")[:-1]
            rows = np.flatnonzero([word in wanted for word in raw])
            lines = b"".join(raw[row] + b"\n" for row in rows.tolist())
        words, mangled = decode_words(layout.path, lines, request.encoding)
        at_each_byte = np.ndarray(len(block) - width + 1, f"V{width}", block, strides=(1,))
        with np.errstate(all="ignore"):
            values = at_each_byte[ends[rows] - width].view(f"<f{value_bytes}").astype(np.float32, copy=False)
        if (bad := first_bad_row(values := values.reshape(-1, layout.dim))) is not None:
            raise layout.error(f"row {seen + rows[bad] + 1}, {excerpt(words[bad])}, holds a value that isn't finite")
        return Batch(words, values, len(heads), int(ends[-1]), mangled)

    return parallel_map(parse, _blocks(layout, file, width, request.limit), most=2)


def _row_pattern(width: int) -> re.Pattern[bytes]:
    # Skipping a fixed count of any bytes costs `re` nothing. The second branch takes the unfinished rest.
    return re.compile(rb"(\n?+[^ \n]*+ ).{%d}|.+" % width, re.DOTALL)


def _fits(layout: Layout, value_bytes: int) -> bool:
    """Whether values of this size leave text for words, and nothing over. gensim writes whatever type it holds."""
    tried = min(layout.rows or 0, _ROWS_TRIED)
    found = list(islice(_row_pattern(value_bytes * layout.dim).finditer(layout.body), tried))
    words = [row[1] for row in found if row[1]]
    end = found[-1].end() if found else 0
    if len(layout.body) < BLOCK_BYTES // 2 and (
        len(words) < tried or (tried == layout.rows and layout.body[end:].strip())
    ):
        return False
    return 4 * sum(bool(_NO_WORD.search(word[:200])) for word in words) < len(words)


def _blocks(
    layout: Layout, file: BinaryIO, width: int, limit: int | None
) -> Iterator[tuple[np.ndarray, list[bytes], int]]:
    """Yield pieces of the file, each with the bytes before each of its rows' values, and the rows before it."""
    block, seen = np.frombuffer(layout.body, np.uint8), 0
    while True:
        heads = _row_pattern(width).findall(block.data)
        if heads and not heads[-1]:
            heads.pop()
        if heads := heads[: None if limit is None else limit - seen]:
            yield block, heads, seen
        seen += len(heads)
        if seen == limit:
            return
        rest = block[sum(map(len, heads)) + width * len(heads) :]
        block = read_after(rest, file, BLOCK_BYTES if len(rest) <= MAX_LINE_BYTES else 0)
        if len(block) == len(rest):
            if not (left := rest.tobytes().strip()):
                return
            if len(word := left.partition(b" ")[0]) > MAX_WORD_BYTES and b"\n" not in word:
                raise layout.error(f"a word is longer than the limit of {MAX_WORD_BYTES:,} bytes")
            cause = f"row {seen + 1:,} of the {layout.rows:,} declared isn't a word and {layout.dim} binary values"
            raise layout.error(cause, cut=seen < (layout.rows or 0) and b"\n" not in word)
