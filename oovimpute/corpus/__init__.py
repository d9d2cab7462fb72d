"""Stream a corpus into integer ids."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np

from oovimpute.corpus.numbering import Piece, Reading, Tokenizer, Vocabulary, no_words
from oovimpute.corpus.shards import Call, Result, Shard
from oovimpute.errors import OovImputeError, word_list
from oovimpute.runtime import configured, parallel_map, spans

__all__ = ["Corpus", "CorpusSource", "Tokenizer", "read_corpus"]


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """A tokenised corpus. Document `i` is `ids[bounds[i] : bounds[i + 1]]`, and each id is a place in `words`."""

    words: list[str]
    ids: np.ndarray
    bounds: np.ndarray

    def __post_init__(self) -> None:
        words, ids, bounds = word_list(self.words), np.asarray(self.ids), np.asarray(self.bounds)
        if any(array.ndim != 1 or (array.size and array.dtype.kind not in "iu") for array in (ids, bounds)):
            raise OovImputeError("a corpus's ids and bounds must each be one row of whole numbers")
        if len(set(words)) != len(words):
            raise OovImputeError("a corpus's words must be distinct")
        if ids.size and not 0 <= ids.min() <= ids.max() < len(words):
            raise OovImputeError(f"a corpus of {len(words):,} words has ids from {ids.min():,} to {ids.max():,}")
        if not bounds.size or bounds[0] != 0 or bounds[-1] != len(ids) or (bounds[1:] < bounds[:-1]).any():
            raise OovImputeError(f"a corpus's bounds must rise from 0 to its number of ids, {len(ids):,}")
        vars(self).update(
            words=words, ids=np.require(ids, np.int32, ["C", "W"]), bounds=np.require(bounds, np.int64, ["C", "W"])
        )

    @cached_property
    def counts(self) -> np.ndarray:
        """How often each word occurs."""
        # In pieces, because bincount widens its input.
        parts = (np.bincount(self.ids[span], minlength=len(self.words)) for span in spans(len(self.ids), 2**24))
        return sum(parts, np.zeros(len(self.words), np.int64))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __iter__(self) -> Iterator[list[str]]:
        for start, end in zip(self.bounds, self.bounds[1:], strict=False):
            yield [self.words[number] for number in self.ids[start:end].tolist()]

    def __repr__(self) -> str:
        return f"<Corpus: {len(self):,} documents, {len(self.ids):,} tokens, {len(self.words):,} words>"

    @property
    def starts(self) -> np.ndarray:
        return np.array([0, len(self.ids)])

    def map(self, function: Callable[..., Result], calls: Iterable[Call]) -> Iterator[Result]:
        """Serve as a `Sharded` corpus of one shard."""
        whole = Shard(self.ids, self.bounds, 0, np.arange(len(self.words), dtype=np.int32), self.counts)
        return parallel_map(lambda call: function(whole, *call[1:]), calls)


CorpusSource = str | PathLike[str] | Corpus | Iterable[Any] | Any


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
    """
    if isinstance(corpus, Corpus) and len(corpus.ids) and not lowercase:
        return corpus
    vocabulary = Vocabulary()
    with configured(progress=progress, uses_blas=False):
        ids, bounds = Piece.joining(Reading(columns, tokenizer, lowercase, encoding).pieces(corpus, vocabulary))
    words, _, places = vocabulary.by_frequency()
    if not words and not allow_empty:
        raise no_words(corpus)
    for span in spans(len(ids), 2**22):
        ids[span] = places[ids[span]]
    return Corpus(words, ids, bounds)
