"""Read word2vec binary: each row is a word, a space, little-endian float32 values and perhaps a newline."""

import re
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from oovimpute.arrays import first_bad_row
from oovimpute.errors import excerpt
from oovimpute.formats.layout import BLOCK_BYTES, MAX_LINE_BYTES, Batch, Layout


def read_batches(layout: Layout, file: BinaryIO, wanted: set[str] | None, limit: int | None) -> Iterator[Batch]:
    width = 4 * layout.dim
    # Skipping a fixed count of any bytes costs `re` nothing. The second branch takes the unfinished rest.
    row_pattern = re.compile(rb"(\n?+[^ \n]*+ ).{%d}|.+" % width, re.DOTALL)
    encoded = None if wanted is None else {word.encode(errors="surrogatepass") for word in wanted}
    buffer = np.empty(MAX_LINE_BYTES + BLOCK_BYTES, np.uint8)
    filled, seen = len(layout.body), 0
    buffer[:filled] = np.frombuffer(layout.body, np.uint8)
    while True:
        heads = row_pattern.findall(buffer[:filled].data)
        if heads and not heads[-1]:
            heads.pop()
        heads = heads[: None if limit is None else limit - seen]
        used = 0
        if heads:
            ends = np.cumsum(np.fromiter(map(len, heads), np.int64, len(heads)) + width)
            used, words = int(ends[-1]), b"".join(heads).replace(b"\n", b"").split(b" ")[:-1]
            rows = np.arange(len(words)) if encoded is None else np.flatnonzero([word in encoded for word in words])
            values = sliding_window_view(buffer, width)[ends[rows] - width].view("<f4")
            if (bad := first_bad_row(values)) is not None:
                word = excerpt(words[rows[bad]].decode(errors="replace"))
                raise layout.error(f"row {seen + rows[bad] + 1}, {word}, holds a value that isn't finite")
            yield Batch(words if encoded is None else [words[row] for row in rows], values, len(heads), used)
        seen += len(heads)
        if seen == limit:
            return
        rest = filled - used
        buffer[:rest] = buffer[used:filled]
        fresh = file.readinto(buffer[rest : rest + BLOCK_BYTES]) if rest <= MAX_LINE_BYTES else 0  # type: ignore[attr-defined]
        if not fresh:
            if buffer[:rest].tobytes().strip():
                cause = f"row {seen + 1:,} of the {layout.rows:,} declared isn't a word and {layout.dim} binary values"
                raise layout.error(cause, cut=True)
            return
        filled = rest + fresh
