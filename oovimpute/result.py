"""The result of `impute`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from oovimpute.errors import OovImputeError, excerpt, word_list
from oovimpute.forks import lazy
from oovimpute.guesses import Evidence, Guesses
from oovimpute.vectors import Vectors

if TYPE_CHECKING:
    from oovimpute.blend.model import Blend


@dataclass(frozen=True)
class Explanation:
    """Where a word's vector came from.

    Attributes
    ----------
    evidence : str
        "pretrained", "variant", "disguise", "parts", "spelling", "context", "neighbours", "subwords", or "none".
    donors, weights : tuple
        The ten heaviest donors at most, and their shares of the blend.
    context_weight : float
        The share of the vector that the word's contexts predict.
    confidence : float or None
        The expected cosine with the word's true vector, once both are centred. Only "blend" estimates it.
    """

    word: str
    evidence: str
    donors: tuple[str, ...]
    weights: tuple[float, ...]
    context_weight: float
    confidence: float | None

    def __str__(self) -> str:
        shares = [*zip(self.donors[:4], self.weights, strict=False), ("(context)", self.context_weight)]
        sources = ", ".join(f"{name} {weight:.2f}" for name, weight in shares if weight >= 0.005)
        confidence = "" if self.confidence is None else f", confidence {self.confidence:.2f}"
        return f"{self.word} <- {sources or 'no donors'} [{self.evidence}{confidence}]"


class Imputed(Vectors):
    """`Vectors` for all of a job's words, which know how they were made.

    Attributes
    ----------
    missing : list of str
        The imputed words: those that the pretrained table lacks. The corpus's come first, by falling count.
    counts : array of shape (len(words),)
        How often each word occurs in the corpus.
    method : str
    """

    def __init__(
        self,
        table: Vectors,
        counts: np.ndarray,
        method: str,
        missing: list[str],
        guesses: Guesses,
        donor_words: list[str],
        blend: "Blend | Callable[[], Blend] | None",
    ) -> None:
        self._words, self._index, self._array = table._words, table._index, table._array
        self.counts, self.method, self.missing = counts, method, missing
        self._guesses, self._donor_words, self._given = guesses._replace(vectors=self._array[:0]), donor_words, blend

    @lazy
    def _blend(self) -> "Blend | None":
        return self._given() if callable(self._given) else self._given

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
        """Say where a word's vector came from, or would come from in `embed`."""
        guesses, place = self._guesses, self._places.get(word_list([word])[0])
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
        """Return a float32 row for each word, met before or not, without refitting and without changing this result.

        A new word gets its pretrained row if there is one, and is otherwise imputed from its spelling.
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
        return super()._rows_for(words) if self._given is None else self.embed(words)

    def _model(self, word: str) -> "Blend":
        if self._blend is None:
            raise OovImputeError(f'{excerpt(word)} is new, and only method="blend" can impute words after the fact')
        return self._blend
