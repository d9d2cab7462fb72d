"""What the blend knows of a table. A corpus matters here only if the rows aren't in order of frequency."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
from xxhash import xxh3_64_intdigest

from oovimpute.blend.spelling.folding import capitals_of
from oovimpute.blend.spelling.index import SpellingIndex
from oovimpute.core.arrays import first_bad_row, lengths, not_finite
from oovimpute.core.errors import OovImputeError
from oovimpute.core.forks import lazy
from oovimpute.corpus.shards import Sharded
from oovimpute.vectors.conventions import Conventions, bare_words
from oovimpute.vectors.frequencies import FEWEST_TO_JUDGE, frequency_ranks
from oovimpute.vectors.guesses import neutral_vector
from oovimpute.vectors.table import Vectors


@dataclass(eq=False)
class Lexicon:
    """The fields are all that imputing needs. The rest is for fitting, and is worked out when that asks for it."""

    table: Vectors
    conventions: Conventions
    lengths: np.ndarray  # Of the rows.
    ranks: np.ndarray  # Of the words' frequencies.
    capitals: np.ndarray | None  # From `capitals_of`, if the table has any.
    usual_length: float
    neutral: np.ndarray
    are_ranks_estimated: bool = False
    reusable: dict[object, object] = field(default_factory=dict)  # What was fitted on the table alone.

    @classmethod
    def of(cls, table: Vectors, corpus: Sharded | None = None, ranks: np.ndarray | None = None) -> Lexicon:
        """A second job on a table gets the same object, unless a sample shows that the rows were changed."""
        key = xxh3_64_intdigest(table.array[:: len(table) // 500 + 1].tobytes())
        if ranks is None and key in table._reusable:
            return table._reusable[key]
        sizes, words = lengths(table.array), bare_words(table.words)
        if (bad := first_bad_row(sizes[:, None])) is not None:  # A mapped file's rows are first seen here.
            raise not_finite("the pretrained table", bad)
        if not sizes.any():
            raise OovImputeError("the pretrained table has no vectors that aren't zero")
        conventions = Conventions.of(table._index, table.words)
        capitals = capitals_of(words) if conventions.is_cased else None
        # Without any fastText n-grams, which would make it gigabytes larger to send or to pickle.
        plain, usual = Vectors._checked(table._index, table.array), float(np.median(sizes[sizes > 0]))
        lexicon = cls(plain, conventions, sizes, np.empty(0), capitals, usual, neutral_vector(table.array))
        if ranks is not None:
            lexicon.ranks = ranks
            return lexicon
        count = partial(lexicon.counts_in, corpus)
        lexicon.ranks, lexicon.are_ranks_estimated = frequency_ranks(words, table.array, count)
        if len(table) >= FEWEST_TO_JUDGE and not lexicon.are_ranks_estimated:
            table._reusable = {key: lexicon}
        return lexicon

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"reusable": {}}

    @property
    def notes(self) -> list[str]:
        return [*self.conventions.names, *["rows not in order of frequency"] * self.are_ranks_estimated]

    @lazy
    def words(self) -> list[str]:
        return bare_words(self.table.words)

    @lazy
    def donors(self) -> np.ndarray:
        """The rows that aren't zero, most frequent first."""
        order = np.argsort(self.ranks)
        return order[self.lengths[order] > 0]

    @lazy
    def marked_rows(self) -> np.ndarray:
        return np.flatnonzero(~np.fromiter(map(str.isalpha, self.words), bool) & (self.lengths > 0))

    @lazy
    def spellings(self) -> SpellingIndex:
        return SpellingIndex.of(self.words, self.donors)

    def row(self, word: str) -> int:
        """Return the row that a word has under the table's conventions, or -1. Zero rows don't count."""
        row = self.conventions.row(word)
        return row if row >= 0 and self.lengths[row] > 0 else -1

    def rows(self, words: list[str]) -> np.ndarray:
        rows = self.table.rows(words)
        others = (rows < 0).nonzero()[0]
        rows[others] = [self.conventions.row(words[at]) for at in others.tolist()]
        return np.where(self.lengths[rows] > 0, rows, -1)

    def counts_in(self, corpus: Sharded | None, rows: np.ndarray | None = None) -> np.ndarray:
        """Return how often the corpus has each row."""
        if corpus is None:
            return np.zeros(len(self.table), np.float32)
        rows = self.rows(corpus.words) if rows is None else rows
        return np.bincount(rows + 1, corpus.counts, len(self.table) + 1)[1:].astype(np.float32)
