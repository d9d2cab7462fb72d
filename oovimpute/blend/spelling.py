"""Spelling evidence: an index of the whole table, and each word's likeliest donors in it."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from oovimpute.arrays import offsets
from oovimpute.codes import Packed
from oovimpute.kernels.donors import TRAITS, Index, Matches, find_donors, workspace
from oovimpute.kernels.keys import DIGIT_0, DIGIT_9, LONGEST, NGRAMS, VARIANTS, build_index, ngram_masses
from oovimpute.kernels.likeness import FEATURES
from oovimpute.runtime import parallel_map

DONORS = 40
LONGEST_NORMALISED = 512  # Unicode normalisation takes quadratic time on a run of combining marks.

# Latin, Greek and Cyrillic accents, Hebrew and Arabic vowel points, and invisible characters. The marks of other
# scripts are letters in all but name.
_ACCENTS = re.compile("[\u0300-\u036f\u05b0-\u05bd\u064b-\u0652\u00ad\u200b-\u200f\u2060\ufe0e\ufe0f\ufeff]")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_BREAKS = re.compile(r"[\s_/‐-―-]+")


def strip_accents(word: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", word)).replace("’", "'")


def _fold(word: str) -> str:
    word = _BREAKS.sub("-", _CAMEL_HUMP.sub("-", strip_accents(word[:LONGEST_NORMALISED])).casefold())
    return word.strip("-") or word


def fold(words: Sequence[str]) -> Packed:
    """Return the spellings that are compared: no case or accents, a dash at each break, no letter more than thrice.

    >>> fold(["getElementById", "Crème brûlée", "nooooo"]).strings()
    ['get-element-by-id', 'creme-brulee', 'nooo']
    """
    codes, bounds = Packed.of([w if w.isascii() and w.isalnum() and w.islower() else _fold(w) for w in words])
    owners = np.repeat(np.arange(len(words), dtype=np.int32), np.diff(bounds))
    repeats = (codes[1:] == codes[:-1]) & (owners[1:] == owners[:-1]) & ((codes < DIGIT_0) | (codes > DIGIT_9))[1:]
    keep = np.ones(len(codes), bool)
    keep[3:] = ~(repeats[2:] & repeats[1:-1] & repeats[:-2])
    codes, owners = codes[keep], owners[keep]
    keep = np.ones(len(codes), bool)
    keep[LONGEST:] = owners[LONGEST:] != owners[:-LONGEST]
    return Packed(codes[keep], offsets(np.bincount(owners[keep], minlength=len(words))))


class SpellingIndex:
    def __init__(self, words: Sequence[str], usable: np.ndarray) -> None:
        """Index the `usable` words. The others are spelled as nothing, which has no keys."""
        self.table = fold([word if use else "" for word, use in zip(words, usable.tolist(), strict=True)])
        buckets = 2 ** max(16, len(self.table.codes).bit_length())
        ngrams, variants = parallel_map(lambda kind: build_index(*self.table, kind, buckets), (NGRAMS, VARIANTS))
        self._index = Index((self.table.codes, self.table.bounds), ngrams, variants, ngram_masses(*ngrams, len(words)))

    def match(self, words: Packed, hidden: np.ndarray) -> Matches:
        """Find donors for folded `words`, each as if the table lacked its `hidden` row (-1 for none)."""
        shape = (len(hidden), DONORS)
        found = Matches(
            np.full(shape, -1),
            np.zeros((*shape, FEATURES), np.float32),
            np.zeros(shape, np.int64),
            np.zeros((len(hidden), TRAITS), np.float32),
        )
        find_donors(self._index, tuple(words), hidden, workspace(len(self._index.masses)), found)
        return found
