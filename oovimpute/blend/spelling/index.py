"""Spelling evidence: an index of the whole table, and each word's likeliest donors in it."""

from collections.abc import Sequence
from threading import local

import numpy as np

from oovimpute.blend.spelling.arrays import Index, Matches, Trait, Workspace, workspace
from oovimpute.blend.spelling.donor_kernels import find_donors
from oovimpute.blend.spelling.folding import fold
from oovimpute.blend.spelling.key_kernels import LONGEST, NGRAMS, TAG_BITS, TRIGRAMS, VARIANTS, file_words, ngram_masses
from oovimpute.blend.spelling.likeness_kernels import Pair
from oovimpute.blend.spelling.near_kernels import GROUPS, LANES, LONGEST_NEAR, find_near, groups_of, letter_bags
from oovimpute.core.arrays import check_array, check_range, offsets, read_only
from oovimpute.core.codes import Packed
from oovimpute.core.runtime import together

DONORS = 40
COMMON = 120_000  # The words among which a misspelling two or three edits away is looked for.
MOST_INDEXED = 2 ** (31 - TAG_BITS)
_of_thread = local()


class SpellingIndex:
    """It numbers the table's words by falling frequency, so each key lists its likeliest words first."""

    def __init__(self, arrays: Index, rows: np.ndarray, table_size: int) -> None:
        self.arrays = Index(*map(read_only, arrays))
        self.folded, self._near = Packed(*self.arrays[:2]), self.arrays[-3:]
        # From places in the index to table rows, and back. Each answers -1 with -1.
        self.rows, self.places = np.append(rows, -1).astype(np.int64), np.full(table_size + 1, -1)
        self.places[rows] = np.arange(len(rows))

    def __reduce__(self) -> tuple[object, ...]:
        return SpellingIndex, (self.arrays, self.rows[:-1], len(self.places) - 1)

    @classmethod
    def of(cls, words: Sequence[str], rows: np.ndarray) -> SpellingIndex:
        """Index the words of `rows`, which come most frequent first."""
        rows = rows[:MOST_INDEXED]
        folded = fold([words[row] for row in rows.tolist()])
        buckets = 2 ** max(16, len(folded.codes).bit_length() - 2)

        def index_ngrams() -> tuple[np.ndarray, ...]:
            (starts, entries), trigrams = _invert(folded, NGRAMS, buckets), _invert(folded, TRIGRAMS, buckets // 4)[0]
            return starts, entries, trigrams, ngram_masses(*folded, starts, trigrams)

        (starts, entries, trigrams, masses), variants = together(
            index_ngrams, lambda: _invert(folded, VARIANTS, buckets // 2)
        )
        groups = groups_of(*folded, COMMON)
        by_size = np.argsort(groups.astype(np.int16), kind="stable").astype(np.int32)
        near = by_size, letter_bags(*folded, by_size), _group_starts(groups)
        return cls(Index(*folded, starts, entries, trigrams, variants[0], variants[1], masses, *near), rows, len(words))

    @classmethod
    def checked(cls, arrays: Index, rows: np.ndarray, table_size: int) -> SpellingIndex:
        """Return a stored index, if the kernels can't be led outside its arrays."""
        count, common = len(check_range(rows, table_size)), len(arrays.by_size)
        sizes = np.diff(check_array(arrays.bounds, np.int64, count + 1), prepend=0)
        check_array(arrays.codes, np.uint16, arrays.bounds[-1]), check_range(sizes, LONGEST + 1)
        check_array(arrays.masses, np.float32, count), check_array(arrays.bags, np.int64, 2, common + LANES)
        by_size = check_range(check_array(arrays.by_size, np.int32, common), count)
        groups = groups_of(arrays.codes, arrays.bounds, common)
        if (np.diff(groups[by_size]) < 0).any() or not np.array_equal(
            arrays.group_starts, _group_starts(groups[by_size])
        ):
            raise ValueError("its spelling index is out of order")
        for starts, entries in (arrays[2:4], arrays[5:7]):
            check_range(check_array(entries, np.int32, len(entries)), count << TAG_BITS)
            check_range(check_array(starts, np.int32, max(len(starts), 2)), len(entries) + 1)
        check_array(arrays.trigram_starts, np.int32, max(len(arrays.trigram_starts), 2))
        return cls(arrays, rows, table_size)

    def spelling(self, row: int) -> str:
        return self.folded.part(slice(place := self.places[row], place + 1)).strings()[0]

    def near(self, words: Packed, hidden: np.ndarray) -> np.ndarray:
        """Return the table rows of the commonest words within a few edits of each."""
        return self.rows[self._find_near(words, self.places[hidden])]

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
        disguised = read_only(np.zeros(len(self.rows), np.float32) if disguised is None else disguised)
        near = self._find_near(words, hidden)
        find_donors(self.arrays, disguised, tuple(words), hidden, near, self._workspace(), found)
        return found._replace(donors=self.rows[found.donors])

    def _find_near(self, words: Packed, hidden: np.ndarray) -> np.ndarray:
        return find_near(tuple(self.folded), self._near, tuple(words), hidden, self._workspace().masks)

    def _workspace(self) -> Workspace:
        """Each thread keeps one, as filling a new one's pages takes longer than a few words do."""
        if not hasattr(_of_thread, "workspace") or len(_of_thread.workspace.overlaps) < len(self.rows):
            _of_thread.workspace = workspace(len(self.rows))
        return _of_thread.workspace


def _group_starts(groups: np.ndarray) -> np.ndarray:
    return offsets(np.bincount(groups, minlength=(LONGEST_NEAR + 2) * GROUPS))


def _invert(words: Packed, kind: int, buckets: int) -> tuple[np.ndarray, np.ndarray]:
    starts, entries = np.zeros(buckets + 2, np.int32), np.empty(0, np.int32)
    file_words(*words, kind, starts[2:], entries)
    np.cumsum(starts, out=starts)
    if kind == TRIGRAMS:
        return starts[1:], entries
    file_words(*words, kind, starts[1:-1], entries := np.empty(starts[-1], np.int32))
    return starts[:-1], entries
