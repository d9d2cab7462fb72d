"""The arrays that the spelling kernels read, work in and fill."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from oovimpute.blend.spelling.key_kernels import LONGEST, MOST_KEYS
from oovimpute.blend.spelling.likeness_kernels import FEATURES
from oovimpute.blend.spelling.selection_kernels import LANES

POSTINGS = 2000  # Index entries read for a word's n-grams, rarest n-gram first.
ROOM = 256  # For a word's candidates.


class Trait(IntEnum):
    """The features of a word's spelling alone."""

    NOVELTY = 0  # The share of its n-grams that no two table words have.
    ODDNESS = 1  # How rare its n-grams are.
    LENGTH = 2  # The log of its length.
    SPLIT_COST = 3  # Of its likeliest split into table words, for each letter.
    DIGITS = 4  # Their share.
    HAS_BREAK = 5  # It has a dash, a space or a hump.
    STRETCHED = 6  # It has a letter three times running.
    NGRAM_RARITY = 7  # Over its n-grams, the mean log rank of the commonest word that has each,
    RAREST_NGRAM = 8  # and the highest.


class Index(NamedTuple):
    """Bucket `b` of an inverted index holds entries[starts[b] : starts[b + 1]], by falling frequency."""

    codes: np.ndarray  # The folded spellings,
    bounds: np.ndarray  # and where each starts.
    ngram_starts: np.ndarray
    ngram_entries: np.ndarray
    trigram_starts: np.ndarray
    variant_starts: np.ndarray
    variant_entries: np.ndarray
    masses: np.ndarray  # From `ngram_masses`.
    by_size: np.ndarray  # The common words, by length and group,
    bags: np.ndarray  # their bags of letters and of pairs,
    group_starts: np.ndarray  # and where each group starts.


class Matches(NamedTuple):
    """Each word's donors, best first by their spelling."""

    donors: np.ndarray  # Table rows, or -1.
    features: np.ndarray  # For each donor, a `Pair`.
    edits: np.ndarray  # For each donor, a key of the edit that leads to the word, such as adding a final "s".
    traits: np.ndarray  # A `Trait` of the word alone.


class Workspace(NamedTuple):
    found: np.ndarray  # Candidates' rows, with their number last,
    pairs: np.ndarray  # their features,
    edits: np.ndarray  # and their edit keys.
    keys: np.ndarray
    masks: np.ndarray  # From `flip_letters`. Zero between words.
    weights: np.ndarray  # Of the word's n-grams, by their size and their end. The first is the sum.
    overlaps: np.ndarray  # By table row. Zero between words.
    touched: np.ndarray
    ranking: np.ndarray  # For `select_best`.
    scores: np.ndarray  # A sorted list,
    best: np.ndarray  # and its items.
    distances: np.ndarray
    costs: np.ndarray  # Of the cheapest split of each prefix,
    steps: np.ndarray  # and its last piece's start and row.


def workspace(table_size: int) -> Workspace:
    return Workspace(
        found=np.zeros(ROOM + LANES, np.int32),
        pairs=np.empty((ROOM, FEATURES), np.float32),
        edits=np.empty(ROOM, np.int64),
        keys=np.empty(MOST_KEYS, np.int64),
        masks=np.zeros(2**16, np.int64),
        weights=np.zeros((6, LONGEST + 1), np.float32),
        overlaps=np.zeros(table_size, np.float32),
        touched=np.empty(POSTINGS + 1, np.uint32),
        ranking=np.empty(POSTINGS + LANES, np.int32),
        scores=np.empty(MOST_KEYS),
        best=np.empty(MOST_KEYS, np.int64),
        distances=np.empty((LONGEST + 3, LONGEST + 1), np.int64),
        costs=np.empty(LONGEST + 1),
        steps=np.empty((LONGEST + 1, 2), np.int64),
    )
