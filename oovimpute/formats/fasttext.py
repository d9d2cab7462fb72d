"""Read fastText's `.bin` models. The matrix is memory-mapped, and only the rows that the words need are read."""

import mmap
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import IO, Any

import numpy as np

from oovimpute.arrays import MAX_DIM, first_bad_row, offsets
from oovimpute.errors import DamagedFileError, OovImputeError
from oovimpute.formats.layout import BLOCK_BYTES, MAX_LINE_BYTES, MAX_ROWS, Batch, Layout
from oovimpute.kernels.subwords import add_picked_rows, fasttext_buckets
from oovimpute.runtime import for_spans, spans, thread_count

MAGIC, SUPERVISED, LONGEST_NGRAM = 793712314, 3, 64
WINDOW_BYTES = 2**24  # Of the matrix, held in memory at a time by each thread.
WORDS_PER_WALK = 2**15  # Each walk through the matrix maps most of it again, however few rows it needs.
_ENTRY = re.compile(rb"([^\0\n]*+\0).{9}|.+", re.DOTALL)  # A word, its count and its kind; or an unfinished rest.


@dataclass(frozen=True)
class Model:
    name: str
    matrix: np.ndarray  # The words' own rows, then the n-gram buckets.
    word_count: int
    shortest: int
    longest: int
    mapping: mmap.mmap | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.name, self.matrix, self.word_count, self.shortest, self.longest)

    def vectors(self, words: list[bytes], own_rows: np.ndarray | None = None) -> np.ndarray:
        """Return the mean of each word's n-gram rows, and of its own row if it has one."""
        means = np.zeros((len(words), self.matrix.shape[1]), np.float32)

        def walk(span: slice) -> None:
            self._average(means[span], words[span], None if own_rows is None else own_rows[span])

        for_spans(walk, len(words), min(WORDS_PER_WALK, len(words) // thread_count() + 1000))
        if first_bad_row(means) is not None:
            raise DamagedFileError(f"{self.name}: the model holds a value that isn't finite")
        return means

    def _average(self, out: np.ndarray, words: list[bytes], own_rows: np.ndarray | None) -> None:
        # No real word is so long, and each byte would cost up to LONGEST_NGRAM picks.
        marked = [b"" if word == b"</s>" else b"<%b>" % word[: 2**16] for word in words]
        text, bounds = np.frombuffer(b"".join(marked), np.uint8), offsets([len(word) for word in marked])
        buckets = len(self.matrix) - self.word_count
        picks, starts = fasttext_buckets(text, bounds, self.shortest, self.longest if buckets else 0, buckets)
        picks += self.word_count
        if own_rows is not None:
            picks, starts = np.insert(picks, starts[:-1], own_rows), starts + np.arange(len(starts))
        # A few thousand words touch every page of the matrix. So they go through it in order, and let go behind them.
        height = max(WINDOW_BYTES // (4 * out.shape[1]), len(self.matrix) // 2**16 + 1)
        windows = (picks // height).astype(np.uint16)
        order = np.argsort(windows, kind="stable")
        owners, picks = np.repeat(np.arange(len(words)), np.diff(starts))[order], picks[order]
        edges, matrix = offsets(np.bincount(windows)), self.matrix.view()
        matrix.flags.writeable = False
        for first, last in pairwise(edges):
            if first < last:
                add_picked_rows(out, owners[first:last], picks[first:last], matrix)
                self._release(int(picks[first]) // height * height, height)
        out /= np.diff(starts).clip(min=1).astype(np.float32)[:, None]

    def _release(self, row: int, count: int) -> None:
        if self.mapping is not None and hasattr(mmap, "MADV_DONTNEED"):
            at = self.matrix[row:].ctypes.data - np.frombuffer(self.mapping, np.uint8).ctypes.data
            # The system maps whole neighbourhoods of pages, so some lie before the window.
            start = max(0, at - 2**21) // mmap.PAGESIZE * mmap.PAGESIZE
            self.mapping.madvise(mmap.MADV_DONTNEED, start, count * self.matrix.strides[0] + 2**22)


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
