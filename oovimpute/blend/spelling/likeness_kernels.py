"""How two spellings are alike: the features from which a donor's weight is learned."""

from enum import IntEnum

import numpy as np

from oovimpute.blend.spelling.key_kernels import DASH, STAR, is_digit, plain
from oovimpute.core.jit import helper, subroutine
from oovimpute.core.simd import load_one
from oovimpute.core.string_kernels import hash_span, mix, multiply_add


class Pair(IntEnum):
    """The features of a word and a donor. Each is 0 to about 1."""

    PRIOR = 0  # A fixed guess at the donor's log weight, over PRIOR_SCALE.
    COSINE = 1  # Of their n-grams' TF-IDF vectors.
    WORD_COVERED = 2  # The share of the word's n-gram weight that the donor has,
    DONOR_COVERED = 3  # and of the donor's that the word has.
    PREFIX = 4  # The length of their common start,
    PREFIX_OF_WORD = 5  # as a share of the word,
    PREFIX_OF_DONOR = 6  # and of the donor.
    SUFFIX = 7  # The length of their common end,
    SUFFIX_OF_WORD = 8  # as a share of the word,
    SUFFIX_OF_DONOR = 9  # and of the donor.
    STARTS_WORD = 10  # The word starts with the donor.
    ENDS_WORD = 11  # The word ends with the donor.
    EXTENDS_WORD = 12  # The donor starts or ends with the word.
    EQUAL = 13  # But for case and accents.
    DISGUISE = 14  # Equal but for look-alikes, stars, stretching and breaks.
    ONE_SLIP = 15  # One edit parts them.
    CLOSENESS = 16  # 1 less the edits for each letter.
    SWAP = 17  # Two neighbouring letters changed places.
    LONGER = 18  # By how much the donor is longer,
    SHORTER = 19  # or shorter.
    DONOR_LENGTH = 20  # In letters.
    RARITY = 21  # The log of the donor's frequency rank.
    INSIDE = 22  # The donor is a substring of the word.
    PIECE = 23  # In the word's likeliest split into table words; less if that leaves letters over.
    PART = 24  # A piece between two breaks.
    SAME_SHAPE = 25  # Equal but for digits, other than a number's first.
    LOOSE_DISGUISE = 26  # A disguise, or equal but for doubled letters.
    EDIT_COST = 27  # The log of the edit distance.
    NEXT_KEY = 28  # The one wrong or extra letter is a neighbour on a QWERTY keyboard.
    STRETCHED_DONOR = 29  # The donor has a letter three times running.
    NEAR = 30  # The donor is among the commonest words within three edits.
    FITS_MASK = 31  # Equal but for the word's stars.


FEATURES = len(Pair)
PRIOR_SCALE = 10.0
_STEP, _DOUBLING, _HINT = 16, 8, 1  # Costs of an edit; of a doubled letter; of an edit that only disguises.

_KEYS = {
    ord(key): x + 0.4 * y + 1j * y
    for y, row in enumerate(["qwertyuiop", "asdfghjkl", "zxcvbnm"])
    for x, key in enumerate(row)
}
_PLACES = np.array([_KEYS.get(code, 9 * (code + 9)) for code in range(128)])
NEIGHBOURING_KEYS = (np.abs(_PLACES[:, None] - _PLACES) < 1.3) & ~np.eye(128, dtype=bool)


@helper
def _repeats(word: np.ndarray, at: int) -> bool:
    return at > 0 and word[at - 1] == word[at] and not is_digit(word[at])


@helper
def is_stretched(word: np.ndarray) -> bool:
    found = False
    for at in range(2, len(word)):
        found |= _repeats(word, at) and _repeats(word, at - 1)
    return found


@helper
def keys_touch(first: int, second: int) -> bool:
    return max(first, second) < 128 and NEIGHBOURING_KEYS[first, second]


@helper
def _extra_cost(word: np.ndarray, at: int, is_stretching: bool) -> int:
    """Return the cost of dropping word[at]. Whoever stretches one letter doubles others just as freely."""
    if plain(word[at]) == 0:
        return _HINT
    return _STEP if not _repeats(word, at) else _HINT if is_stretching else _DOUBLING


@subroutine
def _has_discount(word: np.ndarray, prefix: int, suffix: int) -> bool:
    """Whether a letter among those that differ is cheap to drop. If none is, every edit costs the same."""
    found = False
    for at in range(prefix, min(len(word) - suffix + 1, len(word))):
        found |= (plain(word[at]) == 0) | _repeats(word, at)
    return found


@subroutine
def _edit_cost(word: np.ndarray, donor: np.ndarray, prefix: int, suffix: int, table: np.ndarray) -> int:
    """Return the edit distance between the parts that differ, with swaps. Disguises are nearly free."""
    # The first of a run of equal letters is the dear one to drop, so the suffix must not take the place of it.
    while suffix and (_repeats(word, len(word) - suffix) or _repeats(donor, len(donor) - suffix)):
        suffix -= 1
    height, width = len(word) - prefix - suffix, len(donor) - prefix - suffix
    gaps, looks, shift = table[-1], table[-2], prefix - 1
    table[0, 0], is_stretching = 0, is_stretched(word)
    for j in range(1, width + 1):
        code = donor[shift + j]
        gaps[j] = _extra_cost(donor, shift + j, np.bool_(False))
        looks[j] = -1 if is_digit(code) else plain(code)
        table[0, j] = table[0, j - 1] + gaps[j]
    for i in range(1, height + 1):
        code, drop = word[shift + i], _extra_cost(word, shift + i, is_stretching)
        look = -2 if ord("a") <= code <= ord("z") else plain(code)
        other = _HINT if code == STAR else _STEP
        cost = table[i, 0] = table[i - 1, 0] + drop
        before, above, previous = word[shift + i - 1] if i > 1 else -1, (i - 1) * table.shape[1], -1
        for j in range(1, width + 1):  # Offsets spare the checks for negative indices.
            letter = load_one(donor, shift + j)
            change = 0 if code == letter else _HINT if look == load_one(looks, j) else other
            cost = min(cost + load_one(gaps, j), load_one(table, above + j) + drop)
            cost = min(cost, load_one(table, above + j - 1) + change)
            if (code == previous) & (before == letter):
                cost = min(cost, table[i - 2, j - 2] + _STEP)
            table[np.uint64(i), np.uint64(j)], previous = cost, letter
    return table[height, width]


@helper
def cheap_letters(word: np.ndarray) -> int:
    """Count the characters that may only disguise the word: marks, digits and stretches."""
    count, is_stretching = 0, is_stretched(word)
    for at in range(len(word)):
        is_look_alike = word[at] == STAR or (word[at] != ord("l") and plain(word[at]) != word[at])
        count += is_look_alike or (is_stretching and _repeats(word, at))
    return count


@helper
def is_break(word: np.ndarray, at: int) -> bool:
    """Return whether a part of the word visibly starts or ends before word[at]."""
    if at == 0 or at == len(word):
        return True
    return word[at] == DASH or word[at - 1] == DASH or is_digit(word[at]) != is_digit(word[at - 1])


@subroutine
def compare(
    word: np.ndarray, donor: np.ndarray, distance: int, cheap: int, out: np.ndarray, scratch: np.ndarray
) -> int:
    """Fill in the features that need only the two spellings. Return a key for the edit between them, or 0.

    `distance` is the plain edit distance, and `cheap` from `cheap_letters`. Only close words get the exact cost.
    """
    shorter, longer = min(len(word), len(donor)), max(len(word), len(donor))
    prefix = suffix = 0
    while prefix < shorter and word[prefix] == donor[prefix]:
        prefix += 1
    while suffix < shorter and word[len(word) - 1 - suffix] == donor[len(donor) - 1 - suffix]:
        suffix += 1
    out[Pair.PREFIX.value], out[Pair.SUFFIX.value] = min(prefix, 12) / 8, min(suffix, 12) / 8
    out[Pair.PREFIX_OF_WORD.value], out[Pair.PREFIX_OF_DONOR.value] = prefix / len(word), prefix / len(donor)
    out[Pair.SUFFIX_OF_WORD.value], out[Pair.SUFFIX_OF_DONOR.value] = suffix / len(word), suffix / len(donor)
    out[Pair.STARTS_WORD.value], out[Pair.ENDS_WORD.value] = prefix == len(donor), suffix == len(donor)
    out[Pair.EXTENDS_WORD.value], out[Pair.EQUAL.value] = max(prefix, suffix) == len(word), prefix == longer
    out[Pair.LONGER.value] = min(len(donor) - shorter, 6) / 4
    out[Pair.SHORTER.value] = min(len(word) - shorter, 6) / 4
    out[Pair.DONOR_LENGTH.value] = min(len(donor), 16) / 8

    suffix = min(suffix, shorter - prefix)
    cost = _STEP * (distance - cheap)
    if distance - cheap < 3 and (cheap or _has_discount(word, prefix, suffix) or _has_discount(donor, prefix, suffix)):
        cost = _edit_cost(word, donor, prefix, suffix, scratch)
    out[Pair.DISGUISE.value], out[Pair.LOOSE_DISGUISE.value] = cost < _DOUBLING, cost < _STEP
    out[Pair.ONE_SLIP.value] = cost < _STEP + _DOUBLING
    out[Pair.CLOSENESS.value] = max(0.0, 1 - cost / _STEP / longer)
    out[Pair.EDIT_COST.value], out[Pair.STRETCHED_DONOR.value] = np.log2(np.float32(1 + cost)) / 3, is_stretched(donor)
    if longer == len(word) == prefix + suffix + 1:
        if shorter == longer:
            out[Pair.NEXT_KEY.value] = keys_touch(word[prefix], donor[prefix])
        else:
            before, after = word[max(prefix - 1, 0)], word[min(prefix + 1, longer - 1)]
            out[Pair.NEXT_KEY.value] = keys_touch(word[prefix], before) or keys_touch(word[prefix], after)
    if shorter == longer == prefix + suffix + 2:
        out[Pair.SWAP.value] = word[prefix] == donor[prefix + 1] and word[prefix + 1] == donor[prefix]
    if longer - prefix - suffix > 6 or prefix + suffix < 2:
        return 0
    edit = multiply_add(hash_span(donor, prefix, len(donor) - suffix), 3, hash_span(word, prefix, len(word) - suffix))
    return mix(edit + (prefix == 0) + 2 * (suffix == 0))


@subroutine
def prior(pair: np.ndarray) -> float:
    """Return a log weight that ranks candidates, and that stands alone if the table is too small to learn from."""
    length = pair[Pair.DONOR_LENGTH.value]
    shared = 6 * pair[Pair.COSINE.value] + 2 * pair[Pair.PREFIX_OF_WORD.value] + 2 * pair[Pair.CLOSENESS.value]
    piece = pair[Pair.PIECE.value] * (3 + 5 * min(length, 0.75) + 2 * pair[Pair.PART.value])
    inside = pair[Pair.INSIDE.value] * (1 + 4 * min(length, 1.0) + pair[Pair.STARTS_WORD.value])
    slip = pair[Pair.ONE_SLIP.value] * (2 + 7 * pair[Pair.CLOSENESS.value] + pair[Pair.SWAP.value])
    disguise = 9 * pair[Pair.LOOSE_DISGUISE.value] + 4 * pair[Pair.DISGUISE.value] + 2 * pair[Pair.EQUAL.value]
    best = max(shared, piece, inside, slip, disguise, 4.0 * pair[Pair.SAME_SHAPE.value])
    return best + 0.2 * shared - 2.5 * pair[Pair.RARITY.value]
