"""A corpus that is read and kept by the workers of a Dask cluster."""

import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from oovimpute.core.arrays import offsets
from oovimpute.core.cluster import tasks_ahead
from oovimpute.core.errors import naming_file
from oovimpute.core.runtime import in_order, on_one_thread, progress_bar
from oovimpute.core.streams import members, split_archive
from oovimpute.corpus.columns import Columns
from oovimpute.corpus.files import is_parquet, is_plain_lines, list_files
from oovimpute.corpus.numbering import Reading, Vocabulary, no_words
from oovimpute.corpus.pieces import Piece
from oovimpute.corpus.shards import Call, Shard, Sharded
from oovimpute.corpus.sources import Texts
from oovimpute.corpus.text import Text, reading_text

SHARD_BYTES = 2**25  # Small files are read together, up to this size. Plain text of more than twice that is split.


def parts_of(corpus: Any, reading: Reading, client: Any) -> list[Any] | None:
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
    step, parts = min(SHARD_BYTES, int(ends[-1:].sum()) // tasks_ahead(client) + 1), list[Any]()
    before = None  # The step in which the last file ended, if the next may join it.
    for file, size, end in zip(files, np.diff(ends, prepend=0).tolist(), ends.tolist(), strict=True):
        if size > 2 * SHARD_BYTES and _is_plain(file, reading):
            parts += [Lines(file, start, SHARD_BYTES, reading.encoding) for start in range(0, size, SHARD_BYTES)]
            before = None
        elif before == end // step:
            parts[-1].append(file)
        else:
            parts.append([file])
            before = end // step
    return parts


def _is_plain(file: Path, reading: Reading) -> bool:
    """Whether each line of bytes is a document. A CSV row may span lines, and packed bytes have none."""
    with members(file) as inside:
        if len(inside) != 1 or "\n".encode(reading.encoding) != b"\n":
            return False
        with inside[0].open() as stream:
            if stream.on_disk is None or stream.kind is not None or is_parquet(stream):
                return False
            with reading_text(stream, reading.encoding) as text:
                return is_plain_lines(text, Columns(list(reading.columns or ())))


@dataclass(frozen=True)
class Lines:
    """The lines of a text file that start in a range of its bytes."""

    path: Path
    start: int
    size: int
    encoding: str

    def read(self) -> Texts:
        from fsspec.utils import read_block  # It comes with Dask.

        with naming_file(self.path, "read"), self.path.open("rb") as file:
            block = io.BytesIO(read_block(file, self.start, self.size, b"\n"))
        name = Path(f"{self.path}, from about byte {self.start:,}") if self.start else self.path
        return Texts(Text(name, io.TextIOWrapper(block, self.encoding, "surrogateescape", newline="")).lines())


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

    def map[Result](self, function: Callable[..., Result], calls: Iterable[Call]) -> Iterator[Result]:
        futures = (self._client.submit(function, self._shards[n], *rest, pure=False) for n, *rest in calls)
        return in_order(futures, tasks_ahead(self._client))


def _read(part: Any, reading: Reading) -> tuple[list[str], np.ndarray, Piece]:
    vocabulary = Vocabulary()
    piece = on_one_thread(Piece.joining, reading.pieces(part.read() if isinstance(part, Lines) else part, vocabulary))
    return vocabulary.words, vocabulary.counts, piece


def _summary(read: tuple[list[str], np.ndarray, Piece]) -> tuple[list[str], np.ndarray]:
    return read[:2]


def _shard(read: tuple[list[str], np.ndarray, Piece], start: int, numbers: np.ndarray, counts: np.ndarray) -> Shard:
    return Shard(*read[2], start, numbers, counts)
