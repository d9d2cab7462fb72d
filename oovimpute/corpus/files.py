"""Read the documents of corpus files: text, CSV, JSON Lines and Parquet, compressed or not."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

from oovimpute.corpus.columns import Columns
from oovimpute.corpus.records import is_complete_json, json_values, parquet_cells, record_cells
from oovimpute.corpus.tables import read_rows
from oovimpute.errors import OovImputeError, excerpt
from oovimpute.streams import Stream, content_suffix, is_clutter, members, split_archive

MAX_LINE_CHARACTERS = 2**28
_TABLE_SUFFIXES, _JSON_SUFFIXES = {".csv", ".tsv", ".tab"}, {".json", ".jsonl", ".ndjson"}
# Read as plain text, these would give wrong words and no error.
_OTHER_FILES = {
    rb"%PDF-|\{\\rtf": "it is a formatted document; save it as plain text",
    rb"\xd0\xcf\x11\xe0": "it is a workbook or an office document; save it as CSV or as text",
    rb"(?s).{257}ustar(\x0000|  \x00)|7z\xbc\xaf|Rar!\x1a": "it is a tar, 7z or rar archive; unpack it first",
    rb"version https://git-lfs": "it is a Git LFS pointer; fetch the file with `git lfs pull`",
}
_UNDECODED = re.compile("[\udc80-\udcff]")


def list_files(path: Path) -> list[Path]:
    """Return a folder's files in order of name, or else `path`."""
    path = path.expanduser()
    try:
        split_archive(path)
    except OovImputeError as error:
        hint = " (one string is a path; put texts in a list)" if " " in str(path) else ""
        name = excerpt(str(path)) if "\n" in str(path) or len(str(path)) > 300 else str(path)
        raise OovImputeError(f"{str(error).replace(str(path), name)}{hint}") from error
    if not path.is_dir():
        return [path]
    return sorted(file for file in path.rglob("*") if not is_clutter(file.relative_to(path)) and file.is_file())


def read_file(source: Path | IO[bytes], columns: Columns, encoding: str) -> Iterator[Any]:
    with members(source) as inside:
        for member in inside:
            with member.open() as stream:
                yield from _read_stream(stream, columns, encoding)


def cells_of(source: object, items: Iterable[Any], columns: Columns) -> Iterator[Any]:
    """Return the items themselves or, if they are records, their text fields."""
    rest = iter(items)
    for first in rest:
        items = chain([first], rest)
        return record_cells(source, items, columns) if isinstance(first, Mapping) else items
    return rest


def _read_stream(stream: Stream, columns: Columns, encoding: str) -> Iterator[Any]:
    if stream.head.startswith(b"PAR1\x15") or content_suffix(stream.path) == ".parquet":
        yield from parquet_cells(stream, columns)
    else:
        with reading_lines(stream, encoding) as lines:
            yield from read_lines(stream.path, lines, columns)


def read_lines(path: Path, lines: Iterator[str], columns: Columns) -> Iterator[Any]:
    """Read lines as JSON, as CSV or as text."""
    start, suffix = _through_first_filled(lines), content_suffix(path)
    first, lines = "".join(start).strip(), chain(start, lines)
    if suffix in _JSON_SUFFIXES or (first[:2] in ('{"', "[{") and is_complete_json(first)):
        return cells_of(path, json_values(path, lines, suffix == ".json"), columns)
    if columns.wanted or suffix in _TABLE_SUFFIXES:
        return chain.from_iterable(read_rows(path, lines, columns))
    return lines


def _through_first_filled(lines: Iterator[str]) -> list[str]:
    start = []
    for line in lines:
        start.append(line)
        if line.strip() or len(start) == 1000:
            break
    return start


@contextmanager
def reading_lines(stream: Stream, encoding: str) -> Iterator[Iterator[str]]:
    for signature, cause in _OTHER_FILES.items():
        if re.match(signature, stream.head):
            raise OovImputeError(f"{stream.path}: {cause}")
    try:
        # Excel's "Unicode text" and PowerShell's output say in their first bytes what they are.
        encoding = "utf-16" if stream.is_utf16 and codecs.lookup(encoding).name == "utf-8" else encoding
        yield _lines(stream.path, io.TextIOWrapper(stream.file, encoding, "surrogateescape", newline=""))
    except (LookupError, UnicodeError) as error:
        raise OovImputeError(f"{stream.path}: can't read it as {encoding}: {error}") from error


def _lines(path: Path, file: io.TextIOWrapper) -> Iterator[str]:
    for number, line in enumerate(iter(partial(file.readline, MAX_LINE_CHARACTERS), ""), 1):
        if number > 1 and line.isascii() and len(line) < MAX_LINE_CHARACTERS:
            yield line
            continue
        if len(line) == MAX_LINE_CHARACTERS:
            raise OovImputeError(f"{path}, line {number}: longer than the limit of {MAX_LINE_CHARACTERS:,} characters")
        if (number == 1 and "\0" in line) or _UNDECODED.search(line):
            raise OovImputeError(
                f"{path}, line {number}: this isn't {file.encoding} text; save the file as UTF-8, or name its "
                "encoding (such as cp1252 or utf-16) with encoding= or --encoding"
            )
        yield line.removeprefix("\ufeff")
