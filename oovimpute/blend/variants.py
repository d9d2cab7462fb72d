"""Words that a table has in another case, or without their accents."""

import unicodedata
from collections.abc import Iterable

import numpy as np

from oovimpute.blend.spelling import LONGEST_NORMALISED, strip_accents
from oovimpute.vectors import Vectors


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
