"""Spelling evidence: an index of the whole table, and each word's likeliest donors in it."""

from collections.abc import Sequence

import numpy as np

from oovimpute.blend.spelling.donor_kernels import Index, Matches, Trait, find_donors, workspace
from oovimpute.blend.spelling.folding import fold
from oovimpute.blend.spelling.key_kernels import NGRAMS, VARIANTS, build_index, ngram_masses
from oovimpute.blend.spelling.likeness_kernels import Pair
from oovimpute.core.codes import Packed
from oovimpute.core.runtime import parallel_map

DONORS = 40


class SpellingIndex:
    """It numbers the table's words by falling frequency, so each key lists its likeliest words first."""

    def __init__(self, words: Sequence[str], rows: np.ndarray) -> None:
        """Index the words of `rows`, which come most frequent first."""
        self._rows, self.places = np.append(rows, -1), np.full(len(words) + 1, -1)  # Each answers -1 with -1.
        self.places[rows] = np.arange(len(rows))
        self.folded = fold([words[row] for row in rows.tolist()])
        buckets = 2 ** max(16, len(self.folded.codes).bit_length())
        ngrams, variants = parallel_map(lambda kind: build_index(*self.folded, kind, buckets), (NGRAMS, VARIANTS))
        self._index = Index((self.folded.codes, self.folded.bounds), ngrams, variants, ngram_masses(*ngrams, len(rows)))

    def match(self, words: Packed, hidden: np.ndarray | None = None) -> Matches:
        """Find donors for folded `words`, each as if the table lacked its `hidden` row (-1 for none)."""
        shape = (len(words.bounds) - 1, DONORS)
        found = Matches(
            np.full(shape, -1),
            np.zeros((*shape, len(Pair)), np.float32),
            np.zeros(shape, np.int64),
            np.zeros((shape[0], len(Trait)), np.float32),
        )
        hidden = np.full(shape[0], -1) if hidden is None else self.places[hidden]
        find_donors(self._index, tuple(words), hidden, workspace(len(self._index.masses)), found)
        return found._replace(donors=self._rows[found.donors])
