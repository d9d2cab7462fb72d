"""Spelling evidence: an index of the whole table, and each word's likeliest donors in it."""

from collections.abc import Sequence

import numpy as np

from oovimpute.blend.spelling.donor_kernels import Index, Matches, Trait, find_donors, workspace
from oovimpute.blend.spelling.folding import fold
from oovimpute.blend.spelling.key_kernels import NGRAMS, VARIANTS, build_index, ngram_masses
from oovimpute.blend.spelling.likeness_kernels import Pair
from oovimpute.blend.spelling.near_kernels import LONGEST_NEAR, find_near, letter_bags
from oovimpute.core.arrays import offsets
from oovimpute.core.codes import Packed
from oovimpute.core.runtime import parallel_map

DONORS = 40
COMMON = 120_000  # The words among which a misspelling two or three edits away is looked for.


class SpellingIndex:
    """It numbers the table's words by falling frequency, so each key lists its likeliest words first."""

    def __init__(self, words: Sequence[str], rows: np.ndarray) -> None:
        """Index the words of `rows`, which come most frequent first."""
        self._rows, self.places = np.append(rows, -1), np.full(len(words) + 1, -1)  # Each answers -1 with -1.
        self.places[rows] = np.arange(len(rows))
        self.folded = fold([words[row] for row in rows.tolist()])
        buckets = 2 ** max(16, len(self.folded.codes).bit_length())
        ngrams, variants = parallel_map(lambda kind: build_index(*self.folded, kind, buckets), (NGRAMS, VARIANTS))
        masses, table = ngram_masses(*ngrams, len(rows)), (self.folded.codes, self.folded.bounds)
        self._index = Index(table, ngrams, variants, masses, np.zeros(len(rows), np.float32))
        sizes = np.diff(self.folded.bounds)[:COMMON].clip(max=LONGEST_NEAR + 1)
        by_size = np.argsort(sizes, kind="stable")
        self._near = (
            by_size,
            letter_bags(*self.folded, by_size),
            offsets(np.bincount(sizes, minlength=LONGEST_NEAR + 2)),
        )

    def spelling(self, row: int) -> str:
        return self.folded.part(slice(place := self.places[row], place + 1)).strings()[0]

    def near(self, words: Packed, hidden: np.ndarray) -> np.ndarray:
        """Return the table rows of the commonest words within a few edits of each."""
        return self._rows[find_near(tuple(self.folded), self._near, tuple(words), self.places[hidden])]

    def match(self, words: Packed, hidden: np.ndarray | None = None, disguised: np.ndarray | None = None) -> Matches:
        """Find donors for folded `words`, each as if the table lacked its `hidden` row (-1 for none)."""
        shape = (len(words.bounds) - 1, DONORS)
        found = Matches(
            np.full(shape, -1),
            np.zeros((*shape, len(Pair)), np.float32),
            np.zeros(shape, np.int64),
            np.zeros((shape[0], len(Trait)), np.float32),
        )
        hidden = np.full(shape[0], -1) if hidden is None else self.places[hidden]
        index = self._index if disguised is None else self._index._replace(disguised=disguised)
        near = find_near(tuple(self.folded), self._near, tuple(words), hidden)
        find_donors(index, tuple(words), hidden, near, workspace(len(self._index.masses)), found)
        return found._replace(donors=self._rows[found.donors])
