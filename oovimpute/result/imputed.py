"""The result of `impute`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from oovimpute.core.errors import OovImputeError, excerpt, word_list
from oovimpute.core.forks import lazy
from oovimpute.result.explanation import Explanation
from oovimpute.result.stored import Record, record_arrays
from oovimpute.vectors.guesses import Evidence
from oovimpute.vectors.table import Vectors

if TYPE_CHECKING:
    from oovimpute.blend.model import Blend


class Imputed(Vectors):
    """`Vectors` for all of a job's words, which know how they were made. `impute` and `load` return them.

    Attributes
    ----------
    missing : list of str
        The imputed words: those that the pretrained table lacks. The corpus's come first, by falling count.
    counts : array of shape (len(words),)
        How often each word occurs in the corpus.
    method : str

    Examples
    --------
    >>> result = impute({"stupid": [1, 0], "idea": [0, 1]}, ["stoopid idea, idea"])
    >>> result.missing, result.counts.tolist(), result.word_coverage
    (['stoopid'], [2, 1], 0.5)
    """

    def __init__(self, table: Vectors, record: Record) -> None:
        self._adopt(table.words, table._index, table.array)
        self._record = record
        self.counts, self.method, self.missing = record.counts, record.settings["method"], record.missing

    @lazy
    def _blend(self) -> "Blend | None":
        return blend() if callable(blend := self._record.blend) else blend

    @lazy
    def _donor_words(self) -> list[str]:
        return words() if callable(words := self._record.donor_words) else words

    @lazy
    def _places(self) -> dict[str, int]:
        return {word: place for place, word in enumerate(self.missing)}

    @property
    def word_coverage(self) -> float:
        """The share of the words that the pretrained table had."""
        return 1 - len(self.missing) / len(self)

    @property
    def token_coverage(self) -> float:
        """The share of the corpus's tokens that the pretrained table had. Without a corpus, that of the words."""
        if not self.counts.any():
            return self.word_coverage
        return float(1 - self.counts[self.rows(self.missing)].sum() / self.counts.sum())

    def explain(self, word: str) -> Explanation:
        """Say where a word's vector came from, or would come from in `embed`.

        Parameters
        ----------
        word : str

        Returns
        -------
        Explanation

        Examples
        --------
        >>> impute({"stupid": [1, 0], "idea": [0, 1]}, words=["stoopid"]).explain("stoopid").donors
        ('stupid',)
        """
        guesses, place = self._record.guesses, self._places.get(word_list([word])[0])
        if place is None:
            if word in self or word in self._model(word).table:
                return Explanation(word, "pretrained", (word,), (1.0,), 0.0, 1.0)
            guesses, place = self._model(word).guess([word]), 0
        listed, confidence = guesses.donors[place] >= 0, float(guesses.confidence[place])
        return Explanation(
            word,
            Evidence(guesses.evidence[place]).name.lower(),
            tuple(self._donor_words[row] for row in guesses.donors[place, listed]),
            tuple(guesses.weights[place, listed].tolist()),
            float(guesses.context_weights[place]),
            None if np.isnan(confidence) else confidence,
        )

    def embed(self, words: Iterable[str]) -> np.ndarray:
        """Give any word a vector, met before or not, without changing this result.

        A new word gets its pretrained row if there is one, and is otherwise imputed from its spelling.

        Parameters
        ----------
        words : iterable of str

        Returns
        -------
        float32 array of shape (len(words), dim)

        Examples
        --------
        >>> impute({"stupid": [1, 0], "idea": [0, 1]}, ["stupid"]).embed(["Idea"]).tolist()
        [[0.0, 1.0]]
        """
        words = word_list(words)
        rows = self.rows(words)
        vectors, new = self.array[rows], np.flatnonzero(rows < 0)
        if len(new):
            blend = self._model(words[new[0]])
            rows = blend.table.rows(words[i] for i in new)
            vectors[new] = blend.table.array[rows]
            if (rows < 0).any():
                vectors[new[rows < 0]] = blend.guess([words[i] for i in new[rows < 0]]).vectors
        return vectors

    def _rows_for(self, words: list[str]) -> np.ndarray:
        return super()._rows_for(words) if self._record.blend is None else self.embed(words)

    def _stored_arrays(self) -> dict[str, np.ndarray]:
        return record_arrays(self, self._record, self._donor_words, self._blend)

    def _model(self, word: str) -> "Blend":
        if self._blend is None:
            raise OovImputeError(f'{excerpt(word)} is new, and only method="blend" can impute words after the fact')
        return self._blend
