"""A table of word vectors, and the ways to hand it over."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import repeat
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from oovimpute.core.arrays import as_rows, first_bad_row
from oovimpute.core.errors import OovImputeError, check_count, excerpt, require, warn, word_list
from oovimpute.formats.ngrams import Model
from oovimpute.formats.writing import save
from oovimpute.vectors.special import PADDING

if TYPE_CHECKING:
    from gensim.models import KeyedVectors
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
        self._adopt(words, dict(zip(words, range(len(words)), strict=True)), array)
        if len(self._words) != len(self._array):
            raise OovImputeError(f"there are {len(self._words):,} words but {len(self._array):,} rows")
        if len(self._index) != len(self._words):
            raise OovImputeError(f"the word {excerpt(Counter(self._words).most_common(1)[0][0])} is repeated")
        if (bad := first_bad_row(self._array)) is not None:
            raise OovImputeError(f"the vector of {excerpt(self._words[bad])} holds a value that isn't finite")

    @staticmethod
    def _checked(index: dict[str, int], array: np.ndarray, ngrams: Model | None = None) -> "Vectors":
        """Wrap what a reader has already checked, sparing a second pass over a large table."""
        vectors = Vectors.__new__(Vectors)
        vectors._adopt(list(index), index, array)
        vectors._fasttext = ngrams
        return vectors

    def _adopt(self, words: list[str], index: dict[str, int], array: np.ndarray) -> None:
        self._words, self._index, self._array = words, index, array.view()
        self._array.flags.writeable = False

    def __deepcopy__(self, _: object) -> "Vectors":
        return self  # Nothing in it changes, and scikit-learn's `clone` would copy gigabytes.

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._array.flags.writeable = False

    @property
    def words(self) -> list[str]:
        """The words, in the order of the rows. Don't change this list."""
        return self._words

    @property
    def array(self) -> np.ndarray:
        """The rows: read-only float32, of shape (len(words), dim)."""
        return self._array

    @property
    def dim(self) -> int:
        """The length of a row."""
        return int(self._array.shape[1])

    @property
    def has_subwords(self) -> bool:
        """Whether these come from a fastText model with n-gram vectors, which `method="subword"` needs."""
        return self._fasttext is not None and self._fasttext.longest > 0

    def __getitem__(self, word: str) -> np.ndarray:
        return self._array[self._index[word]]

    def __contains__(self, word: object) -> bool:
        return word in self._index

    def __iter__(self) -> Iterator[str]:
        return iter(self._words)

    def __len__(self) -> int:
        return len(self._words)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Mapping):
            return NotImplemented
        return len(self) == len(other) and all(w in other and np.array_equal(self[w], other[w]) for w in self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self):,} words x {self.dim}>"

    @property
    def word_index(self) -> dict[str, int]:
        """Each word's id as Keras counts them: from 1, which leaves row 0 of `matrix()` for padding."""
        return {word: number for number, word in enumerate(self._words, 1)}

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
            return np.pad(self._array, ((1, 0), (0, 0)))
        words = word_list(vocabulary, "vocabulary")
        ids = _ids_of(vocabulary) if isinstance(vocabulary, Mapping) else np.arange(len(words))
        matrix = np.zeros((ids.max(initial=-1) + 1, self.dim), np.float32)
        matrix[ids] = self._rows_for(words)
        return matrix

    def _rows_for(self, words: list[str]) -> np.ndarray:
        rows, vectors = self.rows(words), np.zeros((len(words), self.dim), np.float32)
        vectors[rows >= 0] = self._array[rows[rows >= 0]]
        if (absent := (rows < 0) & np.array([not PADDING.fullmatch(word) for word in words], bool)).any():
            warn(
                f"{absent.sum():,} of the vocabulary's words have no vector and get zeros, such as "
                f"{excerpt(words[absent.argmax()])}; impute(..., words=vocabulary) gives them one"
            )
        return vectors

    def save(self, path: str | PathLike[str]) -> None:
        """Write a file: whole, or not at all.

        Parameters
        ----------
        path : str or Path
            It ends in `.txt` (GloVe), `.vec` or `.bin` (word2vec text or binary), perhaps with `.gz`, `.bz2`, `.xz`
            or `.zst`; or in `.oov`, which keeps all of a result.

        Examples
        --------
        >>> Vectors(["a"], [[1, 2]]).save("vectors.vec")  # doctest: +SKIP
        """
        save(path, self._words, self._array, self._stored_arrays)

    def _stored_arrays(self) -> dict[str, np.ndarray]:
        return {}

    def to_gensim(self) -> "KeyedVectors":
        """Hand the vectors to gensim.

        Returns
        -------
        gensim.models.KeyedVectors
            A copy.

        Examples
        --------
        >>> vectors.to_gensim().most_similar("stoopid")  # doctest: +SKIP
        """
        keyed = require("gensim.models", "to_gensim", "gensim").KeyedVectors(self.dim)
        keyed.add_vectors(list(self._words), self._array)
        return keyed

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

    def to_spacy(self, nlp: "Language") -> "Language":
        """Make a copy of these the vectors of a spaCy pipeline, in place of any that it has.

        Parameters
        ----------
        nlp : spacy.Language

        Returns
        -------
        spacy.Language
            The same pipeline.

        Examples
        --------
        >>> vectors.to_spacy(spacy.blank("en"))("a stoopid idea").vector  # doctest: +SKIP
        """
        vectors = require("spacy.vectors", "to_spacy", "spacy").Vectors
        strings = nlp.vocab.strings
        nlp.vocab.vectors = vectors(strings=strings, data=self._array.copy(), keys=[*map(strings.add, self._words)])
        return nlp


def _ids_of(vocabulary: Mapping[str, int]) -> np.ndarray:
    owners: dict[int, str] = {}
    for word, number in vocabulary.items():
        check_count(f"the id of {excerpt(word)}", number, least=0, most=100_000_000)
        if owners.setdefault(number, word) != word:
            raise OovImputeError(f"{excerpt(owners[number])} and {excerpt(word)} both have id {number}")
    return np.array(list(owners), np.int64)
