"""Where words occur in a corpus of any size: a bounded sample for each, and the windows around it."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from oovimpute.blend.context.window_kernels import cut_windows, ends_before, file_places, least_gaps, sample_tokens
from oovimpute.core.arrays import offsets
from oovimpute.corpus.shards import Call, Shard, Sharded

WINDOWS_AT_A_TIME = 2**16  # Of 204 bytes each.


class Occurrences:
    """`places` holds each word's sampled tokens in turn. A (start, end) range of it is all of a word's, or some."""

    def __init__(self, corpus: Sharded, rows: np.ndarray, table_size: int) -> None:
        """`rows` gives each corpus word's usable table row, or -1."""
        self.rows, self.counts = rows, corpus.counts
        # Each table row's most frequent corpus word. The spare last entry answers for row -1.
        self.main_words = np.full(table_size + 1, -1)
        taken, firsts = np.unique(rows, return_index=True)
        self.main_words[taken[taken >= 0]] = firsts[taken >= 0]
        samples = deque(corpus.map(_sample, ((number,) for number in range(len(corpus.starts) - 1))))
        sizes = np.zeros(len(rows), np.int64)
        for words, _ in samples:
            np.add.at(sizes, words, 1)
        self.starts = offsets(sizes)
        self.places, ends = np.empty(self.starts[-1], np.int64), self.starts[:-1].copy()
        while samples:
            file_places(*samples.popleft(), ends, self.places)

    def ranges(self, words: np.ndarray) -> np.ndarray:
        """Return all sampled occurrences of each word; none for -1."""
        return np.stack([self.starts[words], self.starts[words + 1]], axis=1) * (words >= 0)[:, None]

    def gaps(self, ranges: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Return how close each range comes to each of its table `rows` in the text, in tokens."""
        return least_gaps(self.starts, self.places, ranges, self.main_words[rows])

    def windows(self, corpus: Sharded, ranges: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield runs (range's number, start, end) with their windows, which come in the corpus's order."""
        asked: deque[np.ndarray] = deque()

        def calls() -> Iterator[Call]:
            done, last = ranges[:, 0].copy(), ranges[:, 1].copy()
            for shard, limit in enumerate(corpus.starts[1:].tolist()):
                reached = ends_before(self.places, done, last, limit)
                inside = np.flatnonzero(reached > done)
                batches = np.cumsum((reached - done)[inside]) // WINDOWS_AT_A_TIME
                for batch in np.split(inside, np.flatnonzero(np.diff(batches)) + 1) if len(inside) else ():
                    edges = offsets(sizes := reached[batch] - done[batch])
                    asked.append(np.column_stack([batch, edges[:-1], edges[1:]]))
                    yield shard, self.places[np.repeat(done[batch] - edges[:-1], sizes) + np.arange(edges[-1])]
                done = reached

        for windows in corpus.map(_windows, calls()):
            yield asked.popleft(), windows


def _sample(shard: Shard) -> tuple[np.ndarray, np.ndarray]:
    kept = sample_tokens(shard.ids, shard.counts, shard.start)
    return shard.numbers[shard.ids[kept]], kept + shard.start


def _windows(shard: Shard, places: np.ndarray) -> np.ndarray:
    return cut_windows(shard.ids, shard.bounds, shard.numbers, places - shard.start)
