"""What the blend knows of a table. A corpus matters here only if the rows aren't in order of frequency."""

from functools import partial

import numpy as np

from oovimpute.blend.spelling.folding import capitals_of
from oovimpute.blend.spelling.index import SpellingIndex
from oovimpute.core.arrays import first_bad_row, lengths, not_finite
from oovimpute.core.errors import OovImputeError
from oovimpute.core.forks import lazy
from oovimpute.corpus.shards import Sharded
from oovimpute.vectors.conventions import Conventions
from oovimpute.vectors.frequencies import frequency_ranks
from oovimpute.vectors.guesses import neutral_vector
from oovimpute.vectors.table import Vectors


class Lexicon:
    def __init__(self, table: Vectors, corpus: Sharded | None = None, ranks: np.ndarray | None = None) -> None:
        # Without any fastText n-grams, which would make it gigabytes larger to send or to pickle.
        self.table, self.lengths = Vectors._checked(table._index, table.array), lengths(table.array)
        if (bad := first_bad_row(self.lengths[:, None])) is not None:  # A mapped file's rows are first seen here.
            raise not_finite("the pretrained table", bad)
        if not self.lengths.any():
            raise OovImputeError("the pretrained table has no vectors that aren't zero")
        self.conventions, is_estimated = Conventions(table._index), False
        self.words = self.conventions.words
        if ranks is None:
            ranks, is_estimated = frequency_ranks(self.words, table.array, partial(self.counts_in, corpus))
        self.ranks, order = ranks, np.argsort(ranks)
        self.notes = [*self.conventions.names, *["rows not in order of frequency"] * is_estimated]
        self.donors = order[self.lengths[order] > 0]  # The rows that aren't zero, most frequent first.
        self.usual_length = float(np.median(self.lengths[self.donors]))
        self.marked_rows = [row for row, word in enumerate(self.words) if not word.isalpha() and self.lengths[row]]
        self.capitals = capitals_of(self.words) if self.conventions.is_cased else None
        self.neutral = neutral_vector(table.array)

    @lazy
    def spellings(self) -> SpellingIndex:
        return SpellingIndex(self.words, self.donors)

    def rows(self, words: list[str]) -> np.ndarray:
        """Return the row that each word has under the table's conventions, or -1. Zero rows don't count."""
        rows = np.fromiter(map(self.conventions.row, words), np.int64, len(words))
        return np.where(self.lengths[rows] > 0, rows, -1)

    def counts_in(self, corpus: Sharded | None, rows: np.ndarray | None = None) -> np.ndarray:
        """Return how often the corpus has each row."""
        if corpus is None:
            return np.zeros(len(self.table), np.float32)
        rows = self.rows(corpus.words) if rows is None else rows
        return np.bincount(rows + 1, corpus.counts, len(self.table) + 1)[1:].astype(np.float32)
