"""The default tokenizer."""

import html
import re
import unicodedata
from html.entities import html5

import numpy as np

from oovimpute.core.arrays import offsets
from oovimpute.core.codes import UNSPACED_SCRIPTS, code_points
from oovimpute.core.errors import OovImputeError, check_count
from oovimpute.core.string_kernels import number_spans
from oovimpute.corpus import token_kernels as kernels
from oovimpute.corpus.pieces import Tokens

_SPECIAL = {
    "_": kernels.LETTER,
    "'’-‐‑·´": kernels.JOINER,
    "*$@#!%&€£¡": kernels.DISGUISE,
    "\u00ad\u200b\u200c\u200d\u2060\ufeff": kernels.INVISIBLE,
    "\ufe0e\ufe0f🏻🏼🏽🏾🏿": kernels.EMOJI_PART,
}
_UNSEEN = 255
_KINDS = np.full(0x110000, _UNSEEN, np.uint8)  # Filled as characters are met: all of Unicode would take a second.
_ENTITY = re.compile(r"&(?:[A-Za-z][A-Za-z0-9]{1,30}|#\d{1,7}|#[xX][0-9A-Fa-f]{1,6});")
_EDGE = "\n\n\n"
LONGEST_SPACED_WORD = 3.0  # Mean length in ideographs, up to which runs between spaces are words and not clauses.


def tokenize(text: str) -> list[str]:
    """Split a text into its words as people write them, in any script. Ordinary punctuation is dropped.

    A run of Chinese, Japanese or Thai stays whole here. `Imputed.tokenize` cuts it into a table's words.

    Parameters
    ----------
    text : str

    Returns
    -------
    list of str

    Examples
    --------
    >>> tokenize("Don't f*ck up C++ &amp; node.js, @sam :) See https://x.org/a.")
    ["Don't", 'f*ck', 'up', 'C++', 'node.js', '@sam', ':)', 'See', 'https://x.org/a']
    """
    if not isinstance(text, str):
        raise OovImputeError(f"the text must be a string, not {type(text).__name__}")
    text = _EDGE + unescape(text) + _EDGE
    _, _, starts, ends = _find(text)
    return [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


def number_tokens(texts: list[str], lowercase: bool = False) -> Tokens:
    """Tokenise many texts. Only the distinct tokens become strings."""
    texts = [unescape(text) if "&" in text else text for text in texts]
    texts = [text.lower() for text in texts] if lowercase else texts
    text = "\n".join([_EDGE[1:], *texts, _EDGE])
    codes, kinds, starts, ends = _find(text)
    numbers, firsts = number_spans(codes, starts, ends)
    words = [text[start:end] for start, end in zip(starts[firsts].tolist(), ends[firsts].tolist(), strict=True)]
    edges = len(_EDGE) + offsets(np.fromiter(map(len, texts), int) + 1)
    lengths = np.diff(np.searchsorted(starts, edges.astype(np.int32)))
    has_runs = (kinds[starts[firsts]] == kernels.UNSPACED).any()
    return Tokens(words, numbers, lengths, _clauses(codes, kinds, starts, ends, lengths) if has_runs else None)


def unescape(text: str) -> str:
    """Undo HTML's entities, also where a text was escaped twice."""
    text = text.replace("&amp;", "&").replace("&lt;", "<").replace("&gt;", ">")
    return _ENTITY.sub(_character, text) if "&" in text else text


def _character(entity: re.Match[str]) -> str:
    return html5.get(entity[0][1:]) or (html.unescape(entity[0]) if "#" in entity[0] else entity[0])


def _clauses(
    codes: np.ndarray, kinds: np.ndarray, starts: np.ndarray, ends: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    """Mark the runs of scripts without spaces, but not in documents that someone has already cut into words."""
    is_run = kinds[starts] == kernels.UNSPACED
    runs = np.flatnonzero(is_run)
    documents = np.searchsorted(np.cumsum(lengths), runs, "right")
    # A letter of Thai or of its neighbours holds less than half of what an ideograph does.
    sizes = (ends - starts)[runs] * np.where(codes[starts[runs]] < 0x2000, 0.4, 1)
    before_another = (codes[ends[runs]] == ord(" ")) & (kinds[ends[runs] + 1] == kernels.UNSPACED)
    count, size, gaps = (np.bincount(documents, weights) for weights in (None, sizes, before_another))
    is_run[runs] = ~((3 * gaps >= count) & (size <= LONGEST_SPACED_WORD * count))[documents]
    return is_run


def _find(text: str) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    check_count("the length of a text", len(text), least=0, most=2**31 - 1)
    codes = code_points(text)
    kinds = kernels.look_up(_KINDS, codes)
    if kinds.max() == _UNSEEN:
        for code in np.flatnonzero(np.bincount(codes[kinds == _UNSEEN])).tolist():
            _KINDS[code] = _kind(chr(code))
        kinds = kernels.look_up(_KINDS, codes)
    starts, ends = kernels.find_tokens(codes, kinds)
    return codes, kinds, starts, ends


def _kind(character: str) -> int:
    for members, kind in _SPECIAL.items():
        if character in members:
            return kind
    category = unicodedata.category(character)
    if character.isspace():
        return kernels.SPACE
    if category[0] == "L" and UNSPACED_SCRIPTS.match(character):
        return kernels.UNSPACED
    if "\U0001f1e6" <= character <= "\U0001f1ff":
        return kernels.FLAG
    if "\U0001f300" <= character <= "\U0001faff" or (category == "So" and "\u2600" <= character <= "\u2b55"):
        return kernels.EMOJI
    return {"L": kernels.LETTER, "N": kernels.DIGIT, "M": kernels.MARK}.get(category[0], kernels.OTHER)


_KINDS[:128] = [_kind(chr(code)) for code in range(128)]
