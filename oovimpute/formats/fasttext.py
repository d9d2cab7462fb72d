"""Read fastText's `.bin` models. The matrix is memory-mapped, and only the rows that the words need are read."""

import mmap
import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np

from oovimpute.core.arrays import MAX_DIM
from oovimpute.core.errors import OovImputeError, check_count
from oovimpute.core.runtime import spans
from oovimpute.formats.batches import Batch, Request, Rows, cut_short, decode_words
from oovimpute.formats.layout import BLOCK_BYTES, MAX_LINE_BYTES
from oovimpute.formats.ngrams import Model

MAGIC, SUPERVISED, LONGEST_NGRAM = 793712314, 3, 64
_ENTRY = re.compile(rb"([^\0\n]*+\0).{9}|.+", re.DOTALL)  # A word, its count and its kind; or an unfinished rest.


def open_model(path: Path, file: IO[bytes], request: Request) -> tuple[Model, Rows]:
    data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def take(fields: str) -> tuple[int, ...]:
        return struct.unpack(f"<{fields}", data.read(struct.calcsize(f"<{fields}")))

    damaged = cut_short(f"{path}: this fastText model is damaged")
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
        if not (dim > 0 and 0 < count <= size <= len(data) and buckets >= 0 and longest >= 0):
            raise damaged
        check_count(f"{path}: the dimension", dim, most=MAX_DIM)
        check_count(f"{path}: the length of its n-grams", longest, least=0, most=LONGEST_NGRAM)
        request.check_rows(path, count)
        rows, words = _read_dictionary(
            data, size, count if request.limit is None else min(count, request.limit), request
        )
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
    model = Model(str(path), matrix, count, max(shortest, 1), longest, request.encoding)

    def batches() -> Iterator[Batch]:
        for span in spans(len(words), 2**24 // dim):
            done = span.stop - span.start
            texts, mangled = decode_words(path, b"\n".join([*words[span], b""]), request.encoding)
            yield Batch(texts, model.vectors(words[span], rows[span]), done, len(data) * done // len(words), mangled)

    return model, Rows(path, dim, batches(), None, len(words), len(data))


def _read_dictionary(data: mmap.mmap, size: int, count: int, request: Request) -> tuple[np.ndarray, list[bytes]]:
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
            joined.decode(request.encoding, "replace").split("\0")[: min(len(entries), max(count - seen, 0))]
        ):
            if request.words is None or word in request.words:
                rows.append(seen + place)
                words.append(entries[place][:-1])
        seen += len(entries)
    return np.array(rows, np.int64), words
