"""Describe a word's candidates, and keep those whose spellings say most about it."""

import numpy as np

from oovimpute.blend.spelling.arrays import Index, Matches, Trait, Workspace
from oovimpute.blend.spelling.candidate_kernels import (
    fits_mask,
    offer,
    offer_by_ngrams,
    offer_parts,
    offer_variants,
    weigh_ngrams,
)
from oovimpute.blend.spelling.key_kernels import (
    DASH,
    FIRST_IDEOGRAPH,
    STAR,
    is_digit,
)
from oovimpute.blend.spelling.likeness_kernels import (
    FEATURES,
    PRIOR_SCALE,
    Pair,
    cheap_letters,
    compare,
    is_stretched,
    prior,
)
from oovimpute.blend.spelling.near_kernels import edit_distance, flip_letters
from oovimpute.blend.spelling.selection_kernels import put_key, select_best
from oovimpute.core.jit import helper, kernel, subroutine
from oovimpute.core.simd import load, lowest_bit, prefetch, store

NEAR_PRIOR = 0.3  # A near word is kept as if its prior were at least this.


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
    distance = edit_distance(work.masks, len(word), index.codes, start, end)
    work.edits[at] = compare(word, donor, distance, cheap, pair, work.distances)
    fits = work.masks[STAR] and len(donor) == len(word) and fits_mask(word, index.codes, start)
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
        traits[Trait.SPLIT_COST.value] = offer_parts(index, word, hidden[i], work) / len(word) / 4
        traits[Trait.LENGTH.value] = np.log(len(word)) / 2
        traits[Trait.DIGITS.value] = _count_kinds(word)[1] / len(word)
        traits[Trait.STRETCHED.value], traits[Trait.HAS_BREAK.value] = is_stretched(word), work.masks[DASH] != 0
        for at in range(near.shape[1]):
            pairs[offer(found, pairs, near[i, at], hidden[i]), Pair.NEAR.value] = 1
        offer_variants(index, disguised, word, hidden[i], work)
        offer_by_ngrams(index, weigh_ngrams(index, word, hidden[i], work, traits), hidden[i], work)
        for at in range(found[-1]):
            prefetch(index.codes, index.bounds[found[at]])
        cheap = cheap_letters(word)
        for at in range(found[-1]):
            is_related = _describe(index, disguised, word, cheap, np.int64(at), work)
            score = pairs[at, Pair.PRIOR.value]
            put_key(work.ranking, at, 1 + max(score, NEAR_PRIOR * pairs[at, Pair.NEAR.value] + 0.1 * score))
            work.ranking[at] *= is_related
        for place in range(select_best(work.ranking, np.int64(found[-1]), out.donors.shape[1], work.best)):
            at = work.best[place]
            out.donors[i, place], out.edits[i, place] = found[at], work.edits[at]
            store(out.features[i], place * FEATURES, load(pairs, at * FEATURES, FEATURES))
        flip_letters(work.masks, word)
