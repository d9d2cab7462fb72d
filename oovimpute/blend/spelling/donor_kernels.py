"""Find the table words whose spellings say most about a word.

Candidates come from five sources: common words nearby, shared n-grams, near-equal spellings, star masks and
the word's own substrings.
Each source reads a bounded number of index entries, so a look-up takes about as long in any table. The index
numbers its words by falling frequency, so a `row` here is also a rank.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from oovimpute.blend.spelling.key_kernels import (
    DASH,
    FIRST_IDEOGRAPH,
    FIRST_SLIP,
    LONGEST,
    MASK_FIRST,
    MASK_LAST,
    MOST_KEYS,
    SHAPE,
    SKELETON,
    STAR,
    filed_under,
    is_digit,
    ngram_keys,
    ngram_weight,
    shape_key,
    variant_keys,
)
from oovimpute.blend.spelling.likeness_kernels import (
    FEATURES,
    PRIOR_SCALE,
    Pair,
    compare,
    is_break,
    is_stretched,
    prior,
)
from oovimpute.core.jit import helper, kernel, view
from oovimpute.core.simd import prefetch
from oovimpute.core.string_kernels import hash_span, same_spans

Spellings = tuple[np.ndarray, np.ndarray]  # Code points, and each word's bounds.

POSTINGS = 5000  # Index entries read for a word's n-grams, rarest n-gram first.
BY_NGRAMS, BY_SKELETON, BY_SHAPE, BY_SLIP, BY_MASK = 56, 24, 6, 10, 16  # Candidates from each source or key.
NEAR_PRIOR = 0.3  # A near word is kept as if its prior were at least this.
_ROOM = 320
_LONGEST_PIECE = 24
_SET_SIZE = 1024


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
    table: Spellings
    ngrams: tuple[np.ndarray, np.ndarray]
    variants: tuple[np.ndarray, np.ndarray]
    masses: np.ndarray
    disguised: np.ndarray  # How much likelier than others each word is to be written with stars, as a log.


class Matches(NamedTuple):
    """Each word's donors by spelling, best first."""

    donors: np.ndarray  # Table rows, or -1.
    features: np.ndarray  # For each donor, a `Pair`.
    edits: np.ndarray  # For each donor, a key of the edit that leads to the word, such as adding a final "s".
    traits: np.ndarray  # A `Trait` of the word alone.


class Workspace(NamedTuple):
    found: np.ndarray  # Candidates' rows,
    pairs: np.ndarray  # their features,
    edits: np.ndarray  # and their edit keys.
    keys: np.ndarray
    slots: np.ndarray  # The word's n-grams, as a hash set,
    weights: np.ndarray  # and their weights, with the sum last.
    overlaps: np.ndarray  # By table row. Zero between words.
    touched: np.ndarray
    scores: np.ndarray  # A sorted list,
    best: np.ndarray  # and its items.
    distances: np.ndarray
    costs: np.ndarray  # Of the cheapest split of each prefix,
    steps: np.ndarray  # and its last piece's start and row.


def workspace(table_size: int) -> Workspace:
    return Workspace(
        found=np.empty(_ROOM + 1, np.int64),
        pairs=np.empty((_ROOM, FEATURES), np.float32),
        edits=np.empty(_ROOM, np.int64),
        keys=np.empty(MOST_KEYS, np.int64),
        slots=np.empty(_SET_SIZE, np.int64),
        weights=np.zeros(_SET_SIZE + 1),
        overlaps=np.zeros(table_size, np.float32),
        touched=np.empty(POSTINGS + 1, np.uint32),
        scores=np.empty(MOST_KEYS),
        best=np.empty(MOST_KEYS, np.int64),
        distances=np.empty((LONGEST + 3, LONGEST + 1), np.int64),
        costs=np.empty(LONGEST + 1),
        steps=np.empty((LONGEST + 1, 2), np.int64),
    )


@view
def _spelling(table: Spellings, row: int) -> np.ndarray:
    return table[0][table[1][row] : table[1][row + 1]]


@helper
def _offer(found: np.ndarray, count: int, row: int, hidden: int) -> int:
    for at in range(count):
        if found[at] == row:
            return count
    found[count] = row
    return count + (row != hidden and count < _ROOM)


@helper
def _find_row(index: Index, word: np.ndarray, start: int, end: int, hidden: int) -> int:
    codes, bounds = index.table
    for row in filed_under(index.variants, hash_span(word, start, end))[:64]:
        if row != hidden and same_spans(word, start, end, codes, bounds[row], bounds[row + 1]):
            return row
    return -1


@helper
def _split(index: Index, word: np.ndarray, hidden: int, work: Workspace) -> tuple[int, float]:
    """Offer the word's substrings, and mark its cheapest split, where a piece costs the log of its rank.

    Returns the number of candidates and the split's cost.
    """
    costs, steps, found, pairs = work.costs, work.steps, work.found, work.pairs
    costs[0], count = 0.0, 0
    for end in range(1, len(word) + 1):
        costs[end], steps[end, 0], steps[end, 1] = costs[end - 1] + (0 if word[end - 1] == DASH else 12), end - 1, -1
        for start in range(max(0, end - _LONGEST_PIECE), end):
            apart = is_break(word, start) and is_break(word, end)
            lone_letter = end - start == 1 and not apart and word[start] < FIRST_IDEOGRAPH
            if lone_letter or word[start] == DASH or word[end - 1] == DASH:
                continue
            row = _find_row(index, word, start, end, hidden)
            if row < 0:
                continue
            cost = costs[start] + np.log(row + 10) + (0 if apart else 4)
            if cost < costs[end] and end - start < len(word):
                costs[end], steps[end, 0], steps[end, 1] = cost, start, row
            if end - start >= 4 and count < _ROOM // 4:
                count = _offer(found, count, row, hidden)
    pairs[:count, Pair.INSIDE.value] = 1
    end, covered = len(word), 1.0
    while end:
        covered -= (steps[end, 1] < 0 and word[end - 1] != DASH) / len(word)
        end = steps[end, 0]
    end = len(word)
    while end:
        start, row = steps[end, 0], steps[end, 1]
        if row >= 0:
            count, apart = _offer(found, count, row, hidden), is_break(word, start) and is_break(word, end)
            for at in range(count):
                if found[at] == row:
                    pairs[at, Pair.INSIDE.value], pairs[at, Pair.PART.value] = 1, apart
                    pairs[at, Pair.PIECE.value] = 1 if apart else covered
        end = start
    return count, costs[len(word)]


@helper
def _fits_mask(word: np.ndarray, other: np.ndarray) -> bool:
    at = 0
    while at < min(len(word), len(other)) and (word[at] == STAR or word[at] == other[at]):
        at += 1
    return at == len(word) == len(other)


@helper
def _offer_variants(index: Index, word: np.ndarray, hidden: int, count: int, work: Workspace) -> int:
    found, keys, stars = work.found, work.keys, 0
    for code in word:
        stars += code == STAR
    for kind in range(SKELETON, variant_keys(word, keys)):
        rows = filed_under(index.variants, keys[kind])
        if kind != MASK_FIRST and kind != MASK_LAST:
            for row in rows[: BY_SLIP if kind >= FIRST_SLIP else BY_SHAPE if kind == SHAPE else BY_SKELETON]:
                count = _offer(found, count, row, hidden)
        elif 0 < stars < len(word) and (kind == MASK_LAST) == (word[0] == STAR):
            kept = 0
            for row in rows[:POSTINGS]:
                if _fits_mask(word, _spelling(index.table, row)):
                    kept = _keep_best(
                        work.scores[:BY_MASK], work.best, kept, index.disguised[row] - np.log(row + 10), row
                    )
            for row in work.best[:kept]:
                count = _offer(found, count, row, hidden)
    return count


@helper
def _slot(slots: np.ndarray, key: int) -> int:
    slot = key & (_SET_SIZE - 1)
    while slots[slot] >= 0 and slots[slot] != key:
        slot = (slot + 1) & (_SET_SIZE - 1)
    return slot


@helper
def _keep_best(scores: np.ndarray, items: np.ndarray, count: int, score: float, item: int) -> int:
    """Insert into a short list sorted by falling score, and return its new length."""
    if count == len(scores) and score <= scores[-1]:
        return count
    at = min(count, len(scores) - 1)
    while at and scores[at - 1] < score:
        scores[at], items[at] = scores[at - 1], items[at - 1]
        at -= 1
    scores[at], items[at] = score, item
    return min(count + 1, len(scores))


@helper
def _offer_by_ngrams(
    index: Index, word: np.ndarray, hidden: int, count: int, work: Workspace, traits: np.ndarray
) -> int:
    """Offer the words that share most of the word's rarer n-grams. Leaves its n-grams' weights in the workspace."""
    slots, weights, overlaps, size = work.slots, work.weights, work.overlaps, len(index.masses)
    slots[:] = -1
    mass, novel, listed = 1e-6, 0, 0
    for key in work.keys[: ngram_keys(word, work.keys)]:
        rows = filed_under(index.ngrams, key)
        holders, slot = max(len(rows) - (hidden >= 0), 0), _slot(slots, key)
        rarity = np.log(10 + (rows[int(rows[0] == hidden)] if holders else 2 * size)) / 4 - 2
        traits[Trait.NGRAM_RARITY.value] += rarity / (3 * len(word))
        traits[Trait.RAREST_NGRAM.value] = max(traits[Trait.RAREST_NGRAM.value], rarity)
        slots[slot], weights[slot] = key, ngram_weight(holders, size)
        mass, novel = mass + weights[slot], novel + (holders < 2)
        listed = _keep_best(work.scores, work.best, listed, -holders, key)
    weights[-1] = mass
    traits[Trait.NOVELTY.value], traits[Trait.ODDNESS.value] = (
        novel / listed,
        np.sqrt(mass / listed / ngram_weight(0, size)),
    )

    met, budget = 0, POSTINGS
    for key in work.best[:listed]:
        rows, weight = filed_under(index.ngrams, key)[: budget // 2], np.float32(weights[_slot(slots, key)])
        budget -= len(rows)
        for signed in rows:
            row = work.touched[np.uint64(met)] = np.uint32(signed)  # Unsigned indices skip a check.
            met += overlaps[row] == 0
            overlaps[row] += weight
    kept, least = 0, 0.0
    for row in work.touched[:met]:
        score, overlaps[row] = overlaps[row] ** 2 / index.masses[row], 0
        if score > least:
            kept = _keep_best(work.scores[:BY_NGRAMS], work.best, kept, score, row)
            least = work.scores[kept - 1] if kept == BY_NGRAMS else 0.0
    for row in work.best[:kept]:
        count = _offer(work.found, count, row, hidden)
    return count


@helper
def _count_digits(word: np.ndarray) -> int:
    count = 0
    for code in word:
        count += is_digit(code)
    return count


@helper
def _count_letters(word: np.ndarray) -> int:
    count = 0
    for code in word:
        count += code >= ord("a")
    return count


@helper
def _describe(index: Index, word: np.ndarray, at: int, work: Workspace) -> bool:
    """Fill in a candidate's features, and return whether it has anything in common with the word."""
    row, pair, shared = work.found[at], work.pairs[at], 0.0
    donor = _spelling(index.table, row)
    for key in work.keys[: ngram_keys(donor, work.keys)]:
        slot = _slot(work.slots, key)
        shared += work.weights[slot] * (work.slots[slot] == key)
    pair[Pair.WORD_COVERED.value] = min(shared / work.weights[-1], 1.0)
    pair[Pair.DONOR_COVERED.value] = min(shared / index.masses[row], 1.0)
    pair[Pair.COSINE.value] = np.sqrt(pair[Pair.WORD_COVERED.value] * pair[Pair.DONOR_COVERED.value])
    pair[Pair.RARITY.value] = np.log(row + 10) / 12
    pair[Pair.SAME_SHAPE.value] = len(donor) == len(word) and shape_key(donor) == shape_key(word)
    work.edits[at] = compare(word, donor, pair, work.distances)
    pair[Pair.FITS_MASK.value] = pair[Pair.EQUAL.value] == 0 and _fits_mask(word, donor)
    pair[Pair.PRIOR.value] = (prior(pair) + pair[Pair.FITS_MASK.value] * (1 + 0.2 * index.disguised[row])) / PRIOR_SCALE
    if (
        _count_letters(word) == 0 and _count_digits(word) > 0 and _count_letters(donor) > 0 == _count_digits(donor)
    ):  # 5 looks like an s, but never stands for one alone.
        return False
    return (
        shared + pair[Pair.INSIDE.value] + pair[Pair.SAME_SHAPE.value] > 0
        or pair[Pair.CLOSENESS.value] > 0.6 - 0.15 * pair[Pair.NEAR.value]
    )


@helper
def _match(
    index: Index, word: np.ndarray, hidden: int, near: np.ndarray, work: Workspace, out: Matches, i: int
) -> None:
    traits = out.traits[i]
    work.pairs[:] = 0
    count, split_cost = _split(index, word, hidden, work)
    for row in near:
        if row >= 0:
            count = _offer(work.found, count, row, hidden)
            for at in range(count):
                work.pairs[at, Pair.NEAR.value] += work.found[at] == row
    count = _offer_variants(index, word, hidden, count, work)
    count = _offer_by_ngrams(index, word, hidden, count, work, traits)
    traits[Trait.LENGTH.value], traits[Trait.SPLIT_COST.value] = np.log(len(word)) / 2, split_cost / len(word) / 4
    traits[Trait.STRETCHED.value] = is_stretched(word)
    for code in word:
        traits[Trait.DIGITS.value] += is_digit(code) / len(word)
        traits[Trait.HAS_BREAK.value] = 1 if code == DASH else traits[Trait.HAS_BREAK.value]
    for row in work.found[:count]:
        prefetch(index.table[0], index.table[1][row])
    kept = 0
    for at in range(count):
        if _describe(index, word, at, work):
            score = work.pairs[at, Pair.PRIOR.value]
            score = max(score, NEAR_PRIOR * work.pairs[at, Pair.NEAR.value] + 0.1 * score)
            kept = _keep_best(work.scores[: out.donors.shape[1]], work.best, kept, score, at)
    for place, at in enumerate(work.best[:kept]):
        out.donors[i, place], out.edits[i, place] = work.found[at], work.edits[at]
        for column in range(FEATURES):
            out.features[i, place, column] = work.pairs[at, column]


@kernel
def find_donors(
    index: Index, words: Spellings, hidden: np.ndarray, near: np.ndarray, work: Workspace, out: Matches
) -> None:
    """Fill `out` for each word, searching as if the table lacked that word's `hidden` row."""
    for i in range(len(hidden)):
        if len(_spelling(words, i)):
            _match(index, _spelling(words, i), hidden[i], near[i], work, out, i)
