"""The spellings that are compared."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from oovimpute.blend.spelling.key_kernels import LONGEST
from oovimpute.core.arrays import read_only
from oovimpute.core.codes import Packed
from oovimpute.vectors.conventions import ACCENTS, INVISIBLE, LONGEST_NORMALISED, narrow

_is_plain = re.compile("[A-Za-z0-9][a-z0-9]*(?:[-.'][a-z0-9]+)*|[А-я][а-я]*").fullmatch
_STRETCH = re.compile(r"([^0-9*])\1{3,}")  # Each star stands for a letter.
_LONE_LETTER = re.compile(r"(?<![^-])[A-Za-z](?![^-])")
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
    if word[1:] != word[1:].lower():
        humped = _CAMEL_HUMP.sub("-", word)
        word = word if word.isalpha() and _LONE_LETTER.search(humped) else humped  # A lone letter shows random case.
    word = _BREAKS.sub("-", word.casefold())
    return word.strip("-") or word


def fold(words: Sequence[str]) -> Packed:
    """Return the spellings that are compared: no case or accents, a dash at each break, no letter more than thrice.

    >>> fold(["getElementById", "Crème brûlée", "nooooo"]).strings()
    ['get-element-by-id', 'creme-brulee', 'nooo']
    """
    spellings = [
        word
        if word.isascii() and word.isalpha() and word.islower()  # Most of a table, and quicker to tell.
        else word.lower()
        if _is_plain(word)
        else _fold(word[:LONGEST_NORMALISED])
        for word in words
    ]
    codes, bounds = Packed.of(spellings)
    runs = np.flatnonzero((codes[3:] == codes[:-3]) & (codes[3:] == codes[1:-2]) & (codes[3:] == codes[2:-1]))
    too_long = np.flatnonzero(bounds[1:] - bounds[:-1] > LONGEST)
    if len(runs) or len(too_long):
        for at in {*(np.searchsorted(bounds, runs, "right") - 1).tolist(), *too_long.tolist()}:
            spellings[at] = _STRETCH.sub(r"\1\1\1", spellings[at])[:LONGEST]
        codes, bounds = Packed.of(spellings)
    # 16 bits halve the index. Rarer characters, such as emoji, take the places of the surrogates.
    codes = np.where(codes > 0xFFFF, 0xD800 + (codes & 0x7FF), codes) if codes.max(initial=0) > 0xFFFF else codes
    return Packed(read_only(codes.astype(np.uint16)), read_only(bounds))


def capitals_of(words: Sequence[str]) -> np.ndarray:
    """Return 0 for a word with no capitals, 1 for a first one only, 2 for all and 3 for any other mix."""
    return np.array(
        [0 if w.islower() or w == w.lower() else 1 if w.istitle() else 2 if w.isupper() else 3 for w in words], np.int8
    )
