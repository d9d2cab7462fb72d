"""A fastText model's vectors: means of rows that lie all over a matrix of gigabytes.

In numpy, not in kernels: starting numba would take as long as the whole job.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from oovimpute.core.arrays import first_bad_row, offsets
from oovimpute.core.errors import DamagedFileError
from oovimpute.core.runtime import parallel_map, spans
from oovimpute.formats.tensors import release

WINDOW_BYTES = 2**23  # Of the matrix, held in memory at a time by each thread.
TEXT_PER_WALK = 2**19  # Bytes of words. A walk through the matrix maps most of it, however few rows it needs.
LONGEST_WORD = 2**16
_LANES = 2  # Parts of the matrix, each summed by a thread. Fixed, so that the sums don't depend on the machine.


def hash_ngrams(words: list[bytes], shortest: int, longest: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each n-gram's word, in order, and fastText's hash: 32-bit FNV-1a over sign-extended UTF-8 bytes."""
    text, bounds = np.frombuffer(b"".join(words) + b"\0", np.int8), offsets([len(word) for word in words])
    opens = text >= -64  # Not a continuation byte.
    opens[bounds] = True
    starts = np.flatnonzero(opens)
    edges = np.searchsorted(starts, bounds)  # In characters.
    owners = np.repeat(np.arange(len(words), dtype=np.int32), np.diff(edges))
    count, room, values = len(owners), edges[1:][owners] - np.arange(len(owners)), text.astype(np.uint32)
    sizes = range(shortest, longest + 1)
    hashes, kept = np.zeros((count, len(sizes)), np.uint32), room[:, None] >= np.array(sizes, int)
    running, widths = np.full(count, 2166136261, np.uint32), np.diff(starts)
    for size in range(1, min(longest, count) + 1):
        running, at = running[: count - size + 1], starts[size - 1 : count]
        running = (running ^ values[at]) * np.uint32(16777619)
        wide, byte = np.flatnonzero(widths[size - 1 :] > 1), 1
        while len(wide) and byte < 64:
            running[wide] = (running[wide] ^ values[at[wide] + byte]) * np.uint32(16777619)
            byte += 1
            wide = wide[widths[size - 1 + wide] > byte]
        if size >= shortest:
            hashes[: len(running), size - shortest] = running
    if 1 in sizes:  # The marks at the ends are no n-grams alone.
        kept[:, 0] &= (room > 1) & (np.arange(count) > edges[owners])
    return np.repeat(owners, kept.sum(axis=1)), hashes[kept]


@dataclass(frozen=True)
class Model:
    name: str
    matrix: np.ndarray  # The words' own rows, then the n-gram buckets.
    word_count: int
    shortest: int
    longest: int
    encoding: str = "utf-8"

    def unseen(self, words: list[str]) -> np.ndarray:
        return self.vectors([word.encode(self.encoding, "replace") for word in words])

    def vectors(self, words: list[bytes], own_rows: np.ndarray | None = None) -> np.ndarray:
        """Return the mean of each word's n-gram rows, and of its own row if it has one."""
        marked = [b"" if word == b"</s>" else b"<%b>" % word[:LONGEST_WORD] for word in words]
        means = np.zeros((len(words), self.matrix.shape[1]), np.float32)
        walks = np.cumsum([len(word) + 1 for word in marked]) // TEXT_PER_WALK
        for first, last in pairwise([0, *np.flatnonzero(np.diff(walks)) + 1, len(words)] if words else []):
            self._average(means[first:last], marked[first:last], None if own_rows is None else own_rows[first:last])
        if first_bad_row(means) is not None:
            raise DamagedFileError(f"{self.name}: the model holds a value that isn't finite")
        return means

    def _average(self, out: np.ndarray, words: list[bytes], own_rows: np.ndarray | None) -> None:
        buckets = len(self.matrix) - self.word_count
        owners, hashes = hash_ngrams(words, self.shortest, self.longest if buckets else 0)
        picks = (hashes % np.uint32(max(buckets, 1))).astype(np.int64) + self.word_count
        counts = np.bincount(owners, minlength=len(words))
        if own_rows is not None:
            places = offsets(counts)[:-1]
            owners, picks = np.insert(owners, places, np.arange(len(words))), np.insert(picks, places, own_rows)
        # A few thousand words touch every page of the matrix. So they go through it in order, and let go behind them.
        height = max(WINDOW_BYTES // self.matrix.strides[0], len(self.matrix) // 2**16 + 1)
        windows = (picks // height).astype(np.uint16)
        order = np.argsort(windows, kind="stable")
        edges = offsets(np.bincount(windows, minlength=-(-len(self.matrix) // height)))

        def walk(lane: slice) -> np.ndarray:
            sums = out if lane.start == 0 else np.zeros(out.shape, np.float32)
            for window in range(lane.start, lane.stop):
                if len(chosen := order[edges[window] : edges[window + 1]]):
                    self._add(sums, owners[chosen], picks[chosen])
                    # The system maps whole neighbourhoods of pages, so some lie outside the window.
                    release(self.matrix[window * height :][:height], margin=2**21)
            return sums

        with np.errstate(all="ignore"):
            for sums in list(parallel_map(walk, spans(len(edges) - 1, -(-(len(edges) - 1) // _LANES))))[1:]:
                out += sums
            out /= (counts + (own_rows is not None)).clip(min=1).astype(np.float32)[:, None]

    def _add(self, sums: np.ndarray, owners: np.ndarray, picks: np.ndarray) -> None:
        """sums[owners] += matrix[picks], for sorted owners. In turns, so that no owner comes twice in one."""
        places = np.arange(len(owners))
        turns = places - np.maximum.accumulate(places * (np.diff(owners, prepend=-1) > 0))
        order, as_bytes = np.argsort(turns, kind="stable"), self.matrix.view(np.uint8)  # Its rows are seldom aligned.
        with np.errstate(all="ignore"):
            for first, last in pairwise(offsets(np.bincount(turns)).tolist()):
                for start in range(first, last, 1024):
                    chosen = order[start : min(start + 1024, last)]
                    rows = as_bytes.take(picks[chosen], axis=0).view("<f4")
                    rows += sums.take(owners[chosen], axis=0)
                    sums[owners[chosen]] = rows
