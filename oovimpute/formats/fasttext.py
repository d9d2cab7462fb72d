"""Read fastText's `.bin` models. The matrix is memory-mapped, and only the rows that the words need are read."""

import mmap
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
from scipy.sparse import csr_array

from oovimpute.arrays import MAX_DIM, first_bad_row, offsets
from oovimpute.errors import OovImputeError
from oovimpute.formats.layout import Batch, Layout
from oovimpute.kernels.subwords import fasttext_buckets
from oovimpute.runtime import spans
from oovimpute.sparse import sparse_product

MAGIC, SUPERVISED, LONGEST_NGRAM = 793712314, 3, 64
_ENTRY = re.compile(rb"([^\0\n]*+)\0.{9}|.", re.DOTALL)  # A word, its count and its kind.


@dataclass(frozen=True)
class Model:
    layout: Layout
    words: list[bytes]
    matrix: np.ndarray  # The words' own rows, then the n-gram buckets.
    shortest: int
    longest: int

    def vectors(self, words: list[bytes], own_rows: np.ndarray | None = None) -> np.ndarray:
        """Return the mean of each word's n-gram rows, and of its own row if it has one."""
        marked = [b"" if word == b"</s>" else b"<%b>" % word for word in words]
        text, bounds = np.frombuffer(b"".join(marked), np.uint8), offsets([len(word) for word in marked])
        buckets = len(self.matrix) - len(self.words)
        picks, starts = fasttext_buckets(text, bounds, self.shortest, self.longest if buckets else 0, buckets)
        picks += len(self.words)
        if own_rows is not None:
            picks, starts = np.insert(picks, starts[:-1], own_rows), starts + np.arange(len(starts))
        shares = np.repeat(1 / np.diff(starts).clip(min=1), np.diff(starts))
        vectors = sparse_product(csr_array((shares, picks, starts), (len(words), len(self.matrix))), self.matrix)
        if first_bad_row(vectors) is not None:
            raise self.layout.error("the model holds a value that isn't finite")
        return vectors

    def read_batches(self, wanted: set[str] | None, limit: int | None) -> Iterator[Batch]:
        words = self.words[:limit]
        for span in spans(len(words), 2**22 // self.layout.dim):
            rows = np.arange(span.start, span.stop)
            if wanted is not None:
                rows = rows[[word.decode(errors="replace") in wanted for word in words[span]]]
            kept, count = [words[row] for row in rows.tolist()], span.stop - span.start
            yield Batch(kept, self.vectors(kept, rows), count, self.layout.size * count // len(self.words))


def open_model(path: Path, file: BinaryIO) -> Model:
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
        words, end = [], data.tell()
        for entry in islice(_ENTRY.finditer(data, end), max(size, 0)):
            if entry[1] is None:
                raise damaged
            words.append(entry[1])
            end = entry.end()
        data.seek(end)
        if pruned >= 0 or (version and take("?")[0]):
            raise OovImputeError(
                f"{path}: it is a quantised fastText model (.ftz); use the .bin or .vec that it came from"
            )
        shape = take("2q")
    except struct.error as error:
        raise damaged from error
    sound = 0 < dim <= MAX_DIM and 0 < count <= len(words) and buckets >= 0 and 0 <= longest <= LONGEST_NGRAM
    if not sound or shape != (count + buckets, dim) or data.tell() + 4 * shape[0] * dim > len(data):
        raise damaged
    matrix = np.frombuffer(data, "<f4", shape[0] * dim, data.tell()).reshape(shape)
    # Version 11's supervised models declare n-grams that they never used.
    longest = 0 if version == 11 and kind == SUPERVISED else longest
    return Model(
        Layout(path, len(data), b"", dim, count, binary=True), words[:count], matrix, max(shortest, 1), longest
    )
