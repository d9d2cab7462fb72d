"""What the blend knows of a table, whatever the corpus."""

import numpy as np

from oovimpute.blend.spelling.index import SpellingIndex
from oovimpute.core.arrays import first_bad_row, lengths, not_finite
from oovimpute.core.errors import OovImputeError
from oovimpute.core.forks import lazy
from oovimpute.vectors.frequencies import frequency_ranks
from oovimpute.vectors.guesses import neutral_vector
from oovimpute.vectors.table import Vectors
from oovimpute.vectors.variants import plain_rows


class Lexicon:
    def __init__(self, table: Vectors) -> None:
        # Without any fastText n-grams, which would make it gigabytes larger to send or to pickle.
        self.table, self.lengths = Vectors._checked(table._index, table.array), lengths(table.array)
        if (bad := first_bad_row(self.lengths[:, None])) is not None:  # A mapped file's rows are first seen here.
            raise not_finite("the pretrained table", bad)
        if not self.lengths.any():
            raise OovImputeError("the pretrained table has no vectors that aren't zero")
        self.ranks = frequency_ranks(table)
        order = np.argsort(self.ranks)
        self.donors = order[self.lengths[order] > 0]  # The rows that aren't zero, most frequent first.
        self.usual_length = float(np.median(self.lengths[self.donors]))
        self.neutral = neutral_vector(table.array)

    @lazy
    def spellings(self) -> SpellingIndex:
        return SpellingIndex(self.table.words, self.donors)

    def rows(self, words: list[str]) -> np.ndarray:
        """Return the row that each word has under the table's conventions, or -1."""
        return plain_rows(self.table, words, self.lengths)
