"""The keys under which a spelling is filed, and inverted indexes of a table's spellings.

Keys are hashes and buckets are shared, so a look-up may bring strangers: every candidate is compared afterwards.
"""

import numpy as np

from oovimpute.core.jit import helper, kernel, subroutine
from oovimpute.core.simd import prefetch
from oovimpute.core.string_kernels import hash_step, mix

LONGEST = 60  # Characters of a word that count. With its end marks, each has a bit of one integer.
MOST_KEYS = 4 * (LONGEST + 2)
DASH, STAR, DIGIT_0, DIGIT_9 = b"-*09"
FIRST_IDEOGRAPH = 0x2E80
NGRAMS, TRIGRAMS, VARIANTS = range(3)  # The indexes. The first lists 4-grams and ideographs; the second only counts.
WHOLE, SKELETON, SHAPE, FIRST_SLIP = range(4)  # The order of a word's variant keys.
TAG_BITS = 7  # An entry is a row and then these bits of its key, which tell most strangers apart.
NO_KEY = -1

# Marks and digits that stand for Latin letters. Other scripts' look-alikes are undone in `fold`.
_LOOK_ALIKES = {"a": "4@", "b": "8", "c": "(<¢", "e": "3€", "g": "96", "h": "#", "i": "l1!|¡ı£ł", "o": "0ø", "s": "5$§"}
_LOOK_ALIKES |= {"t": "7+", "x": "×", "y": "¥", "z": "2"}
_PLAIN = np.arange(0x2100, dtype=np.int16)
for _letter, _others in _LOOK_ALIKES.items():
    _PLAIN[[ord(other) for other in _others]] = ord(_letter)
_PLAIN[[ord(mark) for mark in "-.'"]] = 0


@helper
def plain(code: int) -> int:
    """Return the letter that a character looks like, or 0 for marks that only break a word up."""
    return _PLAIN[code] if code < len(_PLAIN) else code


@helper
def is_digit(code: int) -> bool:
    return DIGIT_0 <= code <= DIGIT_9


@helper
def skeleton_key(word: np.ndarray, skip: int) -> int:
    """Hash a word without one character, and blind to look-alikes, repeats and breaks."""
    value, last = 1, 0
    for at in range(len(word)):
        code = plain(word[at])
        if at != skip and code != last and code != 0:
            value, last = hash_step(value, code), code
    return mix(value)


@helper
def ngram_key(word: np.ndarray, end: int, size: int) -> int:
    """Hash the n-gram that ends at word[end]. A mark stands at each end, and only an ideograph counts alone."""
    if end - size < -2 or (size == 1 and (end == len(word) or word[end] < FIRST_IDEOGRAPH)):
        return NO_KEY
    value = 3
    for at in range(end - size + 1, end + 1):
        value = hash_step(value, word[at] if 0 <= at < len(word) else -1)
    return (value >> 24) & 0xFFFFFFFFFF


@subroutine
def variant_keys(word: np.ndarray, keys: np.ndarray) -> int:
    """Fill `keys` with the keys of near-equal spellings. Two words one slip apart share one from FIRST_SLIP on."""
    whole, shape, has_digit, has_letter = 0, 2, False, False
    for code in word:
        has_letter |= code >= ord("a")
    for code in word:  # A shape has all digits alike, but for a number's first.
        whole = hash_step(whole, code)
        shape = hash_step(shape, DIGIT_0 if (has_digit or has_letter) and is_digit(code) else code)
        has_digit |= is_digit(code)
    keys[WHOLE], keys[SHAPE] = mix(whole), mix(shape) if has_digit else NO_KEY
    for skip in range(-1, len(word)):
        keys[FIRST_SLIP + 1 + skip] = skeleton_key(word, skip)
    keys[SKELETON] = keys[FIRST_SLIP] >> 1
    return FIRST_SLIP + (1 + len(word) if len(word) > 2 else len(word) // 2)


@helper
def tag_of(key: int) -> int:
    return key >> 32 & (2**TAG_BITS - 1)


@kernel
def file_words(codes: np.ndarray, bounds: np.ndarray, kind: int, ends: np.ndarray, entries: np.ndarray) -> None:
    """Advance the end of each key's bucket and, if there are `entries`, note the word there."""
    keys = np.empty(MOST_KEYS, np.int64)
    for row in range(len(bounds) - 1):
        word, count = codes[bounds[row] : bounds[row + 1]], 0
        if kind == VARIANTS:
            count = variant_keys(word, keys)
        else:
            for end in range(len(word) + 1):
                keys[count] = ngram_key(word, end, 4 - kind)
                keys[count + 1] = ngram_key(word, end, np.int64(1)) if kind == NGRAMS else NO_KEY
                count += 2
        for at in range(count):
            prefetch(ends, keys[at] & (len(ends) - 1))
        for at in range(count):
            if keys[at] != NO_KEY:
                bucket = keys[at] & (len(ends) - 1)
                if len(entries):
                    entries[ends[bucket]] = row << TAG_BITS | tag_of(keys[at])
                ends[bucket] += 1


@helper
def bucket_of(starts: np.ndarray, key: int) -> tuple[int, int]:
    """Return where a key's bucket starts and ends among the entries."""
    return starts[key & (len(starts) - 2)], starts[(key & (len(starts) - 2)) + 1]


@helper
def ngram_weight(holders: int, words: int) -> float:
    """Return the squared inverse document frequency."""
    return (1 + np.log(np.float32(1 + words) / np.float32(1 + holders))) ** 2


@kernel
def ngram_masses(codes: np.ndarray, bounds: np.ndarray, ngrams: np.ndarray, trigrams: np.ndarray) -> np.ndarray:
    """Return the squared length of each word's TF-IDF vector, given the two indexes' starts."""
    masses = np.full(len(bounds) - 1, 1e-6, np.float32)
    for row in range(len(masses)):
        word = codes[bounds[row] : bounds[row + 1]]
        for size in (1, 3, 4):
            before = 0.0
            for end in range(len(word) + 1):
                key = ngram_key(word, end, size)
                if key != NO_KEY:
                    first, last = bucket_of(trigrams if size == 3 else ngrams, key)
                    weight = ngram_weight(last - first, len(masses))
                    masses[row] += weight + max(weight, before) * (size == 4 and end > 2)  # With its 5-gram's.
                    before = weight
    return masses


@kernel
def affix_keys(codes: np.ndarray, bounds: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return 16-bit keys of each row's last 1 to 4 characters, its first 1 to 3, and its length and digits.

    Row -1 has the key 0.
    """
    keys = np.zeros((len(rows), 8), np.uint16)
    for i in range(len(rows)):
        if rows[i] >= 0:
            start, end = bounds[rows[i]], bounds[rows[i] + 1]
            suffix, prefix, digits = 1, 2, 0
            for at in range(start, end):
                digits += is_digit(codes[at])
            for at in range(4):
                suffix = hash_step(suffix, codes[end - 1 - at] if at < end - start else 0)
                prefix = hash_step(prefix, codes[start + at] if at < end - start else 0)
                keys[i, at], keys[i, at + 4] = suffix >> 48, prefix >> 48
            keys[i, 7] = mix(1 + 3 * min(end - start, 14) + (digits > 0) + (digits == end - start))
    return keys
