"""A table of word vectors, and the ways to hand it over."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import repeat
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from oovimpute.core.arrays import as_rows, first_bad_row, read_only
from oovimpute.core.errors import GENSIM, OovImputeError, check_count, excerpt, require, warn, word_list
from oovimpute.core.protocols import Rows
from oovimpute.formats.ngrams import Model
from oovimpute.formats.oov import table_arrays
from oovimpute.formats.word_index import WordIndex
from oovimpute.formats.writing import save_oov, save_table, suffix_of
from oovimpute.vectors.special import PADDING

if TYPE_CHECKING:
    from gensim.models import KeyedVectors
    from model2vec import StaticModel
    from spacy import Language
    from torch.nn import Embedding

Vocabulary = Mapping[str, int] | Iterable[str]


class Vectors(Mapping[str, np.ndarray]):
    """A read-only mapping from words to float32 rows.

    Parameters
    ----------
    words : iterable of str
        Distinct words.
    array : array of shape (len(words), dim)
        Their vectors. A C-ordered float32 array is shared, not copied.

    Examples
    --------
    >>> vectors = Vectors(["a", "b"], [[1, 2], [3, 4]])
    >>> vectors.matrix({"b": 1}).tolist()
    [[0.0, 0.0], [3.0, 4.0]]
    """

    _fasttext: Model | None = None  # The model that the rows came from, which can make more.

    def __init__(self, words: Iterable[str], array: ArrayLike) -> None:
        words = word_list(words)
        with np.errstate(over="ignore"):
            array = np.ascontiguousarray(as_rows(array, "array"), np.float32)
        self._adopt(dict(zip(words, range(len(words)), strict=True)), array, words)
        if len(words) != len(array):
            raise OovImputeError(f"there are {len(words):,} words but {len(array):,} rows")
        if len(self._index) != len(words):
            raise OovImputeError(f"the word {excerpt(Counter(words).most_common(1)[0][0])} is repeated")
        if (bad := first_bad_row(array)) is not None:
            raise OovImputeError(f"the vector of {excerpt(words[bad])} holds a value that isn't finite")

    @staticmethod
    def _checked(index: Mapping[str, int], rows: Rows, ngrams: Model | None = None) -> Vectors:
        """Wrap what a reader has already checked, sparing a second pass over a large table."""
        vectors = Vectors.__new__(Vectors)
        vectors._adopt(index, rows)
        vectors._fasttext = ngrams
        return vectors

    def _adopt(self, index: Mapping[str, int], rows: Rows, words: list[str] | None = None) -> None:
        # A compact file's `words` and `array` are made only if they are asked for, so lookups go by these two.
        self._index, self._rows = index, read_only(rows) if isinstance(rows, np.ndarray) else rows
        self._words, self._array = words, self._rows if isinstance(self._rows, np.ndarray) else None
        self._reusable: dict[object, Any] = {}  # What one job worked out from these rows alone, for the next.

    def __deepcopy__(self, _: object) -> Vectors:
        return self  # Nothing in it changes, and scikit-learn's `clone` would copy gigabytes.

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_words", "_array", "_reusable")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._adopt(self._index, self._rows)

    @property
    def words(self) -> list[str]:
        """The words, in the order of the rows. Don't change this list."""
        if self._words is None:
            self._words = list(self._index)
        return self._words

    @property
    def array(self) -> np.ndarray:
        """The rows: read-only float32, of shape (len(words), dim). Those of a compact file are unpacked for it."""
        if self._array is None:
            self._array = read_only(self._rows[:])
        return self._array

    @property
    def dim(self) -> int:
        """The length of a row."""
        return int(self._rows.shape[1])

    def _word(self, row: int) -> str:
        return self._index.word(row) if isinstance(self._index, WordIndex) else self.words[row]

    @property
    def has_subwords(self) -> bool:
        """Whether these come from a fastText model with n-gram vectors, which `method="subword"` needs."""
        return self._fasttext is not None and self._fasttext.longest > 0

    def __getitem__(self, word: str) -> np.ndarray:
        return self._rows[self._index[word]]

    def __contains__(self, word: object) -> bool:
        return word in self._index

    def __iter__(self) -> Iterator[str]:
        return iter(self._index)

    def __len__(self) -> int:
        return len(self._index)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Mapping):
            return NotImplemented
        return len(self) == len(other) and all(w in other and np.array_equal(self[w], other[w]) for w in self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self):,} words x {self.dim}>"

    @property
    def word_index(self) -> dict[str, int]:
        """Each word's id as Keras counts them: from 1, which leaves row 0 of `matrix()` for padding."""
        return {word: number for number, word in enumerate(self._index, 1)}

    def rows(self, words: Iterable[str]) -> np.ndarray:
        """Find words.

        Parameters
        ----------
        words : iterable of str

        Returns
        -------
        array of int64
            Each word's row number, or -1.

        Examples
        --------
        >>> Vectors(["a", "b"], [[1], [2]]).rows(["b", "z"]).tolist()
        [1, -1]
        """
        return np.fromiter(map(self._index.get, words, repeat(-1)), np.int64)

    def matrix(self, vocabulary: Vocabulary | None = None) -> np.ndarray:
        """Return the rows in your own order, for an embedding layer.

        A result of the blend imputes the words that it lacks, as `embed` does. In any other table they get zeros,
        with a warning.

        Parameters
        ----------
        vocabulary : list of str, or dict from word to id, optional
            By default, `word_index`.

        Returns
        -------
        float32 array of shape (highest id + 1, dim)
            Row `i` belongs to id `i`. Unused ids get zeros.

        Examples
        --------
        >>> Vectors(["a", "b"], [[1], [2]]).matrix(["b", "a"]).tolist()
        [[2.0], [1.0]]
        """
        if vocabulary is None:
            return np.pad(self.array, ((1, 0), (0, 0)))
        words = word_list(vocabulary, "vocabulary")
        ids = _ids_of(vocabulary) if isinstance(vocabulary, Mapping) else np.arange(len(words))
        matrix = np.zeros((ids.max(initial=-1) + 1, self.dim), np.float32)
        matrix[ids] = self._rows_for(words)
        return matrix

    def _rows_for(self, words: list[str]) -> np.ndarray:
        rows, vectors = self.rows(words), np.zeros((len(words), self.dim), np.float32)
        vectors[rows >= 0] = self._rows[rows[rows >= 0]]
        if (absent := (rows < 0) & np.array([not PADDING.fullmatch(word) for word in words], bool)).any():
            warn(
                f"{absent.sum():,} of the vocabulary's words have no vector and get zeros, such as "
                f"{excerpt(words[absent.argmax()])}; impute(..., words=vocabulary) gives them one"
            )
        return vectors

    def save(self, path: str | PathLike[str], *, compact: bool = False) -> None:
        """Write a file: whole, or not at all.

        Parameters
        ----------
        path : str or Path
            It ends in `.txt` (GloVe), `.vec` or `.bin` (word2vec text or binary), perhaps with `.gz`, `.bz2`, `.xz`
            or `.zst`; or in `.oov`, which keeps all of a result.
        compact : bool
            Write a small `.oov` file for serving, with rounded rows and nothing to build on opening.

        Examples
        --------
        >>> Vectors(["a"], [[1, 2]]).save("vectors.vec")  # doctest: +SKIP
        """
        if suffix_of(path, compact) == ".oov":
            save_oov(path, lambda: self._stored_arrays(compact))
        else:
            save_table(path, self.words, self.array)

    def _stored_arrays(self, compact: bool) -> dict[str, np.ndarray]:
        return table_arrays(self._index, self._rows, compact)

    def _source(self) -> Vectors:
        """Return the rows that weren't imputed."""
        return self

    def _answers_any_word(self) -> bool:
        return False

    def to_gensim(self) -> "KeyedVectors":
        """Hand the vectors to gensim.

        Returns
        -------
        gensim.models.KeyedVectors
            A copy. That of a result of the blend answers for any word, as gensim's fastText vectors do, and its
            `most_similar` searches the whole pretrained table.

        Examples
        --------
        >>> vectors.to_gensim().most_similar("stoopid")  # doctest: +SKIP
        """
        require("gensim.models", "to_gensim", GENSIM)
        from oovimpute.vectors.handover.gensim_vectors import to_gensim

        return to_gensim(self)

    def to_model2vec(self, model: "StaticModel | None" = None) -> "StaticModel":
        """Make a model2vec model, which sentence-transformers can load once it is saved.

        Parameters
        ----------
        model : model2vec.StaticModel, optional
            The model that was the pretrained table. The result is then a copy of it with the new words added.

        Returns
        -------
        model2vec.StaticModel

        Examples
        --------
        >>> impute(model, "train.csv").to_model2vec(model).save_pretrained("mine")  # doctest: +SKIP
        """
        require("model2vec", "to_model2vec")
        from oovimpute.vectors.handover.static_model import extended, from_words

        return from_words(self) if model is None else extended(model, self)

    def to_torch(self, vocabulary: Vocabulary | None = None, *, freeze: bool = True) -> "Embedding":
        """Hand the vectors to PyTorch.

        Parameters
        ----------
        vocabulary : list of str, or dict from word to id, optional
            As in `matrix`.
        freeze : bool
            Keep the rows out of training.

        Returns
        -------
        torch.nn.Embedding
            Its `padding_idx` is the id of a padding token, such as "<pad>", or else 0 if no vector belongs to that.

        Examples
        --------
        >>> layer = vectors.to_torch({"idea": 1, "stoopid": 2})  # doctest: +SKIP
        """
        torch = require("torch", "to_torch")
        if not isinstance(vocabulary, Mapping | None):
            vocabulary = word_list(vocabulary, "vocabulary")
        ids = (
            vocabulary
            if isinstance(vocabulary, Mapping)
            else {w: at for at, w in enumerate(vocabulary or self.words, vocabulary is None)}
        )
        matrix = self.matrix(vocabulary)
        named = [number for word, number in ids.items() if PADDING.fullmatch(word)]
        padding = next((at for at in [*named, 0] if at < len(matrix) and not matrix[at].any()), None)
        return torch.nn.Embedding.from_pretrained(torch.from_numpy(matrix), freeze=freeze, padding_idx=padding)

    def to_spacy(self, nlp: "Language", *, replace: bool = False) -> "Language":
        """Add these vectors to a spaCy pipeline's own. With a result of the blend, every token then has one.

        Parameters
        ----------
        nlp : spacy.Language
        replace : bool
            Drop the pipeline's vectors. Vectors of another space do that anyway, unless a component was trained on the
            old ones: that is an error.

        Returns
        -------
        spacy.Language
            The same pipeline.

        Examples
        --------
        >>> vectors.to_spacy(spacy.blank("en"))("a stoopid idea").vector  # doctest: +SKIP
        """
        require("spacy.vectors", "to_spacy", "spacy")
        from oovimpute.vectors.handover.spacy_vectors import to_spacy

        return to_spacy(self, nlp, replace)


def _ids_of(vocabulary: Mapping[str, int]) -> np.ndarray:
    owners: dict[int, str] = {}
    for word, number in vocabulary.items():
        check_count(f"the id of {excerpt(word)}", number, least=0, most=100_000_000)
        if owners.setdefault(number, word) != word:
            raise OovImputeError(f"{excerpt(owners[number])} and {excerpt(word)} both have id {number}")
    return np.array(list(owners), np.int64)
