"""Stream a corpus into integer ids."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, groupby
from os import PathLike
from typing import Any

import numpy as np

from oovimpute.arrays import offsets
from oovimpute.corpus.sources import Document, read_documents
from oovimpute.corpus.tokens import number_tokens, tokenize
from oovimpute.errors import OovImputeError, word_list
from oovimpute.runtime import configured, progress_bar, spans

__all__ = ["Corpus", "CorpusSource", "Tokenizer", "read_corpus", "tokenize"]

Tokenizer = Callable[[str], Iterable[str]]
BATCH_SIZE = 2**22  # Characters of text held at a time.


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """A tokenised corpus. Document `i` is `ids[bounds[i] : bounds[i + 1]]`, and each id is a place in `words`."""

    words: list[str]
    ids: np.ndarray
    bounds: np.ndarray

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


CorpusSource = str | PathLike[str] | Corpus | Iterable[Any]


def read_corpus(
    corpus: CorpusSource,
    *,
    columns: str | Iterable[str] | None = None,
    tokenizer: Tokenizer | None = None,
    lowercase: bool = False,
    encoding: str = "utf-8",
    progress: bool = False,
) -> Corpus:
    """Read and tokenise a corpus, in one pass. Its words come most frequent first, then in order of appearance.

    Parameters
    ----------
    corpus : path, list of Path, or iterable
        One `str` or `Path` is a file or a folder. Any other iterable holds `Path`s, texts or lists of tokens.
    columns : list of str, optional
        The text columns of CSV files or of a dataframe. Each cell is a document.
    tokenizer : callable, optional
        Turns a text into its tokens, in place of `tokenize`.
    lowercase : bool
        Lower-case texts and tokens.
    encoding : str
        The encoding of files.
    """
    if isinstance(corpus, Corpus) and not lowercase:
        return corpus
    if tokenizer is not None and not callable(tokenizer):
        raise OovImputeError(f"tokenizer must be a function from a text to its tokens, not {tokenizer!r}")
    names = None if columns is None else word_list([columns] if isinstance(columns, str) else columns, "columns")
    documents = (_prepare(document, tokenizer, lowercase) for document in read_documents(corpus, names, encoding))

    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    ids, sizes = [], []
    with configured(progress=progress), progress_bar("Reading corpus", None, " tokens") as bar:
        for batch in _batches(documents):
            words, places, lengths = _split(batch)
            ids.append(np.fromiter(map(numbers.__getitem__, words), np.int32, len(words))[places])
            sizes.append(lengths)
            bar.update(len(ids[-1]))
    if not numbers:
        named = f"{corpus}: " if isinstance(corpus, str | PathLike) else ""
        raise OovImputeError(f"{named}the corpus holds no words")
    return _by_frequency(Corpus(word_list(numbers, "tokens"), np.concatenate(ids), offsets(np.concatenate(sizes))))


def _prepare(document: Document, tokenizer: Tokenizer | None, lowercase: bool) -> Document:
    if isinstance(document, str):
        text = document.lower() if lowercase else document
        return text if tokenizer is None else word_list(tokenizer(text), "the tokenizer's result")
    return [token.lower() for token in document] if lowercase else document


def _batches(documents: Iterable[Document]) -> Iterator[list[Any]]:
    """Yield lists of texts, and lists of token lists."""
    for kind, run in groupby(documents, lambda document: isinstance(document, str)):
        batch, size = [], 0
        for document in run:
            batch.append(document)
            size += 8 + len(document) * (1 if kind else 8)
            if size >= BATCH_SIZE:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch


def _split(batch: list[Any]) -> tuple[list[str], np.ndarray | slice, np.ndarray]:
    """Return some words, each token's place among them, and each document's length."""
    if isinstance(batch[0], str):
        return number_tokens(batch)
    # An empty token, as "a  b".split(" ") leaves, is no word.
    batch = [[token for token in tokens if token] if "" in tokens else tokens for tokens in batch]
    return list(chain.from_iterable(batch)), slice(None), np.array([len(tokens) for tokens in batch], np.int64)


def _by_frequency(corpus: Corpus) -> Corpus:
    order = np.argsort(-corpus.counts, kind="stable")
    renumbered = np.argsort(order).astype(np.int32)
    for span in spans(len(corpus.ids), 2**22):
        corpus.ids[span] = renumbered[corpus.ids[span]]
    return Corpus([corpus.words[number] for number in order.tolist()], corpus.ids, corpus.bounds)
