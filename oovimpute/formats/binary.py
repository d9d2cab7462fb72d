"""Read word2vec binary: each row is a word, a space, little-endian float32 values and perhaps a newline."""

import re
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from oovimpute.arrays import first_bad_row
from oovimpute.errors import excerpt
from oovimpute.formats.layout import BLOCK_BYTES, MAX_LINE_BYTES, Batch, Layout, read_after
from oovimpute.runtime import parallel_map


def read_batches(layout: Layout, file: BinaryIO, wanted: set[str] | None, limit: int | None) -> Iterator[Batch]:
    width = 4 * layout.dim
    encoded = None if wanted is None else {word.encode(errors="surrogatepass") for word in wanted}

    def parse(piece: tuple[np.ndarray, list[bytes], int]) -> Batch:
        block, heads, seen = piece
        ends = np.cumsum(np.fromiter(map(len, heads), np.int64, len(heads)) + width)
        words = b"".join(heads).replace(b"\n", b"").split(b" ")[:-1]
        rows = np.arange(len(words)) if encoded is None else np.flatnonzero([word in encoded for word in words])
        at_each_byte = np.ndarray(len(block) - width + 1, f"V{width}", block, strides=(1,))
        values = at_each_byte[ends[rows] - width].view("<f4").reshape(-1, layout.dim)
        if (bad := first_bad_row(values)) is not None:
            word = excerpt(words[rows[bad]].decode(errors="replace"))
            raise layout.error(f"row {seen + rows[bad] + 1}, {word}, holds a value that isn't finite")
        return Batch(words if encoded is None else [words[row] for row in rows], values, len(heads), int(ends[-1]))

    return parallel_map(parse, _blocks(layout, file, limit), most=2)


def _blocks(layout: Layout, file: BinaryIO, limit: int | None) -> Iterator[tuple[np.ndarray, list[bytes], int]]:
    """Yield pieces of the file, each with the bytes before each of its rows' values, and the rows before it."""
    # Skipping a fixed count of any bytes costs `re` nothing. The second branch takes the unfinished rest.
    row_pattern = re.compile(rb"(\n?+[^ \n]*+ ).{%d}|.+" % (4 * layout.dim), re.DOTALL)
    block, seen = np.frombuffer(layout.body, np.uint8), 0
    while True:
        heads = row_pattern.findall(block.data)
        if heads and not heads[-1]:
            heads.pop()
        if heads := heads[: None if limit is None else limit - seen]:
            yield block, heads, seen
        seen += len(heads)
        if seen == limit:
            return
        rest = block[sum(map(len, heads)) + 4 * layout.dim * len(heads) :]
        block = read_after(rest, file, BLOCK_BYTES if len(rest) <= MAX_LINE_BYTES else 0)
        if len(block) == len(rest):
            if rest.tobytes().strip():
                cause = f"row {seen + 1:,} of the {layout.rows:,} declared isn't a word and {layout.dim} binary values"
                raise layout.error(cause, cut=True)
            return
