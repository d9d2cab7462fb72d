"""Words that a table has in another case, or without their accents."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np

from oovimpute.vectors.table import Vectors

LONGEST_NORMALISED = 512  # Unicode normalisation takes quadratic time on a run of combining marks.
# Latin, Greek and Cyrillic accents, Hebrew and Arabic vowel points, and invisible characters. The marks of other
# scripts are letters in all but name.
_ACCENTS = re.compile("[\u0300-\u036f\u05b0-\u05bd\u064b-\u0652\u00ad\u200b-\u200f\u2060\ufe0e\ufe0f\ufeff]")


def strip_accents(word: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", word)).replace("’", "'")


def plain_rows(table: Vectors, words: Iterable[str], sizes: np.ndarray) -> np.ndarray:
    """Return the row of each word or else of its plainest form, as `apple` is of `Apple`; -1 if there is none.

    Zero rows don't count. A word that is plainer than the table's is left to the ranker: `turkey` isn't `Turkey`.
    """
    words = list(words)
    rows = table.rows(words)
    for i in np.flatnonzero(rows < 0).tolist():
        if not (words[i].isascii() and words[i].islower()) and len(words[i]) <= LONGEST_NORMALISED:
            word, bare = unicodedata.normalize("NFC", words[i]), strip_accents(words[i])
            titled = [word.capitalize()] if word.isupper() else []
            forms = table.rows([word, word.lower(), *titled, bare, bare.casefold()])
            rows[i] = next((row for row in forms.tolist() if row >= 0 and sizes[row]), -1)
    return np.where(sizes[rows] > 0, rows, -1)
