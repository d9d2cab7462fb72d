"""The keys under which a spelling is filed, and inverted indexes of a table's spellings.

Keys are hashes and buckets are shared, so a look-up may bring strangers: every candidate is compared afterwards.
"""

import numpy as np

from oovimpute.core.jit import helper, kernel, view
from oovimpute.core.simd import prefetch
from oovimpute.core.string_kernels import hash_span, mix

LONGEST = 64  # Characters of a word that count.
MOST_KEYS = 4 * (LONGEST + 2)
DASH, STAR, DIGIT_0, DIGIT_9 = b"-*09"
FIRST_IDEOGRAPH = 0x2E80
NGRAMS, VARIANTS = 0, 1
WHOLE, SKELETON, SHAPE, MASK_FIRST, MASK_LAST, FIRST_SLIP = range(6)  # The order of a word's variant keys.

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
            value, last = (value + code) * 0x2545F4914F6CDD1D, code
    return mix(value)


@helper
def shape_key(word: np.ndarray) -> int:
    """Hash a word with all digits but the first alike."""
    value, seen = 2, False
    for code in word:
        value = (value + (DIGIT_0 if seen and is_digit(code) else code)) * 0x2545F4914F6CDD1D
        seen |= is_digit(code)
    return mix(value)


@helper
def ngram_keys(word: np.ndarray, keys: np.ndarray) -> int:
    """Fill `keys` with the 3- to 5-grams of a word between end marks, and its ideographs. Return their count."""
    count = 0
    for start in range(-1, len(word)):
        value = 3
        for at in range(start, min(start + 5, len(word) + 1)):
            code = word[at] if 0 <= at < len(word) else -1
            value = (value + code) * 0x2545F4914F6CDD1D
            if at - start >= 2 or (at == start and code >= FIRST_IDEOGRAPH):
                keys[count] = (value >> 24) & 0xFFFFFFFFFF
                count += 1
    return count


@helper
def variant_keys(word: np.ndarray, keys: np.ndarray) -> int:
    """Fill `keys` with the keys of near-equal spellings. Two words one slip apart share one from FIRST_SLIP on."""
    if len(word) == 0:
        return 0
    keys[WHOLE], keys[SKELETON], keys[SHAPE] = hash_span(word, 0, len(word)), skeleton_key(word, -1), shape_key(word)
    keys[MASK_FIRST], keys[MASK_LAST] = mix(word[0] * 256 + len(word)), mix(word[-1] * 256 + 128 + len(word))
    if len(word) < 3:
        return FIRST_SLIP
    for skip in range(-1, len(word)):
        keys[FIRST_SLIP + 1 + skip] = skeleton_key(word, skip) >> 1
    return FIRST_SLIP + 1 + len(word)


@helper
def _file_words(
    codes: np.ndarray, bounds: np.ndarray, kind: int, ends: np.ndarray, rows: np.ndarray, keys: np.ndarray
) -> None:
    """Advance each key's bucket's end, and note the word's row there if `rows` has room."""
    for row in range(len(bounds) - 1):
        word = codes[bounds[row] : bounds[row + 1]]
        count = ngram_keys(word, keys) if kind == NGRAMS else variant_keys(word, keys)
        for at in range(count):
            keys[at] &= len(ends) - 1
            prefetch(ends, keys[at])
        for bucket in keys[:count]:
            if len(rows):
                rows[ends[bucket]] = row
            ends[bucket] += 1


@kernel
def build_index(codes: np.ndarray, bounds: np.ndarray, kind: int, buckets: int) -> tuple[np.ndarray, np.ndarray]:
    """Return `starts` and `rows`: bucket `b` holds rows[starts[b] : starts[b + 1]], in the table's order."""
    keys, starts = np.empty(MOST_KEYS, np.int64), np.zeros(buckets + 2, np.int32)
    _file_words(codes, bounds, kind, starts[2:], starts[:0], keys)
    for bucket in range(buckets + 1):
        starts[bucket + 1] += starts[bucket]
    rows = np.empty(starts[-1], np.int32)
    _file_words(codes, bounds, kind, starts[1:-1], rows, keys)
    return starts[:-1], rows


@view
def filed_under(index: tuple[np.ndarray, np.ndarray], key: int) -> np.ndarray:
    starts, rows = index
    bucket = key & (len(starts) - 2)
    return rows[starts[bucket] : starts[bucket + 1]]


@helper
def ngram_weight(holders: int, words: int) -> float:
    """Return the squared inverse document frequency."""
    return (1 + np.log((1 + words) / (1 + holders))) ** 2


@kernel
def ngram_masses(starts: np.ndarray, rows: np.ndarray, words: int) -> np.ndarray:
    """Return the squared length of each word's TF-IDF vector."""
    masses = np.full(words, 1e-6, np.float32)
    for bucket in range(len(starts) - 1):
        if starts[bucket + 1] > starts[bucket]:
            weight = ngram_weight(starts[bucket + 1] - starts[bucket], words)
            for at in range(starts[bucket], starts[bucket + 1]):
                masses[rows[at]] += weight
    return masses


@kernel
def affix_keys(codes: np.ndarray, bounds: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return keys for each row's last 1 to 4 characters, its first 1 to 3, and its length with its share of digits."""
    keys = np.empty((len(rows), 8), np.int64)
    for i in range(len(rows)):
        start, end, digits = bounds[rows[i]], bounds[rows[i] + 1], 0
        for at in range(start, end):
            digits += is_digit(codes[at])
        for size in range(1, 5):
            keys[i, size - 1] = mix(hash_span(codes, max(start, end - size), end) + size)
            keys[i, size + 3] = mix(hash_span(codes, start, min(end, start + size)) - size)
        keys[i, 7] = mix(3 * min(end - start, 14) + (digits > 0) + (digits == end - start))
    return keys
