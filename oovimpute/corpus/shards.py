"""A corpus that is visited shard by shard, so that it never has to be in memory."""

import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

import numpy as np

from oovimpute.core.arrays import offsets
from oovimpute.core.errors import naming_file
from oovimpute.core.runtime import parallel_map
from oovimpute.corpus.numbering import Reading, Vocabulary, no_words

Call = tuple[Any, ...]  # A shard's number, and further arguments.
KEPT_IN_MEMORY = 2**26  # Bytes of ids. More go to a temporary file.


class Shard(NamedTuple):
    """Whole documents, with word ids of their own."""

    ids: np.ndarray
    bounds: np.ndarray
    start: int  # Tokens before it in the corpus.
    numbers: np.ndarray  # Each id's place among the corpus's words.
    counts: np.ndarray  # Each id's count in the whole corpus.


class Sharded(ABC):
    words: list[str]
    counts: np.ndarray
    starts: np.ndarray  # Each shard's first token, and the number of all.

    @abstractmethod
    def map[Result](self, function: Callable[..., Result], calls: Iterable[Call]) -> Iterator[Result]:
        """Yield `function(shard, *arguments)` for each call, in order."""


class Spilled(Sharded):
    """A corpus whose ids wait in a file."""

    def __init__(self, corpus: Any, reading: Reading, file: IO[bytes]) -> None:
        vocabulary, self._file, self._extents, self._reading = Vocabulary(), file, [], reading
        for piece in reading.pieces(corpus, vocabulary):
            self._extents.append((file.tell(), len(piece.ids), len(piece.bounds)))
            with naming_file(f"a temporary file in {tempfile.gettempdir()}", "write"):
                file.writelines([piece.ids.data, piece.bounds.data])
                file.flush()
        self._own_counts = vocabulary.counts
        self.words, self.counts, self._numbers = vocabulary.by_frequency()
        self.starts = offsets([tokens for _, tokens, _ in self._extents])
        if not self.words:
            raise no_words(corpus)

    def map[Result](self, function: Callable[..., Result], calls: Iterable[Call]) -> Iterator[Result]:
        return parallel_map(lambda call: function(*call), ((self._shard(number), *rest) for number, *rest in calls))

    def _shard(self, number: int) -> Shard:
        at, tokens, bounds = self._extents[number]
        arrays = np.empty(tokens, np.int32), np.empty(bounds, np.int64)
        self._file.seek(at)
        for array in arrays:
            self._file.readinto(array.view(np.uint8))  # type: ignore[attr-defined]
        return Shard(*arrays, int(self.starts[number]), self._numbers, self._own_counts)


@contextmanager
def spilled(corpus: Any, reading: Reading) -> Iterator[Spilled]:
    with tempfile.SpooledTemporaryFile(KEPT_IN_MEMORY) as file:
        yield Spilled(corpus, reading, file)
