"""What the blend knows of a corpus: how it uses the table's words."""

from collections.abc import Callable

import numpy as np

from oovimpute.blend.context.occurrences import Occurrences
from oovimpute.blend.context.regression import ContextModel, Contexts, draw_like_missing
from oovimpute.blend.context.sums import VIEW_WIDTHS, ContextWords, Known, view_widths
from oovimpute.blend.lexicon import Lexicon
from oovimpute.blend.space import Space
from oovimpute.core.arrays import offsets
from oovimpute.core.blas import serial_blas
from oovimpute.core.errors import OovImputeError
from oovimpute.corpus.shards import Sharded

MOST_TRAINING_WORDS, COMMONEST = 30_000, 3000
MOST_LEFT_OUT = 13_500  # The training words that are also predicted from the others, to calibrate on.
FEWEST_TO_CENTRE = 1000  # Corpus words whose mean is better to centre on than the table's.


class Usage:
    """Without a corpus, it has only a space and zero `counts`."""

    occurrences: Occurrences | None = None
    model: ContextModel | None = None

    @serial_blas
    def __init__(self, lexicon: Lexicon, corpus: Sharded | None) -> None:
        array, self.corpus, self._lexicon = lexicon.table.array, corpus, lexicon
        # Known corpus words, those most like the missing ones first; and their contexts, as the others predict them.
        self.training_words, self.left_out = np.empty(0, np.int64), Contexts.none(0, array.shape[1])
        if corpus is None:
            self.counts, self.space = lexicon.counts_in(None), Space.around(array, lexicon.donors)
            return
        rows = lexicon.rows(corpus.words)
        if rows.max() < 0:
            raise OovImputeError(
                "the corpus and the pretrained vectors share no words; check the language and the tokenizer, "
                "or pass words=[...] without a corpus to impute by spelling alone"
            )
        self.counts, self.occurrences = lexicon.counts_in(corpus, rows), Occurrences(corpus, rows, len(array))
        shared = np.flatnonzero(self.counts)
        self.space = Space.around(array, shared if len(shared) >= FEWEST_TO_CENTRE else lexicon.donors)

    @serial_blas
    def fit(self, rng: np.random.Generator, views: int = len(VIEW_WIDTHS)) -> Usage:
        """Learn to predict a word from its contexts."""
        if self.corpus is None or self.occurrences is None:
            return self
        rows = self.occurrences.rows
        self._numbers = dict(zip(self.corpus.words, range(len(rows)), strict=True))
        self._words = ContextWords(np.append(rows, -1), Known.of(self.space, self.counts), views)
        self.training_words = _training_words(self._lexicon, self.occurrences, rng)
        ranges, truth = self.occurrences.ranges(self.training_words), self.space.directions(rows[self.training_words])
        edges = offsets(view_widths(self.space)[:views])
        self.model, self.left_out = ContextModel.fit(
            self.space, edges, ranges, self._sums(ranges), truth, MOST_LEFT_OUT
        )
        return self

    @property
    def gaps(self) -> Callable[[np.ndarray, np.ndarray], np.ndarray] | None:
        return None if self.occurrences is None else self.occurrences.gaps

    def contexts_of(self, words: list[str], skips_known: bool = False) -> Contexts:
        """Return what all of each word's sampled occurrences say."""
        if self.occurrences is None:
            return Contexts.none(len(words), len(self.space.centre))
        numbers = np.array([self._numbers.get(word, -1) for word in words], np.int64)
        numbers[skips_known & (self.occurrences.rows[numbers] >= 0)] = -1
        return self.contexts(self.occurrences.ranges(numbers))

    def contexts(self, ranges: np.ndarray) -> Contexts:
        if self.model is None:
            return Contexts.none(len(ranges), len(self.space.centre))
        seen, contexts = np.flatnonzero(ranges[:, 1] > ranges[:, 0]), Contexts.none(len(ranges), len(self.space.centre))
        contexts.directions[seen] = self.model.predict(ranges[seen], self._sums(ranges[seen])).directions
        return contexts._replace(ranges=ranges)

    def _sums(self, ranges: np.ndarray) -> np.ndarray:
        assert self.occurrences is not None and self.corpus is not None
        return self._words.sums(len(ranges), self.occurrences.windows(self.corpus, ranges))


def _training_words(lexicon: Lexicon, occurrences: Occurrences, rng: np.random.Generator) -> np.ndarray:
    """Return one corpus word for each table row, but for the language's commonest, which no missing word is like."""
    rows = occurrences.rows
    order = draw_like_missing(occurrences.counts, rows >= 0, rng)
    order = order[occurrences.main_words[rows[order]] == order]
    uncommon = order[lexicon.ranks[rows[order]] >= min(COMMONEST, len(lexicon.table) // 20)]
    return (uncommon if 2 * len(uncommon) > len(order) else order)[:MOST_TRAINING_WORDS]
