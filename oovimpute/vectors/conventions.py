"""How a table writes its words, read from the words themselves."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Literal

import numpy as np

from oovimpute.core.codes import code_points

LONGEST_NORMALISED = 512  # Unicode normalisation takes quadratic time on a run of combining marks.
MOST_REMEMBERED = 2**15  # Words whose rewriting is kept, as it takes far longer than a look-up.
FEWEST_TO_TELL = 500  # Uses of a plain letter, with none of its marked form, that show the mark to be left out.
INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufe0e\ufe0f\ufeff]")
# Latin, Greek and Cyrillic accents, and Hebrew and Arabic vowel points. Other marks are letters in all but name.
ACCENTS = re.compile("[\u0300-\u036f\u05b0-\u05bd\u064b-\u0652]")
# Letters that writers spell without their marks and still mean the same. Other marked letters make other words.
_MERE_ACCENTS = "áàâéèêëíìîïóòôúùûçёάέήίόύώ"
_DIGRAPHS = {"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss", "æ": "ae", "œ": "oe", "ø": "oe", "å": "aa"}
_MARKERS = {
    "a tag ends each key": re.compile(r"(?<=.)[_|][A-Z]+\$?\Z"),
    "a prefix starts each key": re.compile(r"\A(?:/c/[a-z-]+/|/?[a-z]{2}[:/_])(?=.)"),
}
_NEGATED = "do|does|did|is|are|was|were|has|have|had|ca|could|wo|would|sha|should|must|might|need|ought|ai"
_CLITIC = re.compile(
    rf"(?i)((?:{_NEGATED})(?=n't)|.+?(?='))(n't|'(?:s|re|ve|ll|d|m|n)|(?<=s)')"
    r"|((?:[a-z]|qu|[a-z]+ll)')(.+)"
)
_PLACEHOLDERS = {
    re.compile(r"[-+]?\d[\d.,:/]*"): ("<number>", "<num>", "<NUM>"),
    re.compile(r"(?i)(https?://|www\.).+"): ("<url>", "<URL>"),
    re.compile(r"@\w+"): ("<user>", "<USER>"),
}


def bare_words(words: list[str]) -> list[str]:
    """Return the words without a tag or a prefix that nearly all have. If there is none, it is the same list."""
    marker = _marker(words)
    return words if marker is None else [_MARKERS[marker].sub("", word) for word in words]


def _marker(words: list[str]) -> str | None:
    sample = words[:: len(words) // 1000 + 1]
    shares = {name: sum(map(bool, map(pattern.search, sample))) for name, pattern in _MARKERS.items()}
    return next((name for name, count in shares.items() if count > max(0.8 * len(sample), 1)), None)


class Conventions:
    """`names` lists them for people, and `row` applies them."""

    def __init__(self, index: Mapping[str, int], letters: Counter[str], marker: str | None) -> None:
        """`letters` counts the characters of the words, less any `marker`. `of` finds both."""
        self.marker, self.letters, self._rewritten = marker, letters, dict[str, int]()
        self._index = index if marker is None else _with_bare_words(index, bare_words(list(index)), marker)
        lower, upper = (sum(n for letter, n in letters.items() if test(letter)) for test in (str.islower, str.isupper))
        self._case = str.lower if upper <= lower / 500 else str.upper if lower <= upper / 500 else None
        self.is_cased = self._case is None
        self._form: Literal["NFC", "NFD"] = (
            "NFD" if letters["\u0301"] + letters["\u0308"] > letters["é"] + letters["ü"] + letters["ё"] else "NFC"
        )

        digits = Counter({digit: letters[digit] for digit in "0123456789" if letters[digit]})
        numbers = [word for word in ("10", "12", "20", "100") if word in self._index]
        masks = [mask for mask in "09#" if sum(mask * size in self._index for size in range(2, 5)) >= 2]
        self._mask = next((m for m in masks if not numbers and (m == "#" or digits[m] > 0.9 * digits.total())), None)
        self._has_digits = bool(digits)

        self._joiner = (
            max("_- ", key=letters.__getitem__) if max(map(letters.__getitem__, "_- ")) > len(index) / 1000 else None
        )
        unused = "".join(mark for mark in "_-" if not letters[mark])
        self._rewrites_ascii = re.compile(f"[ '{'0-9' * bool(self._mask)}{unused}]").search
        self._splits = any(clitic in self._index for clitic in ("'s", "n't", "'re", "'ll", "l'", "'S"))
        self._placeholders = {
            pattern: self._index[name]
            for pattern, names in _PLACEHOLDERS.items()
            for name in names
            if name in self._index and not (self._has_digits and pattern.fullmatch("1"))
        }
        self._spellings = {letter: self._spell(letter) for letter in [*_MERE_ACCENTS, *_DIGRAPHS, *"йїñãõčšž"]}
        dropped = "".join(
            letter for letter in "éüёй" if self._spellings[letter] and letters[_plain(letter)[0]] >= FEWEST_TO_TELL
        )
        named = {
            "lower case": self._case is str.lower and lower,
            "upper case": self._case is str.upper,
            "accents as separate marks (NFD)": self._form == "NFD",
            f"{' and '.join(dropped)} written without marks": dropped,
            f"digits masked as {self._mask}": self._mask,
            "no digits": not digits and not self._mask and len(index) >= FEWEST_TO_TELL,
            marker: marker,
            "contractions split": self._splits,
            f"phrases joined by {self._joiner!r}": self._joiner in ("_", " "),
            "placeholders for numbers, links or names": self._placeholders,
        }
        self.names = [str(name) for name, holds in named.items() if holds]

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_rewritten": {}}  # They are users' text.

    @classmethod
    def of(cls, index: Mapping[str, int], keys: list[str]) -> Conventions:
        # Special tokens say nothing of how words are written.
        text = re.sub(r"\n(?:<.*>|\[.*\])(?=\n)", "", "\n".join(["", *bare_words(keys), ""]))
        counts = np.bincount(code_points(text))
        letters = Counter({chr(code): int(counts[code]) for code in np.flatnonzero(counts).tolist()})
        return cls(index, letters, _marker(keys))

    def row(self, word: str) -> int:
        """Return the row of a word as the table would write it, or -1."""
        if (row := self._index.get(word, -1)) >= 0 or len(word) > LONGEST_NORMALISED:
            return row
        if word.isascii() and word.isalpha():
            return self._index.get(self._case(word), -1) if self._case else -1
        if (row := self._rewritten.get(word, -2)) == -2:
            if len(self._rewritten) >= MOST_REMEMBERED:
                self._rewritten.clear()
            row = self._rewritten[word] = self._rewritten_row(word)
        return row

    def _rewritten_row(self, word: str) -> int:
        is_plain = word.isascii() and not self._rewrites_ascii(word)
        for form in [self._case(word) if self._case else word] if is_plain else self._forms(word):
            if (row := self._index.get(form, -1)) >= 0:
                return row
        return next((row for pattern, row in self._placeholders.items() if pattern.fullmatch(word)), -1)

    def parts(self, word: str) -> tuple[str, ...]:
        """Return a contraction as the table splits it, the main word first; nothing if it is none."""
        found = self._splits and len(word) < LONGEST_NORMALISED and _CLITIC.fullmatch(re.sub("[’´]", "'", word))
        if not found:
            return ()
        main, clitic = (found[1], found[2]) if found[1] else (found[4], found[3])
        return (main, clitic.lower()) if self.row(clitic.lower()) >= 0 else ()

    def masked(self, word: str) -> str:
        if self._mask is None:
            return word
        keeps_lone = "5" in self._index  # As in Google's news vectors.
        return re.sub(r"\d(?=\d)|(?<=\d)\d" if keeps_lone else r"\d", self._mask, word)

    def _forms(self, word: str) -> Iterator[str]:
        """Yield the word, rewritten by one more convention each time."""
        word = unicodedata.normalize("NFC", word)
        yield (word := self._case(word) if self._case else word)
        yield (word := INVISIBLE.sub("", word))
        yield word + "\ufe0f"  # An emoji, asked to be drawn in colour.
        yield word.replace("'", "’")
        yield (word := re.sub("[’´]", "'", word).replace("‐", "-").replace("‑", "-"))
        if not word.isascii():
            word = "".join(map(narrow, word))
            yield (word := self._case(word) if self._case else word)
        if self._joiner is not None:
            word = "".join(self._joiner if c == " " or (c in "_-" and not self.letters[c]) else c for c in word)
        yield unicodedata.normalize(self._form, word := self.masked(word))
        if not word.isascii():
            for choice in (0, -1):
                yield "".join(options[choice] if (options := self._options(letter)) else letter for letter in word)

    def _options(self, letter: str) -> tuple[str, ...]:
        small = letter.lower()
        options = self._spellings[small] if small in self._spellings else self._spell(small)
        return options if small == letter else tuple(map(str.capitalize, options))

    def _spell(self, letter: str) -> tuple[str, ...]:
        """Return how the table writes a letter that it never uses."""
        plain = _plain(letter)
        if plain == letter or self.letters[letter] > self.letters[plain[:1]] / 50_000 or self._form == "NFD":
            return ()
        is_dropped = letter in _MERE_ACCENTS or not plain or self.letters[plain[0]] >= FEWEST_TO_TELL
        if letter in _DIGRAPHS:
            has_digraphs = "fuer" in self._index or "ueber" in self._index
            return (_DIGRAPHS[letter], plain) if is_dropped and not has_digraphs else (_DIGRAPHS[letter],)
        return (plain,) if is_dropped else ()


@lru_cache(2**12)
def _plain(letter: str) -> str:
    bare = unicodedata.normalize("NFC", ACCENTS.sub("", unicodedata.normalize("NFD", letter)))
    return _DIGRAPHS.get(bare, bare)


def narrow(letter: str) -> str:
    """Undo ligatures, widths and fancy type, but not what changes the meaning, as the power in 10² does."""
    is_styled = unicodedata.decomposition(letter).startswith(
        ("<wide", "<narrow", "<font", "<compat", "<iso", "<ini", "<med", "<fin")
    )
    return unicodedata.normalize("NFKC", letter) if is_styled else letter


def _with_bare_words(index: Mapping[str, int], words: list[str], marker: str) -> dict[str, int]:
    """Of a word's several tags the first wins. A word with several prefixes is in several languages, and none does."""
    rows = dict(zip(reversed(words), range(len(words) - 1, -1, -1), strict=True))
    if "prefix" in marker:
        rows = {word: rows[word] for word, count in Counter(words).items() if count == 1}
    return rows | dict(index)
