"""The default tokenizer."""

import unicodedata

import numpy as np

import oovimpute.corpus.token_kernels as kernels
from oovimpute.core.arrays import offsets
from oovimpute.core.codes import code_points
from oovimpute.core.errors import check_count
from oovimpute.core.string_kernels import number_spans

_SPECIAL = {
    "_": kernels.LETTER,
    "'’-‐‑·": kernels.JOINER,
    "*": kernels.STAR,
    ".,": kernels.POINT,
    "\u00ad\u200c\u200d\u2060": kernels.INVISIBLE,
    "\ufe0e\ufe0f🏻🏼🏽🏾🏿": kernels.EMOJI_PART,
}
_UNSEEN = 255
_KINDS = np.full(0x110000, _UNSEEN, np.uint8)  # Filled as characters are met: all of Unicode would take a second.


def tokenize(text: str) -> list[str]:
    """Split a text into words, numbers and emoji, in any script. Other punctuation is dropped.

    Parameters
    ----------
    text : str

    Returns
    -------
    list of str

    Examples
    --------
    >>> tokenize("Don't f*ck up snake_case, well-known 3.14 or हिन्दी!")
    ["Don't", 'f*ck', 'up', 'snake_case', 'well-known', '3.14', 'or', 'हिन्दी']
    """
    _, starts, ends = _find(text)
    return [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


def number_tokens(texts: list[str]) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Return the distinct tokens, each token's number and each text's length. Only the first become strings."""
    text = " ".join(texts)
    codes, starts, ends = _find(text)
    numbers, firsts = number_spans(codes, starts, ends)
    words = [text[start:end] for start, end in zip(starts[firsts].tolist(), ends[firsts].tolist(), strict=True)]
    return words, numbers, np.diff(np.searchsorted(starts, offsets(np.fromiter(map(len, texts), int) + 1)))


def _find(text: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    check_count("the length of a text", len(text), least=0, most=2**31 - 3)
    codes = code_points(text + "  ")
    kinds = kernels.look_up(_KINDS, codes)
    if kinds.max() == _UNSEEN:
        for code in np.flatnonzero(np.bincount(codes[kinds == _UNSEEN])).tolist():
            _KINDS[code] = _kind(chr(code))
        kinds = kernels.look_up(_KINDS, codes)
    starts, ends = kernels.find_tokens(codes, kinds)
    return codes, starts, ends


def _kind(character: str) -> int:
    for members, kind in _SPECIAL.items():
        if character in members:
            return kind
    category = unicodedata.category(character)
    if "\U0001f1e6" <= character <= "\U0001f1ff":
        return kernels.FLAG
    if "\U0001f300" <= character <= "\U0001faff" or (category == "So" and "\u2600" <= character <= "\u2b55"):
        return kernels.EMOJI
    return {"L": kernels.LETTER, "N": kernels.DIGIT, "M": kernels.MARK}.get(category[0], kernels.OTHER)
