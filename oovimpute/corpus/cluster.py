"""A corpus that is read and kept by the workers of a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from oovimpute.core.arrays import offsets
from oovimpute.core.cluster import tasks_ahead
from oovimpute.core.runtime import in_order, on_one_thread, progress_bar
from oovimpute.core.streams import split_archive
from oovimpute.corpus.files import list_files
from oovimpute.corpus.numbering import Reading, Vocabulary, no_words
from oovimpute.corpus.pieces import Piece
from oovimpute.corpus.shards import Call, Result, Shard, Sharded

SHARD_BYTES = 2**25  # Small files are read together, up to this size.


def parts_of(corpus: Any, client: Any) -> list[Any] | None:
    """Return the parts that workers can read for themselves, or None if only this process has the corpus."""
    if hasattr(corpus, "to_delayed"):
        return list(corpus.to_delayed())
    paths = [Path(corpus)] if isinstance(corpus, str | PathLike) else corpus
    if not isinstance(paths, list | tuple) or not all(isinstance(p, PathLike) and str(p) != "-" for p in paths):
        return None
    files = [file.absolute() for path in paths for file in list_files(Path(path))]
    if not all(split_archive(file)[0].is_file() for file in files):  # A pipe.
        return None
    ends = np.cumsum([split_archive(file)[0].stat().st_size for file in files], dtype=np.int64)
    groups: dict[int, list[Path]] = {}
    for file, end in zip(files, ends.tolist(), strict=True):
        groups.setdefault(end // min(SHARD_BYTES, int(ends[-1]) // tasks_ahead(client) + 1), []).append(file)
    return list(groups.values())


class OnWorkers(Sharded):
    """A corpus whose ids stay with the workers that read them. Dask reads a lost shard again."""

    def __init__(self, corpus: Any, parts: list[Any], reading: Reading, client: Any) -> None:
        from dask import delayed

        self._client, self._reading, vocabulary = client, reading, Vocabulary()
        reads = client.compute([delayed(partial(_read, reading=reading), pure=False)(part) for part in parts])
        numbers, sizes = [], []
        with progress_bar("Reading corpus", len(parts), " shards") as advance:
            for words, counts in in_order((client.submit(_summary, read) for read in reads), tasks_ahead(client)):
                numbers.append(vocabulary.add(words, counts))
                sizes.append(counts.sum())
                advance(1)
        self.words, self.counts, places = vocabulary.by_frequency()
        self.starts = offsets(sizes)
        if not self.words:
            raise no_words(corpus)
        self._shards = [
            client.submit(_shard, read, int(start), places[ids], vocabulary.counts[ids], pure=False)
            for read, start, ids in zip(reads, self.starts, numbers, strict=False)
        ]

    def map(self, function: Callable[..., Result], calls: Iterable[Call]) -> Iterator[Result]:
        futures = (self._client.submit(function, self._shards[n], *rest, pure=False) for n, *rest in calls)
        return in_order(futures, tasks_ahead(self._client))


def _read(part: Any, reading: Reading) -> tuple[list[str], np.ndarray, Piece]:
    vocabulary = Vocabulary()
    piece = on_one_thread(Piece.joining, reading.pieces(part, vocabulary))
    return vocabulary.words, vocabulary.counts, piece


def _summary(read: tuple[list[str], np.ndarray, Piece]) -> tuple[list[str], np.ndarray]:
    return read[:2]


def _shard(read: tuple[list[str], np.ndarray, Piece], start: int, numbers: np.ndarray, counts: np.ndarray) -> Shard:
    return Shard(*read[2], start, numbers, counts)
