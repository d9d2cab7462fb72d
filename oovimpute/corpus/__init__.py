"""Stream a corpus into integer ids."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from os import PathLike
from typing import IO

import numpy as np
from numpy.typing import ArrayLike

from oovimpute.core.arrays import offsets
from oovimpute.core.errors import OovImputeError, word_list
from oovimpute.core.protocols import Frame, Partitioned
from oovimpute.core.runtime import configured, parallel_map, spans
from oovimpute.corpus.numbering import Reading, Tokenizer, Vocabulary, no_words
from oovimpute.corpus.pieces import Piece, Tokens
from oovimpute.corpus.shards import Call, Shard, Sharded

__all__ = ["Corpus", "CorpusSource", "Tokenizer", "read_corpus"]


class Corpus(Sharded):
    """A tokenised corpus, as `read_corpus` returns it. Iterating gives each document's tokens.

    Parameters
    ----------
    words : list of str
        Distinct words.
    ids : array of int
        Each token's place in `words`.
    bounds : array of int
        Document `i` is `ids[bounds[i] : bounds[i + 1]]`.

    Attributes
    ----------
    counts : array of shape (len(words),)
        How often each word occurs.

    Examples
    --------
    >>> list(Corpus(["a", "b"], [0, 1, 0], [0, 2, 3]))
    [['a', 'b'], ['a']]
    """

    _reading = Reading()  # How it was read.
    _clauses: Collection[str] = ()

    def __init__(self, words: list[str], ids: ArrayLike, bounds: ArrayLike) -> None:
        self.words, ids, bounds = word_list(words), np.asarray(ids), np.asarray(bounds)
        if any(array.ndim != 1 or (array.size and array.dtype.kind not in "iu") for array in (ids, bounds)):
            raise OovImputeError("a corpus's ids and bounds must each be one row of whole numbers")
        if len(set(self.words)) != len(self.words):
            raise OovImputeError("a corpus's words must be distinct")
        if ids.size and not 0 <= ids.min() <= ids.max() < len(self.words):
            raise OovImputeError(f"a corpus of {len(self.words):,} words has ids from {ids.min():,} to {ids.max():,}")
        if not bounds.size or bounds[0] != 0 or bounds[-1] != len(ids) or (bounds[1:] < bounds[:-1]).any():
            raise OovImputeError(f"a corpus's bounds must rise from 0 to its number of ids, {len(ids):,}")
        self.ids, self.bounds = np.require(ids, np.int32, ["C", "W"]), np.require(bounds, np.int64, ["C", "W"])
        # In pieces, because bincount widens its input.
        parts = (np.bincount(self.ids[span], minlength=len(self.words)) for span in spans(len(ids), 2**24))
        self.counts, self.starts = sum(parts, np.zeros(len(self.words), np.int64)), np.array([0, len(ids)])

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __iter__(self) -> Iterator[list[str]]:
        for start, end in zip(self.bounds, self.bounds[1:], strict=False):
            yield [self.words[number] for number in self.ids[start:end].tolist()]

    def __repr__(self) -> str:
        return f"<Corpus: {len(self):,} documents, {len(self.ids):,} tokens, {len(self.words):,} words>"

    def map[Result](self, function: Callable[..., Result], calls: Iterable[Call]) -> Iterator[Result]:
        """Serve as a corpus of one shard."""
        whole = Shard(self.ids, self.bounds, 0, np.arange(len(self.words), dtype=np.int32), self.counts)
        return parallel_map(lambda call: function(whole, *call[1:]), calls)


Document = str | PathLike[str] | Iterable[str] | Mapping[str, object] | None
CorpusSource = str | PathLike[str] | IO[bytes] | Iterable[Document] | Frame | Partitioned | Sharded


def read_corpus(
    corpus: CorpusSource,
    *,
    columns: str | Iterable[str] | None = None,
    tokenizer: Tokenizer | None = None,
    lowercase: bool = False,
    encoding: str = "utf-8",
    allow_empty: bool = False,
    progress: bool = False,
) -> Corpus:
    """Read and tokenise a corpus, in one pass. Its words come most frequent first, then in order of appearance.

    Parameters
    ----------
    corpus : path, list of Path, table, or iterable
        One `str` or `Path` is a file or a folder, and "-" is standard input. A table is one of pandas, polars,
        pyarrow, Dask or Hugging Face datasets. Any other iterable holds `Path`s, texts, lists of tokens or dicts.
    columns : list of str, optional
        The text columns of a table. Each cell is a document. By default, the one obvious text column.
    tokenizer : callable, optional
        Turns a text into its tokens, in place of `tokenize`.
    lowercase : bool
        Lower-case texts and tokens.
    encoding : str
        The encoding of files.
    allow_empty : bool
        A corpus with no words is otherwise an error.
    progress : bool
        Show a progress bar, on a terminal only.

    Returns
    -------
    Corpus
        It can be passed to several calls, which then don't read the text again.

    Examples
    --------
    >>> corpus = read_corpus(["A rose is a rose.", ""], lowercase=True)
    >>> corpus.words, corpus.counts.tolist(), len(corpus)
    (['a', 'rose', 'is'], [2, 2, 1], 2)
    """
    with configured(progress=progress, uses_blas=False):
        return read_whole(corpus, Reading(columns, tokenizer, lowercase, encoding), allow_empty)


def read_whole(corpus: CorpusSource, reading: Reading, allow_empty: bool = False) -> Corpus:
    if isinstance(corpus, Corpus) and len(corpus.ids):
        corpus = _segmented(corpus, reading)
        if not reading.lowercase:
            return corpus
    vocabulary = Vocabulary()
    result = _by_frequency(vocabulary, Piece.joining(reading.pieces(corpus, vocabulary)))
    if not result.words and not allow_empty:
        raise no_words(corpus)
    result._reading = (
        replace(corpus._reading, lowercase=True) if isinstance(corpus, Corpus) else replace(reading, segment=None)
    )
    return result


def _by_frequency(vocabulary: Vocabulary, piece: Piece) -> Corpus:
    words, counts, places = vocabulary.by_frequency()
    for span in spans(len(piece.ids), 2**22):
        piece.ids[span] = places[piece.ids[span]]
    corpus = Corpus([], [], [0])  # Its checks would pass over all the ids again.
    corpus.words, corpus.counts, corpus.ids, corpus.bounds = words, counts, *piece
    corpus.starts, corpus._clauses = np.array([0, len(piece.ids)]), vocabulary.clauses
    return corpus


def _segmented(corpus: Corpus, reading: Reading) -> Corpus:
    """Cut the clauses of a corpus that was read before its table was known."""
    if not corpus._clauses or reading.segment is None:
        return corpus
    clauses = np.array([word in corpus._clauses for word in corpus.words])[corpus.ids]
    words, places, lengths, _ = reading.segment(Tokens(corpus.words, corpus.ids, np.diff(corpus.bounds), clauses))
    numbers = (vocabulary := Vocabulary()).add(words, np.bincount(places, minlength=len(words)))
    result = _by_frequency(vocabulary, Piece(numbers[places], offsets(lengths)))
    result._reading = corpus._reading
    return result
