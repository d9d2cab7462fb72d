"""What the blend knows of a corpus: how it uses the table's words."""

from typing import NamedTuple

import numpy as np

from oovimpute.blend.context.occurrences import Occurrences
from oovimpute.blend.context.regression import VIEW_WIDTHS, ContextModel, draw_like_missing
from oovimpute.blend.lexicon import Lexicon
from oovimpute.blend.space import Space
from oovimpute.core.blas import serial_blas
from oovimpute.core.errors import OovImputeError
from oovimpute.corpus.shards import Sharded

MOST_TRAINING_WORDS, COMMONEST = 30_000, 3000
FEWEST_TO_CENTRE = 1000  # Corpus words whose mean is better to centre on than the table's.


class Usage(NamedTuple):
    counts: np.ndarray  # Of each table row.
    space: Space
    occurrences: Occurrences | None
    training_words: np.ndarray  # Known corpus words, those most like the missing ones first.
    contexts: ContextModel | None

    def ranges(self, words: list[str]) -> np.ndarray:
        """Return the range of each word's occurrences."""
        if self.contexts is None or self.occurrences is None:
            return np.zeros((len(words), 2), np.int64)
        numbers = {word: number for number, word in enumerate(self.contexts.corpus.words)}
        return self.occurrences.ranges(np.array([numbers.get(word, -1) for word in words], np.int64))


@serial_blas
def fit_usage(
    lexicon: Lexicon, corpus: Sharded | None, rng: np.random.Generator, views: int = len(VIEW_WIDTHS)
) -> Usage:
    array = lexicon.table.array
    if corpus is None:
        return Usage(lexicon.counts_in(None), Space.around(array, lexicon.donors), None, np.empty(0, np.int64), None)
    rows = lexicon.rows(corpus.words)
    if rows.max() < 0:
        raise OovImputeError(
            "the corpus and the pretrained vectors share no words; check the language and the tokenizer, "
            "or pass words=[...] without a corpus to impute by spelling alone"
        )
    counts = lexicon.counts_in(corpus, rows)
    shared, occurrences = np.flatnonzero(counts), Occurrences(corpus, rows, len(array))
    space = Space.around(array, shared if len(shared) >= FEWEST_TO_CENTRE else lexicon.donors)
    words = _training_words(lexicon, occurrences, rng)
    return Usage(counts, space, occurrences, words, ContextModel(corpus, occurrences, space, words, views))


def _training_words(lexicon: Lexicon, occurrences: Occurrences, rng: np.random.Generator) -> np.ndarray:
    """Return one corpus word for each table row, but for the language's commonest, which no missing word is like."""
    rows = occurrences.rows
    order = draw_like_missing(occurrences.counts, rows >= 0, rng)
    order = order[occurrences.main_words[rows[order]] == order]
    uncommon = order[lexicon.ranks[rows[order]] >= min(COMMONEST, len(lexicon.table) // 20)]
    return (uncommon if 2 * len(uncommon) > len(order) else order)[:MOST_TRAINING_WORDS]
