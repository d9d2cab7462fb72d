"""A job's pretrained table, read when something first needs it, and only once."""

from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from threading import Lock
from typing import Any

from oovimpute.core.runtime import in_background, thread_count
from oovimpute.corpus.numbering import Reading
from oovimpute.result.loading import load
from oovimpute.vectors.sources import Source, local_path
from oovimpute.vectors.table import Vectors


class Pretrained:
    def __init__(self, source: Source) -> None:
        self._path = local_path(source)  # A wrong path shows before the corpus is read.
        self._source, self._lock = source, Lock()
        self._whole: Vectors | None = None
        self._segmenter: Any = None
        self._ahead: Future[Vectors] | None = None

    def read_ahead(self) -> None:
        """Start to read a file, while the caller reads the corpus. Any error waits for `whole`."""
        if self._path is not None and self._whole is None and self._ahead is None and thread_count() > 1:
            self._ahead = in_background(partial(load, self._source))

    def whole(self) -> Vectors:
        with self._lock:
            if self._whole is None:
                self._whole = load(self._source) if self._ahead is None else self._ahead.result()
            return self._whole

    def rows_of(self, words: list[str]) -> Vectors:
        """Return a table with at least the rows of these words."""
        return self._whole or (self.whole() if isinstance(self._source, Vectors) else load(self._source, words=words))

    def reading(self, reading: Reading, is_sent: bool = False) -> Reading:
        """Return a reading that cuts clauses into this table's words. One that `is_sent` to workers can't wait to."""
        return replace(reading, segment=self._segmenting() if is_sent else lambda tokens: self._segmenting()(tokens))

    def _segmenting(self) -> Any:
        from oovimpute.corpus.segmenting import Segmenter  # By need: it starts numba.

        words = self.whole().words
        with self._lock:
            self._segmenter = self._segmenter or Segmenter(words)
            return self._segmenter
