"""Read a vector file of any format into a table."""

import io
import shutil
import tempfile
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from oovimpute.errors import OovImputeError, check_count, excerpt, listing, naming_file, warn
from oovimpute.formats.layout import FASTTEXT_START, MAX_ROWS, NATIVE_START, Batch, Layout, read_layout
from oovimpute.runtime import progress_bar
from oovimpute.streams import Stream, members
from oovimpute.vectors import Vectors


def read_file(path: Path, wanted: set[str] | None, limit: int | None) -> tuple[Vectors, bool]:
    """Return the table, and whether `wanted` and `limit` are already applied to it."""
    with members(path) as inside:
        if len(inside) > 1:
            names = listing([member.path.name for member in inside])
            example = f"{inside[0].path}, or URL#{inside[0].path.name}"
            raise OovImputeError(f"{path}: it holds several files: {names}; name one, as in {example}")
        with inside[0].open() as stream, naming_file(path, "read"):
            if NATIVE_START.match(stream.head):
                from oovimpute.formats.native import read_native

                with stream.seekable() as file:
                    return read_native(stream.path, file), False
            if FASTTEXT_START.match(stream.head):
                return _read_fasttext(stream, wanted, limit), True
            if stream.is_utf16 or (b"\r" in stream.head and b"\n" not in stream.head):
                return _read_recoded(stream, wanted, limit), True
            return _read_rows(stream, wanted, limit), True


def _read_fasttext(stream: Stream, wanted: set[str] | None, limit: int | None) -> Vectors:
    from oovimpute.formats.fasttext import open_model

    with stream.seekable() as file:
        model, layout, batches = open_model(stream.path, file, wanted, limit)
    table = _gather(layout, batches, None, None)
    table._fasttext = model
    return table


def _read_recoded(stream: Stream, wanted: set[str] | None, limit: int | None) -> Vectors:
    """Read UTF-16, as PowerShell writes it, or lines that end in a lone carriage return."""
    text = io.TextIOWrapper(stream.file, "utf-16" if stream.is_utf16 else "utf-8", "surrogateescape")
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="surrogateescape", newline="\n") as copy:
        try:
            shutil.copyfileobj(text, copy)
        except UnicodeError as error:
            raise OovImputeError(f"{stream.path}: it starts as UTF-16 text, but isn't: {error}") from error
        copy.seek(0)
        return _read_rows(Stream(stream.path, copy.buffer, copy.buffer), wanted, limit)  # type: ignore[arg-type]


def _read_rows(stream: Stream, wanted: set[str] | None, limit: int | None) -> Vectors:
    layout = read_layout(stream)
    # Imported by need: binary files are read without numba.
    if layout.binary:
        from oovimpute.formats.binary import read_batches
    else:
        from oovimpute.formats.text import read_batches
    return _gather(layout, read_batches(layout, stream.file, wanted, limit), wanted, limit)


def _gather(layout: Layout, batches: Iterator[Batch], wanted: set[str] | None, limit: int | None) -> Vectors:
    index: dict[str, int] = {}
    array = np.empty((layout.expected_rows(wanted, limit), layout.dim), np.float32)
    repeated: list[str] = []
    rows = mangled = 0
    with progress_bar("Reading vectors", layout.size or None, "B") as bar, ThreadPoolExecutor(1) as copier:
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
            check_count(f"{layout.path}: the number of rows", rows, least=0, most=MAX_ROWS)
            bar.update(batch.size)
        copying.result()
    array.resize((len(index), layout.dim), refcheck=False)

    if layout.rows is not None and rows != layout.rows and (limit is None or rows < limit):
        raise layout.error(f"the header declares {layout.rows:,} rows, but the file has {rows:,}", line=1, cut=True)
    if mangled:
        warn(f"{layout.path}: {mangled:,} of its words aren't valid UTF-8; U+FFFD stands for their bad bytes")
    if repeated:
        warn(f"{layout.path}: {len(repeated):,} of its rows repeat a word, such as {excerpt(repeated[0])}; first wins")
    return Vectors._checked(index, array)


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
