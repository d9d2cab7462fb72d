"""Read fastText's `.bin` models. The matrix is memory-mapped, and only the rows that the words need are read."""

import mmap
import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np

from oovimpute.arrays import MAX_DIM
from oovimpute.errors import OovImputeError
from oovimpute.formats.layout import BLOCK_BYTES, MAX_LINE_BYTES, MAX_ROWS, Batch, Layout
from oovimpute.formats.ngrams import Model
from oovimpute.runtime import spans

MAGIC, SUPERVISED, LONGEST_NGRAM = 793712314, 3, 64
_ENTRY = re.compile(rb"([^\0\n]*+\0).{9}|.+", re.DOTALL)  # A word, its count and its kind; or an unfinished rest.


def open_model(
    path: Path, file: IO[bytes], wanted: set[str] | None, limit: int | None
) -> tuple[Model, Layout, Iterator[Batch]]:
    data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def take(fields: str) -> tuple[int, ...]:
        return struct.unpack(f"<{fields}", data.read(struct.calcsize(f"<{fields}")))

    damaged = Layout(path, len(data), b"").error("this fastText model is damaged", cut=True)
    try:
        magic, version = take("2i")
        if magic != MAGIC:  # The first models have no magic number, and none of the fields for quantising.
            data.seek(0)
            version = 0
        elif version > 12:
            raise OovImputeError(f"{path}: fastText's format version {version} is newer than this reader's, 12")
        dim, *_, kind, buckets, shortest, longest, _, _ = take("12id")
        size, count, _, _ = take("3iq")
        (pruned,) = take("q") if version else (-1,)
        if not (
            0 < dim <= MAX_DIM and 0 < count <= size <= MAX_ROWS and buckets >= 0 and 0 <= longest <= LONGEST_NGRAM
        ):
            raise damaged
        rows, words = _read_dictionary(data, size, count if limit is None else min(count, limit), wanted)
        if pruned >= 0 or (version and take("?")[0]):
            raise OovImputeError(
                f"{path}: it is a quantised fastText model (.ftz); use the .bin or .vec that it came from"
            )
        shape = take("2q")
    except (struct.error, EOFError) as error:
        raise damaged from error
    if shape != (count + buckets, dim) or data.tell() + 4 * shape[0] * dim > len(data):
        raise damaged
    matrix = np.frombuffer(data, "<f4", shape[0] * dim, data.tell()).reshape(shape)
    # Version 11's supervised models declare n-grams that they never used.
    longest = 0 if version == 11 and kind == SUPERVISED else longest
    model = Model(str(path), matrix, count, max(shortest, 1), longest, data)

    def batches() -> Iterator[Batch]:
        for span in spans(len(words), 2**24 // dim):
            done = span.stop - span.start
            yield Batch(words[span], model.vectors(words[span], rows[span]), done, len(data) * done // len(words))

    return model, Layout(path, len(data), b"", dim, len(words), binary=True), batches()


def _read_dictionary(data: mmap.mmap, size: int, count: int, wanted: set[str] | None) -> tuple[np.ndarray, list[bytes]]:
    """Pass `size` entries, and return the wanted words among the first `count`, with their rows."""
    rows, words, seen = [], [], 0
    while seen < size:
        start = data.tell()
        for reach in (BLOCK_BYTES // 8, MAX_LINE_BYTES):
            if entries := list(filter(None, _ENTRY.findall(data, start, start + reach)))[: size - seen]:
                break
        else:
            raise EOFError
        joined = b"".join(entries)
        data.seek(start + len(joined) + 9 * len(entries))
        for place, word in enumerate(
            joined.decode(errors="replace").split("\0")[: min(len(entries), max(count - seen, 0))]
        ):
            if wanted is None or word in wanted:
                rows.append(seen + place)
                words.append(entries[place][:-1])
        seen += len(entries)
    return np.array(rows, np.int64), words
