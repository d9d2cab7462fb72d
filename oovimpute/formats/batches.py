"""What every reader of vector files is asked for and yields, and the table that its batches add up to."""

import codecs
from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from oovimpute.core import protocols
from oovimpute.core.errors import DamagedFileError, OovImputeError, excerpt, warn
from oovimpute.core.runtime import progress_bar

# The largest published table of words, the multilingual ConceptNet Numberbatch, has 9.2 million.
MAX_ROWS, MAX_WORD_BYTES = 10_000_000, 2**23


@dataclass(frozen=True)
class Request:
    """The rows to read: `words` (None for all) among the first `limit`."""

    words: set[str] | None = None
    limit: int | None = None
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding)
        except (LookupError, TypeError) as error:
            raise OovImputeError(f"{self.encoding!r} isn't a text encoding") from error
        object.__setattr__(self, "encoding", codecs.lookup(self.encoding).name.removesuffix("-sig"))

    @property
    def is_whole(self) -> bool:
        return self.words is None and self.limit is None

    def select(self, index: Mapping[str, int], array: protocols.Rows) -> tuple[dict[str, int], np.ndarray]:
        """Apply the request to a table that is already read."""
        words = [word for word in islice(index, self.limit) if self.words is None or word in self.words]
        return {word: row for row, word in enumerate(words)}, array[[index[word] for word in words]]

    def encoded_words(self) -> list[bytes] | None:
        return None if self.words is None else [word.encode(self.encoding, "replace") for word in self.words]

    def check_rows(self, path: Path, rows: int) -> None:
        """Refuse a file that declares more rows than we would keep, before any is read."""
        if self.words is None and min(rows, rows if self.limit is None else self.limit) > MAX_ROWS:
            raise OovImputeError(f"{path}: it declares {rows:,} rows, {_TOO_MANY}")


_TOO_MANY = f"above the limit of {MAX_ROWS:,}; choose some with words= or limit="


class Batch(NamedTuple):
    """What a reader makes of one block of a file."""

    words: list[str]
    values: np.ndarray
    rows: int  # Rows in the block, skipped ones included.
    size: int  # Its bytes.
    mangled: int = 0  # Words with bytes that their encoding doesn't have.


class Rows(NamedTuple):
    """A file as a reader has opened it."""

    path: Path
    dim: int
    batches: Iterator[Batch]
    declared: int | None = None  # By its header.
    expected: int = 0  # Rows to reserve. Memory is taken only as they are filled.
    size: int = 0  # Bytes, if known.
    drops_blanks: bool = False  # In text, an empty word can't be told from a space or a tab.


def decode_words(path: Path, lines: bytes, encoding: str) -> tuple[list[str], int]:
    """Return the words, each of which ends in a newline, and how many of them aren't valid in the encoding."""
    if len(lines) > MAX_WORD_BYTES and max(map(len, lines.split(b"\n"))) > MAX_WORD_BYTES:
        raise OovImputeError(f"{path}: a word is longer than the limit of {MAX_WORD_BYTES:,} bytes")
    try:
        return lines.decode(encoding).split("\n")[:-1], 0
    except UnicodeError:
        raw = lines.split(b"\n")[:-1]
        words = [word.decode(encoding, "replace") for word in raw]
        return words, sum(word != data.decode(encoding, "ignore") for word, data in zip(words, raw, strict=True))


def gather(source: Rows, request: Request) -> tuple[dict[str, int], np.ndarray]:
    """Return each word's row number, and the rows."""
    path, index, repeated = source.path, dict[str, int](), list[str]()
    caps = [source.expected, MAX_ROWS, request.limit, None if request.words is None else len(request.words)]
    array = np.empty((min(cap for cap in caps if cap is not None), source.dim), np.float32)
    rows = kept = mangled = repeats = blanks = 0
    with progress_bar("Reading vectors", source.size or None, "B") as advance, ThreadPoolExecutor(1) as copier:
        copying = copier.submit(lambda: None)
        for batch in source.batches:
            start, words, values, empty = (
                len(index),
                batch.words,
                batch.values,
                source.drops_blanks and batch.words.count(""),
            )
            if (kept := kept + len(words)) > MAX_ROWS:
                raise OovImputeError(f"{path}: the number of its rows is {_TOO_MANY}")
            if request.words is not None or empty or not _add_all(index, words):
                places, again = _add_new(index, words, request.words, source.drops_blanks)
                values, repeated, repeats = values[places], repeated or again, repeats + len(again)
            copying.result()
            if len(index) > len(array):  # In place, so that the table is never held twice.
                array.resize((len(index) + len(index) // 16, source.dim), refcheck=False)
            # On another thread: the first touch of fresh memory costs as much as all the rest.
            copying = copier.submit(array.__setitem__, slice(start, len(index)), values)
            rows, mangled, blanks = rows + batch.rows, mangled + batch.mangled, blanks + empty
            advance(batch.size)
        copying.result()
    array.resize((len(index), source.dim), refcheck=False)

    if source.declared not in (None, rows) and (request.limit is None or rows < request.limit):
        cause = f"{path}, line 1: the header declares {source.declared:,} rows, but the file has {rows:,}"
        raise cut_short(cause) if rows < source.declared else OovImputeError(cause)
    if mangled:
        warn(
            f"{path}: {mangled:,} of its words aren't valid {request.encoding.upper()}, and U+FFFD stands for their "
            "bad bytes; if the file has another encoding, name it with load(..., encoding=) or convert --encoding"
        )
    if repeats:
        warn(f"{path}: {repeats:,} of its rows repeat a word, such as {excerpt(repeated[0])}; first wins")
    if blanks:
        warn(f"{path}: {blanks:,} of its rows have no word, and are left out")
    return index, array


def cut_short(cause: str) -> DamagedFileError:
    return DamagedFileError(f"{cause}; if a download was cut short, repeat it")


def _add_all(index: dict[str, int], words: list[str]) -> bool:
    """Index the words in one quick pass, if all are new. Otherwise leave the index as it was."""
    start = len(index)
    deque(map(index.setdefault, words, range(start, start + len(words)), strict=True), maxlen=0)
    if len(index) == start + len(words):
        return True
    while len(index) > start:
        index.popitem()
    return False


def _add_new(
    index: dict[str, int], words: list[str], wanted: set[str] | None, drops_blanks: bool
) -> tuple[list[int], list[str]]:
    """Index the wanted words that are new. Return their places, and the repeated words."""
    places, repeated = [], []
    for place, word in enumerate(words):
        if word in index:
            repeated.append(word)
        elif (word or not drops_blanks) and (wanted is None or word in wanted):
            index[word] = len(index)
            places.append(place)
    return places, repeated
