"""From a corpus's source to pieces of integer ids, and the vocabulary that they add up to."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, count, groupby
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from oovimpute.core.arrays import offsets
from oovimpute.core.errors import OovImputeError, word_list
from oovimpute.core.runtime import parallel_map, progress_bar
from oovimpute.corpus.columns import Columns
from oovimpute.corpus.pieces import Piece, Tokens
from oovimpute.corpus.sources import Document, read_documents

Tokenizer = Callable[[str], Iterable[str]]
BATCH_SIZE = 2**22  # Characters of text in a piece.
MOST_BATCHES = 8  # At a time, of some 60 MB each. One thread reads the text, and can't feed more.
_SPACE, _MARK = re.compile(r"\s"), re.compile(r"\W")


class Vocabulary:
    """Numbers words in order of appearance, and counts them."""

    def __init__(self) -> None:
        self._numbers: defaultdict[str, int] = defaultdict(count().__next__)
        self._counts = np.zeros(0, np.int64)
        self.clauses: set[str] = set()  # Words that a table would have cut.

    def add(self, words: list[str], counts: np.ndarray) -> np.ndarray:
        numbers = np.fromiter(map(self._numbers.__getitem__, words), np.int32, len(words))
        if len(self._numbers) > len(self._counts):
            self._counts = np.pad(self._counts, (0, len(self._numbers)))
        np.add.at(self._counts, numbers, counts)
        return numbers

    @property
    def words(self) -> list[str]:
        return word_list(self._numbers, "tokens")

    @property
    def counts(self) -> np.ndarray:
        return self._counts[: len(self._numbers)]

    def by_frequency(self) -> tuple[list[str], np.ndarray, np.ndarray]:
        """Return the words and counts, most frequent first, and each number's place in that order."""
        order, words = np.argsort(-self.counts, kind="stable"), self.words
        return [words[number] for number in order.tolist()], self.counts[order], np.argsort(order).astype(np.int32)


@dataclass(frozen=True)
class Reading:
    """How to read a corpus. `read_corpus` describes the options."""

    columns: str | Iterable[str] | None = None
    tokenizer: Tokenizer | None = None
    lowercase: bool = False
    encoding: str = "utf-8"
    segment: Callable[[Tokens], Tokens] | None = None  # Cuts clauses into a table's words.

    def __post_init__(self) -> None:
        if self.tokenizer is not None and not callable(self.tokenizer):
            raise OovImputeError(f"tokenizer must be a function from a text to its tokens, not {self.tokenizer!r}")
        if self.columns is not None:
            names = [self.columns] if isinstance(self.columns, str) else self.columns
            object.__setattr__(self, "columns", word_list(names, "columns"))

    def documents(self, corpus: Any) -> Iterator[Document]:
        """Yield the texts as they are, and any lists of tokens."""
        return read_documents(corpus, Columns(list(self.columns or ())), self.encoding)

    def pieces(self, corpus: Any, vocabulary: Vocabulary) -> Iterator[Piece]:
        documents = self.documents(corpus)
        if self.tokenizer is not None or self.lowercase:
            documents = map(self._prepare, documents)
        unfinished: list[np.ndarray] = []  # The ids of a long text's earlier parts.
        with progress_bar("Reading corpus", None, " tokens") as advance:
            for (words, places, lengths, clauses), counts, goes_on in parallel_map(
                self._count, _batches(documents), MOST_BATCHES
            ):
                if clauses is not None:
                    vocabulary.clauses.update(words[place] for place in np.unique(places[clauses]).tolist())
                unfinished.append(vocabulary.add(words, counts)[places])
                advance(len(places))
                if not goes_on:
                    lengths[0] += sum(map(len, unfinished[:-1]))
                    piece, unfinished = Piece(np.concatenate(unfinished), offsets(lengths)), []
                    yield piece

    def tokenize(self, text: str) -> list[str]:
        words, places, *_ = self.tokens([text])
        return [words[place] for place in places.tolist()]

    def tokens(self, documents: list[Document]) -> Tokens:
        """Split some texts, or take some lists of tokens. The words are distinct."""
        tokens = self._split(list(map(self._prepare, documents)))
        if len(set(tokens.words)) == len(tokens.words):
            return tokens
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        places = np.fromiter(map(numbers.__getitem__, tokens.words), np.int32, len(tokens.words))
        return tokens._replace(words=list(numbers), places=places[tokens.places])

    def _prepare(self, document: Document) -> Document:
        if not isinstance(document, str):
            return [token.lower() for token in document] if self.lowercase else document
        if self.tokenizer is None:
            return document
        return word_list(self.tokenizer(document.lower() if self.lowercase else document), "the tokenizer's result")

    def _count(self, batch: _Batch) -> tuple[Tokens, np.ndarray, bool]:
        tokens = self._split(batch.documents)
        return tokens, np.bincount(tokens.places, minlength=len(tokens.words)), batch.goes_on

    def _split(self, documents: list[Any]) -> Tokens:
        if isinstance(documents[0], str):
            from oovimpute.corpus.tokens import number_tokens  # By need: a job with no texts may not need numba.

            tokens = number_tokens(documents, self.lowercase)
            return tokens if tokens.clauses is None or self.segment is None else self.segment(tokens)
        # An empty token, as "a  b".split(" ") leaves, is no word.
        documents = [[token for token in tokens if token] if "" in tokens else tokens for tokens in documents]
        words = list(chain.from_iterable(documents))
        return Tokens(words, np.arange(len(words)), np.array(list(map(len, documents)), np.int64))


def no_words(corpus: Any) -> OovImputeError:
    alone = corpus[0] if isinstance(corpus, list) and len(corpus) == 1 and isinstance(corpus[0], PathLike) else corpus
    return OovImputeError(f"{f'{alone}: ' if isinstance(alone, str | PathLike) else ''}the corpus holds no words")


class _Batch(NamedTuple):
    documents: list[Any]  # All texts, or all lists of tokens.
    goes_on: bool = False  # It is a part of one long text, whose rest opens the next batch.


def _batches(documents: Iterable[Document]) -> Iterator[_Batch]:
    for kind, run in groupby(documents, type):
        batch, size, is_text = list[Document](), 0, issubclass(kind, str)
        for document in run:
            if is_text and len(document) > 2 * BATCH_SIZE:
                yield from [_Batch(batch)] if batch else ()
                batch, size = [], 0
                yield from _parts(document)  # type: ignore[arg-type]
                continue
            batch.append(document)
            size += 8 + len(document) * (1 if is_text else 8)
            if size >= BATCH_SIZE:
                yield _Batch(batch)
                batch, size = [], 0
        if batch:
            yield _Batch(batch)


def _parts(text: str) -> Iterator[_Batch]:
    """Cut a long text at white space or, if a million characters hold none, at any mark."""
    start = 0
    while (at := start + BATCH_SIZE) < len(text) and (
        cut := _SPACE.search(text, at, at + 2**20) or _MARK.search(text, at + 2**20)
    ):
        yield _Batch([text[start : cut.start()]], goes_on=True)
        start = cut.start()
    yield _Batch([text[start:]])
