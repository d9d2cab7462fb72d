"""What a text that the blend wasn't fitted on says of its new words. Other texts never matter."""

import numpy as np

from oovimpute.blend.context.regression import ContextModel, Contexts
from oovimpute.blend.context.sums import ContextWords, Known
from oovimpute.blend.context.window_kernels import CLOSE, MOST_OCCURRENCES, REACH
from oovimpute.blend.lexicon import Lexicon

_DISTANCES = np.abs(np.arange(-REACH, REACH + 1, dtype=np.float32))


class Windows:
    """The tokens around some words' occurrences, as places in `words`. `ranges` gives each word's windows."""

    def __init__(
        self, lexicon: Lexicon, known: Known, words: list[str], windows: np.ndarray, ranges: np.ndarray
    ) -> None:
        self._known, self._windows, self._ranges = known, windows, ranges
        is_used = np.zeros(len(words) + 1, bool)
        is_used[windows] = True
        used, self._rows = np.flatnonzero(is_used[:-1]), np.full(len(words) + 1, -1)
        self._rows[used] = lexicon.rows([words[at] for at in used.tolist()])

    def contexts(self, model: ContextModel) -> Contexts:
        runs = np.concatenate([np.arange(len(self._ranges))[:, None], self._ranges], axis=1)
        close = self._windows[:, REACH - CLOSE : REACH + CLOSE + 1]
        sums = ContextWords(self._rows, self._known, close=close).sums(len(runs), [(runs, self._windows)])
        # A word with no known word around it is a bare word, as in `embed`.
        return model.predict(self._ranges * sums.any(axis=1, keepdims=True), sums)

    def gaps(self, ranges: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """A row that isn't around a word's first occurrence is taken to be as far off as is usual in the corpus."""
        is_there = self._rows[self._windows[ranges[:, 0]]][:, None] == rows[..., None]
        usual = np.float32(self._known.tokens / 3) / (np.minimum(self._known.counts[rows], MOST_OCCURRENCES) + 1e-9)
        gaps = np.maximum(np.minimum(np.where(is_there, _DISTANCES, np.inf).min(axis=2), usual), 1)
        return np.where(ranges[:, 1:] > 0, gaps, np.inf)
