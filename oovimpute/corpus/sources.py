"""Turn files, folders and iterables into one stream of documents."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any, TextIO

from oovimpute.corpus.tables import read_cells
from oovimpute.errors import OovImputeError, excerpt, naming_file, word_list

Document = str | list[str]

MAX_LINE_CHARACTERS = 2**28
_TABLE_SUFFIXES = {".csv", ".tsv", ".tab"}
# Read as plain text, these would give wrong words and no error.
_UNREAD_SUFFIXES = {".json", ".jsonl", ".ndjson", ".parquet", ".xls", ".xlsx", ".gz", ".bz2", ".xz", ".zip", ".pdf"}
_UNDECODED = re.compile("[\udc80-\udcff]")


def read_documents(corpus: Any, columns: list[str] | None, encoding: str) -> Iterator[Document]:
    if isinstance(corpus, str | PathLike):
        corpus = [Path(corpus)]
    elif hasattr(corpus, "columns") or isinstance(corpus, Mapping):
        corpus = _frame_cells(corpus, columns)
    elif isinstance(corpus, bytes) or not isinstance(corpus, Iterable):
        raise OovImputeError(f"a corpus is a path or an iterable of texts, not {type(corpus).__name__}")
    for number, item in enumerate(corpus):
        if isinstance(item, str):
            yield item
        elif isinstance(item, PathLike):
            for path in _files(Path(item).expanduser()):
                yield from _read_file(path, columns, encoding)
        elif isinstance(item, Iterable) and not isinstance(item, bytes | Mapping):
            yield word_list(item, f"the tokens of document {number}")
        elif item is None or str(item) in ("nan", "<NA>"):  # A dataframe's empty cell.
            yield ""
        else:
            raise OovImputeError(f"document {number} must be a text or a list of tokens, not {type(item).__name__}")


def _frame_cells(frame: Any, columns: list[str] | None) -> Iterator[Any]:
    present = list(getattr(frame, "columns", frame))
    if not columns or not set(columns) <= set(present):
        raise OovImputeError(f"name the text columns with columns=[...]; there are {present[:50]}")
    return chain.from_iterable(zip(*(frame[column] for column in columns), strict=True))


def _files(path: Path) -> list[Path]:
    try:
        if not path.is_dir():
            path.stat()
            return [path]
    except (OSError, ValueError) as error:
        hint = " (one string is a path; put texts in a list)" if " " in str(path) else ""
        name = excerpt(str(path)) if "\n" in str(path) or len(str(path)) > 300 else path
        raise OovImputeError(f"{name}: can't read it: {getattr(error, 'strerror', error)}{hint}") from error
    visible = (file for file in path.rglob("*") if not any(p.startswith(".") for p in file.relative_to(path).parts))
    return sorted(file for file in visible if file.is_file())


def _read_file(path: Path, columns: list[str] | None, encoding: str) -> Iterator[str]:
    suffix = path.suffix.lower()
    if suffix in _UNREAD_SUFFIXES:
        raise OovImputeError(f"{path}: a corpus file is plain text or CSV, not {suffix}; convert it or pass its texts")
    try:
        with naming_file(path, "read"), path.open(encoding=encoding, errors="surrogateescape", newline="") as file:
            lines = _lines(path, file)
            yield from read_cells(path, lines, columns) if columns or suffix in _TABLE_SUFFIXES else lines
    except (LookupError, UnicodeError) as error:
        raise OovImputeError(f"{path}: can't read it as {encoding}: {error}") from error


def _lines(path: Path, file: TextIO) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS), ""), 1):
        if len(line) == MAX_LINE_CHARACTERS:
            raise OovImputeError(f"{path}, line {number}: longer than the limit of {MAX_LINE_CHARACTERS:,} characters")
        if (number == 1 and "\0" in line) or (not line.isascii() and _UNDECODED.search(line)):
            raise OovImputeError(
                f"{path}, line {number}: this isn't {file.encoding} text; save the file as UTF-8, or name its "
                "encoding (such as cp1252 or utf-16) with encoding= or --encoding"
            )
        yield line.removeprefix("\ufeff")
