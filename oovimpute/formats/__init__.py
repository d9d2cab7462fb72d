"""Read word vectors from files and from other libraries' objects."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from oovimpute.arrays import as_rows, unit_rows
from oovimpute.errors import OovImputeError, check_count, excerpt, naming_file, warn, word_list
from oovimpute.formats.layout import FASTTEXT_START, NATIVE_START, Batch, Layout, read_layout
from oovimpute.runtime import configured, progress_bar
from oovimpute.vectors import Vectors

# A path, `Vectors`, a dict of word to vector, or gensim's `KeyedVectors`.
Source = str | PathLike[str] | Mapping[str, Any] | Any


def load(
    source: Source,
    *,
    words: Iterable[str] | None = None,
    limit: int | None = None,
    normalize: bool = False,
    threads: int | None = None,
    progress: bool = False,
) -> Vectors:
    """Read word vectors. A file's format is told by its content.

    Parameters
    ----------
    source : path, Vectors, dict of word to vector, or gensim's KeyedVectors
        A file holds GloVe text, word2vec text or binary, or a fastText `.bin` model, or was saved as `.oov`.
        A result of `impute` that was saved so comes back whole.
    words : iterable of str, optional
        Keep only these words, in the source's order. The other rows aren't parsed.
    limit : int, optional
        Read only the source's first `limit` rows.
    normalize : bool
        Scale each row to length 1. Zero rows stay zero.
    """
    wanted = None if words is None else set(word_list(words))
    if limit is not None:
        check_count("limit", limit, least=0)
    with configured(threads, progress):
        if isinstance(source, str | PathLike):
            return _read_file(Path(source).expanduser(), wanted, limit, normalize)
        return _select(_from_object(source), wanted, limit, normalize)


def _from_object(source: Any) -> Vectors:
    if isinstance(source, Vectors):
        return source
    if hasattr(source, "index_to_key") and hasattr(source, "vectors"):
        return Vectors(source.index_to_key, source.vectors)
    if not isinstance(source, Mapping):
        raise OovImputeError(f"vectors come from a path, Vectors, a dict or KeyedVectors, not {type(source).__name__}")
    if not source:
        raise OovImputeError("the dict of vectors is empty")
    return Vectors(source, as_rows(list(source.values()), "the dict's vectors"))


def _select(table: Vectors, wanted: set[str] | None, limit: int | None, normalize: bool) -> Vectors:
    if wanted is None and limit is None and not normalize:
        return table
    words = [word for word in table.words[:limit] if wanted is None or word in wanted]
    array = table.array[table.rows(words)]
    selected = Vectors(words, unit_rows(array, out=array) if normalize else array)
    selected._fasttext = None if normalize else table._fasttext
    return selected


def _read_file(path: Path, wanted: set[str] | None, limit: int | None, normalize: bool) -> Vectors:
    with naming_file(path, "read"), path.open("rb") as file:
        if file.peek(32)[8:32].startswith(NATIVE_START):
            from oovimpute.formats.native import read_native

            return _select(read_native(path), wanted, limit, normalize)
        if FASTTEXT_START.match(file.peek(32)):
            from oovimpute.formats.fasttext import open_model

            model = open_model(path, file)
            table = _gather(model.layout, model.read_batches(wanted, limit), wanted, limit, normalize)
            table._fasttext = None if normalize else model
            return table
        layout = read_layout(path, file)
        # Imported by need: binary files are read without numba.
        if layout.binary:
            from oovimpute.formats.binary import read_batches
        else:
            from oovimpute.formats.text import read_batches
        return _gather(layout, read_batches(layout, file, wanted, limit), wanted, limit, normalize)


def _gather(
    layout: Layout, batches: Iterator[Batch], wanted: set[str] | None, limit: int | None, normalize: bool
) -> Vectors:
    index: dict[str, int] = {}
    array = np.empty((layout.expected_rows(wanted, limit), layout.dim), np.float32)
    repeated: list[str] = []
    rows = mangled = 0
    with progress_bar("Reading vectors", layout.size, "B") as bar, ThreadPoolExecutor(1) as copier:
        copying = copier.submit(lambda: None)
        for batch in batches:
            text = b"\n".join(batch.words).decode(errors="replace")
            if "\ufffd" in text:
                mangled += sum(word.decode(errors="replace").encode() != word for word in batch.words)
            start, words, values = len(index), text.split("\n") if batch.words else [], batch.values
            if wanted is not None or not _add_all(index, words):
                values = values[_add_new(index, words, wanted, repeated)]
            copying.result()
            if len(index) > len(array):  # In place, so that the table is never held twice.
                array.resize((len(index) + len(index) // 16, layout.dim), refcheck=False)
            # On another thread: the first touch of fresh memory costs as much as all the rest.
            copying = copier.submit(array.__setitem__, slice(start, len(index)), values)
            rows += batch.rows
            bar.update(batch.size)
        copying.result()
    array.resize((len(index), layout.dim), refcheck=False)

    if layout.rows is not None and rows != layout.rows and (limit is None or rows < limit):
        raise layout.error(f"the header declares {layout.rows:,} rows, but the file has {rows:,}", line=1, cut=True)
    if mangled:
        warn(f"{layout.path}: {mangled:,} of its words aren't valid UTF-8; U+FFFD stands for their bad bytes")
    if repeated:
        warn(f"{layout.path}: {len(repeated):,} of its rows repeat a word, such as {excerpt(repeated[0])}; first wins")
    return Vectors._checked(index, unit_rows(array, out=array) if normalize else array)


def _add_all(index: dict[str, int], words: list[str]) -> bool:
    """Index the words in one quick pass, if all are new. Otherwise leave the index as it was."""
    start = len(index)
    deque(map(index.setdefault, words, range(start, start + len(words))), maxlen=0)
    if len(index) == start + len(words):
        return True
    while len(index) > start:
        index.popitem()
    return False


def _add_new(index: dict[str, int], words: list[str], wanted: set[str] | None, repeated: list[str]) -> list[int]:
    """Index the wanted words that are new, and return their places. Note the repeated ones."""
    places = []
    for place, word in enumerate(words):
        if word in index:
            repeated.append(word)
        elif wanted is None or word in wanted:
            index[word] = len(index)
            places.append(place)
    return places
