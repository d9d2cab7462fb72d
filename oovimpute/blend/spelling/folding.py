"""The spellings that are compared."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from oovimpute.blend.spelling.key_kernels import DIGIT_0, DIGIT_9, LONGEST, STAR
from oovimpute.core.arrays import offsets
from oovimpute.core.codes import Packed
from oovimpute.vectors.conventions import ACCENTS, INVISIBLE, LONGEST_NORMALISED, narrow

_PLAIN = re.compile("[a-z0-9]+|[а-я]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_BREAKS = re.compile(r"[\s_/‐-―-]+")
_LATIN, _CYRILLIC, _GREEK = (re.compile(letters) for letters in ("[A-Za-z]", "[Ѐ-ӿ]", "[Α-ω]"))
# Letters and digits that pass for another script's.
_TWINS = {
    _CYRILLIC: ("aceopxyABCEHKMOPTXYkmtbhunri30@6", "асеорхуАВСЕНКМОРТХУкмтьнипгізоаб"),
    _GREEK: ("aeikopuvxABEHIKMNOPTXYZ0", "αεικορυνχΑΒΕΗΙΚΜΝΟΡΤΧΥΖο"),
}
_TO_LATIN = str.maketrans("ѕјһвԁԛԝ", "sjhbdqw") | {
    ord(other): ord(latin) for pair in _TWINS.values() for latin, other in zip(*pair, strict=True) if latin.isalpha()
}


def _in_one_script(part: str) -> str:
    """Undo a disguise such as `cпacибo`: the word is in the script whose letters have no twins in the other."""
    for script, (latin, others) in _TWINS.items():
        if script.search(part) and re.search(r"[A-Za-z@]|\D\d\D|^[03]\D\D", part):
            as_latin, as_other = part.translate(_TO_LATIN), part.translate(str.maketrans(latin, others))
            strays = len(script.findall(as_latin)), len(_LATIN.findall(as_other))
            is_latin = strays[0] < strays[1] or (strays[0] == strays[1] and 2 * len(script.findall(part)) < len(part))
            return part if min(strays) else as_latin if is_latin else as_other
    return part


def _fold(word: str) -> str:
    if not word.isascii():
        word = unicodedata.normalize("NFC", "".join(map(narrow, INVISIBLE.sub("", word)))).replace("’", "'")
        word = "-".join(map(_in_one_script, word.split("-")))
        # The short i is a letter of its own, and no accented one.
        word = ACCENTS.sub("", unicodedata.normalize("NFD", word).replace("и\u0306", "й").replace("И\u0306", "Й"))
    humped = _CAMEL_HUMP.sub("-", word)
    if re.search(r"(?<![^-])[A-Za-z](?![^-])", humped) and word.isalpha():  # A lone letter: it is random case.
        humped = word
    word = _BREAKS.sub("-", humped.casefold())
    return word.strip("-") or word


def fold(words: Sequence[str]) -> Packed:
    """Return the spellings that are compared: no case or accents, a dash at each break, no letter more than thrice.

    >>> fold(["getElementById", "Crème brûlée", "nooooo"]).strings()
    ['get-element-by-id', 'creme-brulee', 'nooo']
    """
    codes, bounds = Packed.of([w if _PLAIN.fullmatch(w) else _fold(w[:LONGEST_NORMALISED]) for w in words])
    owners = np.repeat(np.arange(len(words), dtype=np.int32), np.diff(bounds))
    repeats = (codes[1:] == codes[:-1]) & (owners[1:] == owners[:-1]) & ((codes < DIGIT_0) | (codes > DIGIT_9))[1:]
    repeats &= codes[1:] != STAR  # Each stands for a letter.
    keep = np.ones(len(codes), bool)
    keep[3:] = ~(repeats[2:] & repeats[1:-1] & repeats[:-2])
    codes, owners = codes[keep], owners[keep]
    keep = np.ones(len(codes), bool)
    keep[LONGEST:] = owners[LONGEST:] != owners[:-LONGEST]
    return Packed(codes[keep], offsets(np.bincount(owners[keep], minlength=len(words))))


def capitals_of(words: Sequence[str]) -> np.ndarray:
    """Return 0 for a word with no capitals, 1 for a first one only, 2 for all and 3 for any other mix."""
    return np.array(
        [0 if w.islower() or w == w.lower() else 1 if w.istitle() else 2 if w.isupper() else 3 for w in words], np.int8
    )
