"""A table and a corpus, lined up with each other."""

import numpy as np

from oovimpute.arrays import first_bad_row, lengths, not_finite
from oovimpute.blas import serial_blas
from oovimpute.blend.context import draw_like_missing
from oovimpute.blend.occurrences import Occurrences
from oovimpute.blend.space import Space
from oovimpute.blend.variants import plain_rows
from oovimpute.corpus.shards import Sharded
from oovimpute.errors import OovImputeError
from oovimpute.vectors import Vectors

MOST_ANCHORS, COMMONEST = 30_000, 3000
FEWEST_TO_CENTRE = 1000  # Corpus words whose mean is better to centre on than the table's.


class Setting:
    @serial_blas
    def __init__(self, table: Vectors, corpus: Sharded | None, with_axes: bool = True) -> None:
        self.table, self.corpus, self.sizes = table, corpus, lengths(table.array)
        if (bad := first_bad_row(self.sizes[:, None])) is not None:  # A mapped file's rows are first seen here.
            raise not_finite("the pretrained table", bad)
        self.usable = np.flatnonzero(self.sizes)
        if not len(self.usable):
            raise OovImputeError("the pretrained table has no vectors that aren't zero")
        self.found, self.counts = None, np.zeros(len(table), np.float32)
        if corpus is not None:
            rows = plain_rows(table, corpus.words, self.sizes)
            if rows.max() < 0:
                raise OovImputeError(
                    "the corpus and the pretrained vectors share no words; check the language and the tokenizer, "
                    "or pass words=[...] without a corpus to impute by spelling alone"
                )
            self.found = Occurrences(corpus, rows, len(table))
            np.add.at(self.counts, rows[rows >= 0], corpus.counts[rows >= 0])
        shared = np.flatnonzero(self.counts)
        self.space = Space.around(table.array, shared if len(shared) >= FEWEST_TO_CENTRE else self.usable, with_axes)

    def anchors(self, random: np.random.Generator) -> np.ndarray:
        """Return corpus words to learn from, one for each table row, with those most like the missing words first."""
        if self.found is None:
            return np.empty(0, np.int64)
        order = draw_like_missing(self.found.counts, self.found.rows >= 0, random)
        order = order[self.found.owners[self.found.rows[order]] == order]
        # A table's first words are the language's commonest, which no missing word is like.
        uncommon = order[self.found.rows[order] >= min(COMMONEST, len(self.table) // 20)]
        return (uncommon if 2 * len(uncommon) > len(order) else order)[:MOST_ANCHORS]

    def spots(self, words: list[str]) -> np.ndarray:
        if self.found is None or self.corpus is None:
            return np.zeros((len(words), 2), np.int64)
        numbers = {word: number for number, word in enumerate(self.corpus.words)}
        return self.found.spots(np.array([numbers.get(word, -1) for word in words], np.int64))
