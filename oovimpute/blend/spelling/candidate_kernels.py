"""Offer the table words that may be a word's donors.

Candidates come from five sources: common words a few edits away, shared n-grams, near-equal spellings, star masks and
the word's own substrings. Each reads a bounded number of index entries, so a look-up takes about as long in any table.
The index numbers its words by falling frequency, so a `row` here is also a rank.
"""

import numpy as np

from oovimpute.blend.spelling.arrays import POSTINGS, ROOM, Index, Trait, Workspace
from oovimpute.blend.spelling.key_kernels import (
    DASH,
    FIRST_IDEOGRAPH,
    FIRST_SLIP,
    NO_KEY,
    SHAPE,
    SKELETON,
    STAR,
    TAG_BITS,
    bucket_of,
    ngram_key,
    ngram_weight,
    tag_of,
    variant_keys,
)
from oovimpute.blend.spelling.likeness_kernels import (
    FEATURES,
    Pair,
    is_break,
)
from oovimpute.blend.spelling.near_kernels import GROUPS, LONGEST_NEAR
from oovimpute.blend.spelling.selection_kernels import LANES, keep_best, put_key, select_best
from oovimpute.core.jit import helper, subroutine
from oovimpute.core.simd import equal_bits, load, lowest_bit, prefetch, splat, store
from oovimpute.core.string_kernels import hash_step, mix, same_spans

BY_NGRAMS, BY_SKELETON, BY_SHAPE, BY_SLIPS, BY_MASK = 44, 16, 12, 56, 16  # Candidates from each source.
_LONGEST_PIECE, _LONGEST_BUCKET = 24, 1024


@subroutine
def offer(found: np.ndarray, pairs: np.ndarray, row: int, hidden: int) -> int:
    """Make a row a candidate, and return its place. What is turned away gets a spare place."""
    count = np.int64(found[-1])
    for at in range(0, count, LANES):
        bits = equal_bits(load(found, at, LANES), splat(np.int32(row), LANES))
        if bits and at + lowest_bit(bits) < count:
            return at + lowest_bit(bits)
    found[count], found[-1] = row, count + (row != hidden and row >= 0 and count + 1 < ROOM)
    store(pairs, count * FEATURES, splat(np.float32(0), FEATURES))
    return count  # type: ignore[return-value]


@subroutine
def _prefetch_buckets(starts: np.ndarray, entries: np.ndarray, keys: np.ndarray, count: int) -> None:
    for at in range(count):
        prefetch(entries, bucket_of(starts, keys[at])[0])


@helper
def _find_row(index: Index, word: np.ndarray, start: int, end: int, key: int, hidden: int) -> int:
    first, last = bucket_of(index.variant_starts, key)
    for at in range(first, min(last, first + _LONGEST_BUCKET)):
        row = index.variant_entries[at] >> TAG_BITS
        is_tagged = index.variant_entries[at] - (row << TAG_BITS) == tag_of(key) and row != hidden
        if is_tagged and same_spans(word, start, end, index.codes, index.bounds[row], index.bounds[row + 1]):
            return row
    return -1


@subroutine
def offer_parts(index: Index, word: np.ndarray, hidden: int, work: Workspace) -> float:
    """Offer the word's substrings, mark its cheapest split and return its cost. A piece costs the log of its rank."""
    costs, steps, found, pairs, keys = work.costs, work.steps, work.found, work.pairs, work.keys
    for end in range(len(word) + 1):
        costs[end] = 1e9 * end
    for start in range(len(word)):
        cost = costs[start] + (0 if word[start] == DASH else 12)
        if cost < costs[start + 1]:
            costs[start + 1], steps[start + 1, 0], steps[start + 1, 1] = cost, start, -1
        value, count = 0, min(len(word) - start, _LONGEST_PIECE)
        for at in range(count):
            value = hash_step(value, word[start + at])
            keys[at] = mix(value)
        _prefetch_buckets(index.variant_starts, index.variant_entries, keys, count)
        for end in range(start + 1, start + count + 1):
            apart = is_break(word, start) and is_break(word, end)
            lone_letter = end - start == 1 and not apart and word[start] < FIRST_IDEOGRAPH
            if lone_letter or word[start] == DASH or word[end - 1] == DASH:
                continue
            row = _find_row(index, word, start, end, keys[end - start - 1], hidden)
            if row < 0:
                continue
            cost = costs[start] + np.log(row + 10) + (0 if apart else 4)
            if cost < costs[end] and end - start < len(word):
                costs[end], steps[end, 0], steps[end, 1] = cost, start, row
            if end - start >= 4 and found[-1] < ROOM // 4:
                pairs[offer(found, pairs, row, hidden), Pair.INSIDE.value] = 1
    end, covered = len(word), 1.0
    while end:
        covered -= (steps[end, 1] < 0 and word[end - 1] != DASH) / len(word)
        end = steps[end, 0]
    end = len(word)
    while end:
        at, apart = offer(found, pairs, steps[end, 1], hidden), is_break(word, steps[end, 0]) and is_break(word, end)
        pairs[at, Pair.INSIDE.value], pairs[at, Pair.PART.value] = 1, apart
        pairs[at, Pair.PIECE.value], end = 1 if apart else covered, steps[end, 0]
    return costs[len(word)]


@helper
def fits_mask(word: np.ndarray, codes: np.ndarray, start: int) -> bool:
    at = 0
    while at < len(word) and (word[at] == STAR or word[at] == codes[start + at]):
        at += 1
    return at == len(word)


@subroutine
def offer_variants(index: Index, disguised: np.ndarray, word: np.ndarray, hidden: int, work: Workspace) -> None:
    keys, count = work.keys, variant_keys(word, work.keys)
    _prefetch_buckets(index.variant_starts, index.variant_entries, keys, count)
    for kind in range(SKELETON, count):
        first, last = bucket_of(index.variant_starts, keys[kind])
        wanted = BY_SLIPS // len(word) + 2 if kind >= FIRST_SLIP else BY_SHAPE if kind == SHAPE else BY_SKELETON
        while wanted and first < last and keys[kind] != NO_KEY:
            row = index.variant_entries[first] >> TAG_BITS
            if index.variant_entries[first] - (row << TAG_BITS) == tag_of(keys[kind]):
                work.pairs[offer(work.found, work.pairs, row, hidden), Pair.SAME_SHAPE.value] += kind == SHAPE
                wanted -= 1
            first += 1
    if 0 < work.masks[STAR] < (1 << len(word)) - 1 and len(word) <= LONGEST_NEAR:
        kept = np.int64(0)
        for at in range(index.group_starts[len(word) * GROUPS], index.group_starts[(len(word) + 1) * GROUPS]):
            row = np.int64(index.by_size[at])
            if fits_mask(word, index.codes, index.bounds[row]):
                kept = keep_best(work.scores[:BY_MASK], work.best, kept, disguised[row] - np.log(row + 10), row)
        for at in range(kept):
            offer(work.found, work.pairs, work.best[at], hidden)


@subroutine
def weigh_ngrams(index: Index, word: np.ndarray, hidden: int, work: Workspace, traits: np.ndarray) -> int:
    """Fill in the n-grams' weights and traits. List the filed ones, and return their number.

    The heaviest come first. The word's start weighs more there, as it finds the other forms of a stem.
    """
    words, mass, count, novel, listed = len(index.masses), 1e-6, 0, 0, np.int64(0)
    for size in (1, 3, 4):
        for end in range(len(word) + 1):
            key, work.weights[size, end] = ngram_key(word, end, size), 0
            if key == NO_KEY:
                continue
            first, last = bucket_of(index.trigram_starts if size == 3 else index.ngram_starts, key)
            holders = max(last - first - (hidden >= 0), 0)
            work.weights[size, end] = ngram_weight(holders, words)
            mass, count, novel = mass + work.weights[size, end], count + 1, novel + (holders < 2)
            if size == 4:  # A 5-gram weighs as its rarer half does.
                work.weights[5, end] = max(work.weights[4, end], work.weights[4, end - 1]) * (end > 2)
                mass += work.weights[5, end]
            if size != 3:
                commonest = index.ngram_entries[first] >> TAG_BITS if holders else 2 * words
                commonest = index.ngram_entries[first + 1] >> TAG_BITS if commonest == hidden else commonest
                rarity = np.log(10 + commonest) / 4 - 2
                traits[Trait.NGRAM_RARITY.value] += rarity / len(word)
                traits[Trait.RAREST_NGRAM.value] = max(traits[Trait.RAREST_NGRAM.value], rarity)
                listed = keep_best(
                    work.scores[:], work.best, listed, work.weights[size, end] * (1.0 + 0.5 * (end == 2)), key
                )
    work.weights[0, 0], traits[Trait.NOVELTY.value] = mass, novel / count
    traits[Trait.ODDNESS.value] = np.sqrt(mass / count / ngram_weight(0, words))
    return int(listed)


@subroutine
def offer_by_ngrams(index: Index, listed: int, hidden: int, work: Workspace) -> None:
    """Offer the words that share most of the rarer n-grams."""
    overlaps, met, budget = work.overlaps, np.int64(0), POSTINGS
    _prefetch_buckets(index.ngram_starts, index.ngram_entries, work.best, listed)
    for at in range(listed):
        (first, last), weight = bucket_of(index.ngram_starts, work.best[at]), np.float32(work.scores[at])
        last = min(last, first + budget // min(listed - at, 3))
        budget -= last - first
        for entry in range(first, last):  # Unsigned indices skip a check.
            row = work.touched[np.uint64(met)] = np.uint32(index.ngram_entries[np.uint64(entry)] >> TAG_BITS)
            prefetch(index.masses, row)
            met += overlaps[row] == 0
            overlaps[row] += weight
    for at in range(met):
        row = work.touched[at]
        score, overlaps[row] = overlaps[row] ** 2 / index.masses[row], 0
        # Common words are the better donors.
        put_key(work.ranking, at, score * (np.float32(0.5) + np.float32(2e4) / np.float32(row + 20_000)))
    for at in range(select_best(work.ranking, met, np.int64(BY_NGRAMS), work.best)):
        offer(work.found, work.pairs, np.int64(work.touched[work.best[at]]), hidden)
