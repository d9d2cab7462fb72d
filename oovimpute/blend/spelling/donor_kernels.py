"""Find the table words whose spellings say most about a word.

Candidates come from five sources: common words a few edits away, shared n-grams, near-equal spellings, star masks and
the word's own substrings. Each reads a bounded number of index entries, so a look-up takes about as long in any table.
The index numbers its words by falling frequency, so a `row` here is also a rank.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from oovimpute.blend.spelling.key_kernels import (
    DASH,
    FIRST_IDEOGRAPH,
    FIRST_SLIP,
    LONGEST,
    MOST_KEYS,
    NO_KEY,
    SHAPE,
    SKELETON,
    STAR,
    TAG_BITS,
    bucket_of,
    is_digit,
    ngram_key,
    ngram_weight,
    tag_of,
    variant_keys,
)
from oovimpute.blend.spelling.likeness_kernels import (
    FEATURES,
    PRIOR_SCALE,
    Pair,
    cheap_letters,
    compare,
    is_break,
    is_stretched,
    prior,
)
from oovimpute.blend.spelling.near_kernels import GROUPS, LONGEST_NEAR, edit_distance, flip_letters, keep_best
from oovimpute.core.jit import helper, kernel, subroutine
from oovimpute.core.simd import lowest_bit, prefetch
from oovimpute.core.string_kernels import hash_step, mix, same_spans

POSTINGS = 2000  # Index entries read for a word's n-grams, rarest n-gram first.
BY_NGRAMS, BY_SKELETON, BY_SHAPE, BY_SLIPS, BY_MASK = 44, 16, 12, 56, 16  # Candidates from each source.
NEAR_PRIOR = 0.3  # A near word is kept as if its prior were at least this.
_ROOM, _LONGEST_PIECE, _LONGEST_BUCKET = 256, 24, 1024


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
        masks=np.zeros(2**16, np.int64),
        weights=np.zeros((6, LONGEST + 1), np.float32),
        overlaps=np.zeros(table_size, np.float32),
        touched=np.empty(POSTINGS + 1, np.uint32),
        scores=np.empty(MOST_KEYS),
        best=np.empty(MOST_KEYS, np.int64),
        distances=np.empty((LONGEST + 3, LONGEST + 1), np.int64),
        costs=np.empty(LONGEST + 1),
        steps=np.empty((LONGEST + 1, 2), np.int64),
    )


@subroutine
def _offer(found: np.ndarray, pairs: np.ndarray, row: int, hidden: int) -> int:
    """Make a row a candidate, and return its place. What is turned away gets a spare place."""
    count = found[-1]
    for at in range(count):
        if found[at] == row:
            return at
    found[count], found[-1] = row, count + (row != hidden and row >= 0 and count + 1 < _ROOM)
    for column in range(FEATURES):
        pairs[count, column] = 0
    return count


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
def _split(index: Index, word: np.ndarray, hidden: int, work: Workspace) -> float:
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
            if end - start >= 4 and found[-1] < _ROOM // 4:
                pairs[_offer(found, pairs, row, hidden), Pair.INSIDE.value] = 1
    end, covered = len(word), 1.0
    while end:
        covered -= (steps[end, 1] < 0 and word[end - 1] != DASH) / len(word)
        end = steps[end, 0]
    end = len(word)
    while end:
        at, apart = _offer(found, pairs, steps[end, 1], hidden), is_break(word, steps[end, 0]) and is_break(word, end)
        pairs[at, Pair.INSIDE.value], pairs[at, Pair.PART.value] = 1, apart
        pairs[at, Pair.PIECE.value], end = 1 if apart else covered, steps[end, 0]
    return costs[len(word)]


@helper
def _fits_mask(word: np.ndarray, codes: np.ndarray, start: int) -> bool:
    at = 0
    while at < len(word) and (word[at] == STAR or word[at] == codes[start + at]):
        at += 1
    return at == len(word)


@subroutine
def _offer_variants(index: Index, disguised: np.ndarray, word: np.ndarray, hidden: int, work: Workspace) -> None:
    keys, count = work.keys, variant_keys(word, work.keys)
    _prefetch_buckets(index.variant_starts, index.variant_entries, keys, count)
    for kind in range(SKELETON, count):
        first, last = bucket_of(index.variant_starts, keys[kind])
        wanted = BY_SLIPS // len(word) + 2 if kind >= FIRST_SLIP else BY_SHAPE if kind == SHAPE else BY_SKELETON
        while wanted and first < last and keys[kind] != NO_KEY:
            row = index.variant_entries[first] >> TAG_BITS
            if index.variant_entries[first] - (row << TAG_BITS) == tag_of(keys[kind]):
                work.pairs[_offer(work.found, work.pairs, row, hidden), Pair.SAME_SHAPE.value] += kind == SHAPE
                wanted -= 1
            first += 1
    if 0 < work.masks[STAR] < (1 << len(word)) - 1 and len(word) <= LONGEST_NEAR:
        kept = np.int64(0)
        for at in range(index.group_starts[len(word) * GROUPS], index.group_starts[(len(word) + 1) * GROUPS]):
            row = np.int64(index.by_size[at])
            if _fits_mask(word, index.codes, index.bounds[row]):
                kept = keep_best(work.scores[:BY_MASK], work.best, kept, disguised[row] - np.log(row + 10), row)
        for at in range(kept):
            _offer(work.found, work.pairs, work.best[at], hidden)


@subroutine
def _weigh_ngrams(index: Index, word: np.ndarray, hidden: int, work: Workspace, traits: np.ndarray) -> int:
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
def _offer_by_ngrams(index: Index, listed: int, hidden: int, work: Workspace) -> None:
    """Offer the words that share most of the rarer n-grams."""
    overlaps, met, budget = work.overlaps, 0, POSTINGS
    for at in range(listed):
        (first, last), weight = bucket_of(index.ngram_starts, work.best[at]), np.float32(work.scores[at])
        last = min(last, first + budget // min(listed - at, 3))
        budget -= last - first
        for entry in range(first, last):  # Unsigned indices skip a check.
            row = work.touched[np.uint64(met)] = np.uint32(index.ngram_entries[np.uint64(entry)] >> TAG_BITS)
            met += overlaps[row] == 0
            overlaps[row] += weight
    kept, least = np.int64(0), 0.0
    for at in range(met):
        row = work.touched[at]
        score, overlaps[row] = overlaps[row] ** 2 / index.masses[row], 0
        score *= np.float32(0.5) + np.float32(2e4) / np.float32(row + 20_000)  # Common words are the better donors.
        if score > least:
            kept = keep_best(work.scores[:BY_NGRAMS], work.best, kept, np.float64(score), np.int64(row))
            least = work.scores[kept - 1] if kept == BY_NGRAMS else 0.0
    for at in range(kept):
        _offer(work.found, work.pairs, work.best[at], hidden)


@helper
def _shared_weight(size: int, donor: np.ndarray, masks: np.ndarray, weights: np.ndarray) -> float:
    """Sum the weights of the word's n-grams that the donor has. Bit `i + 1` marks a run that ends at word[i]."""
    ones, twos, threes, fours, any_ones, any_threes, any_fours, any_fives = 1, 0, 0, 0, 0, 0, 0, 0
    for at in range(len(donor) + 1):
        same = masks[donor[at]] << 1 if at < len(donor) else 2 << size
        any_fives |= same & fours << 1
        ones, twos, threes, fours = same, same & ones << 1, same & twos << 1, same & threes << 1
        any_ones |= same if at < len(donor) and donor[at] >= FIRST_IDEOGRAPH else 0
        any_threes, any_fours = any_threes | threes, any_fours | fours
    shared = 0.0
    for length, bits in ((1, any_ones), (3, any_threes), (4, any_fours), (5, any_fives)):
        while bits:
            shared, bits = shared + weights[length, lowest_bit(bits) - 1], bits & (bits - 1)
    return shared


@helper
def _count_kinds(word: np.ndarray) -> tuple[int, int]:
    """Return the number of letters, and of digits."""
    letters = digits = 0
    for code in word:
        letters, digits = letters + (ord("a") <= code <= ord("z") or 0xBF < code < 0x2000), digits + is_digit(code)
    return letters, digits


@subroutine
def _describe(index: Index, disguised: np.ndarray, word: np.ndarray, cheap: int, at: int, work: Workspace) -> bool:
    """Fill in a candidate's features, and return whether it has anything in common with the word."""
    row, pair = work.found[at], work.pairs[at]
    start, end = index.bounds[row], index.bounds[row + 1]
    donor = index.codes[start:end]
    shared = _shared_weight(len(word), donor, work.masks, work.weights)
    pair[Pair.WORD_COVERED.value] = min(shared / work.weights[0, 0], 1.0)
    pair[Pair.DONOR_COVERED.value] = min(shared / index.masses[row], 1.0)
    pair[Pair.COSINE.value] = np.sqrt(pair[Pair.WORD_COVERED.value] * pair[Pair.DONOR_COVERED.value])
    pair[Pair.RARITY.value] = np.log(np.float32(row + 10)) / 12
    distance = edit_distance(work.masks, len(word), index.codes, start, end) - cheap
    work.edits[at] = compare(word, donor, distance, pair, work.distances)
    fits = work.masks[STAR] and len(donor) == len(word) and _fits_mask(word, index.codes, start)
    pair[Pair.FITS_MASK.value] = fits and pair[Pair.EQUAL.value] == 0
    bonus = 1 + 0.2 * disguised[row] if pair[Pair.FITS_MASK.value] else 0
    pair[Pair.PRIOR.value] = (prior(pair) + bonus) / PRIOR_SCALE
    if cheap and _count_kinds(word)[0] == 0 and _count_kinds(donor)[0] > 0 == _count_kinds(donor)[1]:
        return shared > 0  # 5 looks like an s, but never stands for one alone.
    return (
        shared + pair[Pair.INSIDE.value] + pair[Pair.SAME_SHAPE.value] > 0
        or pair[Pair.CLOSENESS.value] > 0.6 - 0.15 * pair[Pair.NEAR.value]
    )


@kernel
def find_donors(
    index: Index,
    disguised: np.ndarray,
    words: tuple,
    hidden: np.ndarray,
    near: np.ndarray,
    work: Workspace,
    out: Matches,
) -> None:
    """Fill `out` for each word, searching as if the table lacked that word's `hidden` row.

    `disguised` is from `learn_disguised`, and `near` from `find_near`.
    """
    found, pairs = work.found, work.pairs
    for i in range(len(hidden)):
        word, traits, found[-1] = words[0][words[1][i] : words[1][i + 1]], out.traits[i], 0
        if len(word) == 0:
            continue
        flip_letters(work.masks, word)
        traits[Trait.SPLIT_COST.value] = _split(index, word, hidden[i], work) / len(word) / 4
        traits[Trait.LENGTH.value] = np.log(len(word)) / 2
        traits[Trait.DIGITS.value] = _count_kinds(word)[1] / len(word)
        traits[Trait.STRETCHED.value], traits[Trait.HAS_BREAK.value] = is_stretched(word), work.masks[DASH] != 0
        for at in range(near.shape[1]):
            pairs[_offer(found, pairs, near[i, at], hidden[i]), Pair.NEAR.value] = 1
        _offer_variants(index, disguised, word, hidden[i], work)
        _offer_by_ngrams(index, _weigh_ngrams(index, word, hidden[i], work, traits), hidden[i], work)
        for at in range(found[-1]):
            prefetch(index.codes, index.bounds[found[at]])
        kept, cheap = np.int64(0), cheap_letters(word)
        for at in range(found[-1]):
            if _describe(index, disguised, word, cheap, at, work):
                score = pairs[at, Pair.PRIOR.value]
                score = max(score, NEAR_PRIOR * pairs[at, Pair.NEAR.value] + 0.1 * score)
                kept = keep_best(work.scores[: out.donors.shape[1]], work.best, kept, score, at)
        for place in range(kept):
            at = work.best[place]
            out.donors[i, place], out.edits[i, place] = found[at], work.edits[at]
            for column in range(FEATURES):
                out.features[i, place, column] = pairs[at, column]
        flip_letters(work.masks, word)
