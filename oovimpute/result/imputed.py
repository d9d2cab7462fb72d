"""The result of `impute`."""

from collections.abc import Callable, Collection, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from oovimpute.core.errors import OovImputeError, check_count, excerpt, word_list
from oovimpute.core.forks import lazy
from oovimpute.core.runtime import configured, on_one_thread, parallel_map
from oovimpute.corpus.numbering import Reading
from oovimpute.corpus.pieces import Tokens
from oovimpute.corpus.sources import Document, Texts
from oovimpute.result.cache import RowCache
from oovimpute.result.explanation import Explanation
from oovimpute.result.similar import most_similar
from oovimpute.result.stored import Record, result_arrays
from oovimpute.vectors.guesses import Evidence
from oovimpute.vectors.table import Vectors

if TYPE_CHECKING:
    from oovimpute.blend.model import Blend
    from oovimpute.result.encoding import Encoded


class Imputed(Vectors):
    """`Vectors` for all of a job's words, which know how they were made. `impute` and `load` return them.

    Attributes
    ----------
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

    def __init__(self, table: Vectors, record: Record, sentences: Callable[[str], str] | None = None) -> None:
        self._adopt(table._index, table._rows, table._words)
        self._record, self._sentence_of, self._cache = record, sentences, RowCache(table.dim)
        self.counts, self.method = record.counts, record.settings["method"]
        self.conventions: list[str] = record.settings.get("conventions", [])

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_sentence_of": None}  # The corpus's text stays in this process.

    @lazy
    def missing(self) -> list[str]:
        """The imputed words: those that the pretrained table lacks. The corpus's come first, by falling count."""
        return list(map(self._word, self._record.missing.tolist()))

    @lazy
    def _table(self) -> Vectors:
        return table if isinstance(table := self._record.table, Vectors) else table()

    @lazy
    def _blend(self) -> Blend | None:
        blend = self._record.blend
        if blend is None and self._answers_any_word():
            from oovimpute.blend.fitting import fit_on_table
            from oovimpute.blend.lexicon import Lexicon

            return fit_on_table(Lexicon.of(self._table), self._record.settings.get("seed", 0))
        return blend(self._table) if callable(blend) else blend

    @lazy
    def _places(self) -> dict[str, int]:
        return {word: place for place, word in enumerate(self.missing)}

    @lazy
    def _segmenter(self) -> Callable[[Tokens], Tokens]:
        from oovimpute.corpus.segmenting import Segmenter

        return Segmenter(list(self._table))

    @property
    def _asked(self) -> np.ndarray:
        return np.arange(len(self)) if self._record.asked is None else self._record.asked

    @property
    def _is_compact(self) -> bool:
        return not isinstance(self._rows, np.ndarray)

    @property
    def _reading(self) -> Reading:
        settings, tokenizer = self._record.settings, self._record.tokenizer
        if settings.get("tokenizer") == "custom" and tokenizer is None:
            tokenizer = _lost_tokenizer
        return Reading(None, tokenizer, bool(settings.get("lowercase")), segment=lambda tokens: self._segmenter(tokens))

    @property
    def word_coverage(self) -> float:
        """The share of the job's words that the pretrained table had."""
        return 1 - len(self._record.missing) / len(self._asked)

    @property
    def token_coverage(self) -> float:
        """The share of the corpus's tokens that the pretrained table had. Without a corpus, that of the words."""
        if not self.counts.any():
            return self.word_coverage
        return float(1 - self.counts[self._record.missing].sum() / self.counts.sum())

    @property
    def matched_coverage(self) -> float:
        """As `token_coverage`, but with the words that the table has under its `conventions`."""
        unsure = self._record.missing[~(self._record.guesses.confidence >= 1)]
        counts = self.counts + (not self.counts.any())
        return float(1 - counts[unsure].sum() / counts[self._asked].sum())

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
            if word in self or (self._table.dim and word in self._table):
                return Explanation(word, "pretrained", (word,), (1.0,), 0.0, 1.0)
            guesses, place = self._model(word).guess([word]), 0
        listed, confidence = guesses.donors[place] >= 0, float(guesses.confidence[place])
        return Explanation(
            word,
            Evidence(guesses.evidence[place]).name.lower(),
            tuple(map(self._table._word, guesses.donors[place, listed].tolist())),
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
        vectors, is_new, blend = self._look_up(words := word_list(words))
        if blend is not None:
            numbers: dict[str, int] = {}
            places = [numbers.setdefault(words[at], len(numbers)) for at in np.flatnonzero(is_new).tolist()]
            new = list(numbers)
            rows = self._cache.rows(
                [(word, None) for word in new], lambda ats: blend.guess([new[at] for at in ats]).vectors
            )
            vectors[is_new] = rows[places]
        return vectors

    def encode(self, texts: str | Iterable[Document | None], *, threads: int | None = None) -> np.ndarray:
        """Give each text the mean of its tokens' vectors.

        A word that is new to this result is imputed from its spelling and its own text, never from the other texts.

        Parameters
        ----------
        texts : str, or iterable of texts or of lists of tokens
        threads : int, optional
            As in `impute`.

        Returns
        -------
        float32 array of shape (len(texts), dim), or (dim,) for one `str`
            A text with no tokens gets zeros.

        Examples
        --------
        >>> impute({"good": [1, 0], "idea": [0, 1]}, ["good"]).encode(["Good idea!", ""]).tolist()
        [[0.5, 0.5], [0.0, 0.0]]
        """
        parts = self._encode(texts, threads, lambda part: part.means())
        means = np.concatenate(parts or [np.empty((0, self.dim), np.float32)])
        return means[0] if isinstance(texts, str) else means

    @overload
    def encode_as_sequence(self, texts: str, *, threads: int | None = None) -> np.ndarray: ...  # type: ignore[overload-overlap]
    @overload
    def encode_as_sequence(
        self, texts: Iterable[Document | None], *, threads: int | None = None
    ) -> list[np.ndarray]: ...
    def encode_as_sequence(self, texts: Any, *, threads: int | None = None) -> Any:
        """Give each token of each text its vector, as `encode` does before it takes their mean.

        Parameters
        ----------
        texts, threads
            As in `encode`.

        Returns
        -------
        list of float32 arrays of shape (tokens, dim), or one such array for one `str`

        Examples
        --------
        >>> impute({"good": [1, 0], "idea": [0, 1]}, ["good"]).encode_as_sequence(["Good idea!"])[0].tolist()
        [[1.0, 0.0], [0.0, 1.0]]
        """
        arrays = [array for part in self._encode(texts, threads, lambda part: part.sequences()) for array in part]
        return arrays[0] if isinstance(texts, str) else arrays

    def most_similar(self, word: str, k: int = 10) -> list[tuple[str, float]]:
        """Find the words of the whole pretrained table that are nearest to any word, met before or not.

        A baseline method's result has only the job's own pretrained words, unless it was made with `keep_table`.

        Parameters
        ----------
        word : str
        k : int

        Returns
        -------
        list of (word, cosine)
            The nearest first, and without the word itself.

        Examples
        --------
        >>> impute({"giraffe": [1, 0], "idea": [0, 1]}, ["idea"]).most_similar("girafe", k=1)[0][0]
        'giraffe'
        """
        check_count("k", k)
        return self._most_similar(self.embed([word])[0], k, {word})

    def _most_similar(self, vector: np.ndarray, k: int, without: Collection[str]) -> list[tuple[str, float]]:
        return most_similar(self._source(), vector, k, without)

    def _encode(self, texts: Any, threads: int | None, finish: Callable[[Encoded], Any]) -> list[Any]:
        from oovimpute.result.encoding import chunks, encode_tokens  # By need: it starts numba.

        def encode(chunk: list[Document]) -> Any:
            return finish(encode_tokens(chunk, reading.tokens(chunk), self._look_up, self._cache))

        reading, texts = self._reading, [texts] if isinstance(texts, str) else texts
        is_plain = isinstance(texts, list) and all(type(text) is str for text in texts)
        parts = list(chunks(texts if is_plain else list(reading.documents(Texts(texts)))))
        if len(parts) < 2 and threads is None:
            return list(map(encode, parts))
        with configured(threads, uses_blas=False):
            return list(parallel_map(partial(on_one_thread, encode), parts))

    def _look_up(self, words: list[str]) -> tuple[np.ndarray, np.ndarray, Blend | None]:
        """Return the words' rows, which of them have none yet, and if any, the blend that can make those."""
        rows = self.rows(words)
        vectors, is_new, blend = self._rows[rows], rows < 0, None
        others = is_new.nonzero()[0]
        if len(others) and self._table.dim:
            rows = self._table.rows([words[at] for at in others.tolist()])
            if (rows < 0).any():
                blend = self._model(words[others[0]])
                rows[rows < 0] = blend.lexicon.rows([words[at] for at in others[rows < 0].tolist()])
            vectors[others], is_new[others] = self._table._rows[rows], rows < 0
        elif len(others):
            self._model(words[others[0]])
        return vectors, is_new, blend if is_new.any() else None

    def _rows_for(self, words: list[str]) -> np.ndarray:
        return self.embed(words) if self._answers_any_word() else super()._rows_for(words)

    def _stored_arrays(self, compact: bool) -> dict[str, np.ndarray]:
        blend = self._blend if compact or self._record.blend is not None else None
        return result_arrays(self, self._record, self._table, blend, compact or self._is_compact)

    def _source(self) -> Vectors:
        if self._table.dim:
            return self._table
        known = np.delete(np.arange(len(self)), self._record.missing)
        return Vectors(map(self._word, known.tolist()), self._rows[known])

    def _answers_any_word(self) -> bool:
        return self.method == "blend"

    def _model(self, word: str) -> Blend:
        if self._blend is None:
            raise OovImputeError(f'{excerpt(word)} is new, and only method="blend" can impute words after the fact')
        return self._blend


def _lost_tokenizer(_: str) -> list[str]:
    raise OovImputeError(
        "this result was made with a tokenizer of your own, which a file can't hold; call it, and pass lists of tokens"
    )
