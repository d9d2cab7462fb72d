"""The result of `impute`."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import numpy as np

from oovimpute.core.errors import OovImputeError, excerpt, word_list
from oovimpute.core.forks import lazy
from oovimpute.corpus.numbering import Reading
from oovimpute.corpus.pieces import Tokens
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
    conventions : list of str
        What the blend found of how the table writes its words, such as "lower case".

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
        self.conventions: list[str] = record.settings.get("conventions", [])

    @lazy
    def _blend(self) -> "Blend | None":
        return blend() if callable(blend := self._record.blend) else blend

    @lazy
    def _donor_words(self) -> list[str]:
        return words() if callable(words := self._record.donor_words) else words

    @lazy
    def _places(self) -> dict[str, int]:
        return {word: place for place, word in enumerate(self.missing)}

    @lazy
    def _segmenter(self) -> Callable[[Tokens], Tokens]:
        from oovimpute.corpus.segmenting import Segmenter

        return Segmenter(self._donor_words)

    @property
    def _reading(self) -> Reading:
        settings, tokenizer = self._record.settings, self._record.tokenizer
        if settings.get("tokenizer") == "custom" and tokenizer is None:
            raise OovImputeError("this result was made with a tokenizer of your own, which a file can't hold; call it")
        return Reading(None, tokenizer, bool(settings.get("lowercase")), segment=lambda tokens: self._segmenter(tokens))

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

    @property
    def matched_coverage(self) -> float:
        """As `token_coverage`, but with the words that the table has under its `conventions`."""
        unsure, counts = (
            self.rows(self.missing)[~(self._record.guesses.confidence >= 1)],
            self.counts + (not self.counts.any()),
        )
        return float(1 - counts[unsure].sum() / counts.sum())

    def tokenize(self, text: str) -> list[str]:
        """Split a text as `impute` did: with its `lowercase`, and into the table's words where there are no spaces.

        Parameters
        ----------
        text : str

        Returns
        -------
        list of str

        Examples
        --------
        >>> impute({"東京": [1, 0], "大学": [0, 1]}, ["東京大学"], lowercase=True).tokenize("Todai: 東京大学")
        ['todai', '東京', '大学']
        """
        return self._reading.tokenize(word_list([text], "the text")[0])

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
