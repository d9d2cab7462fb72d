"""Read the documents of corpus files: text, CSV, JSON Lines and Parquet, compressed or not."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import IO, Any

from oovimpute.core.errors import OovImputeError
from oovimpute.core.streams import Stream, content_suffix, is_clutter, members, split_archive
from oovimpute.corpus.columns import Columns
from oovimpute.corpus.json_values import json_values, starts_as_json
from oovimpute.corpus.records import parquet_cells, record_cells
from oovimpute.corpus.tables import read_rows
from oovimpute.corpus.text import Text, reading_text

_TABLE_SUFFIXES, _JSON_SUFFIXES = {".csv", ".tsv", ".tab"}, {".json", ".jsonl", ".ndjson"}
SUFFIXES = {".txt", ".parquet", ".zip", *_TABLE_SUFFIXES, *_JSON_SUFFIXES}


def list_files(path: Path) -> list[Path]:
    """Return a folder's files in order of name, or else `path`."""
    path = path.expanduser()
    try:
        split_archive(path)
    except OovImputeError as error:
        hint = " (one string is a path; put texts in a list)" if " " in str(path) else ""
        raise OovImputeError(f"{error}{hint}") from error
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
    if is_parquet(stream):
        yield from parquet_cells(stream, columns)
    else:
        with reading_text(stream, encoding) as text:
            yield from read_text(text, columns)


def is_parquet(stream: Stream) -> bool:
    return stream.kind == "parquet" or content_suffix(stream.path) == ".parquet"


def read_text(text: Text, columns: Columns) -> Iterator[Any]:
    """Read JSON, CSV or plain lines."""
    if is_plain_lines(text, columns):
        return text.lines()
    if _is_json(text):
        return cells_of(text.path, json_values(text, content_suffix(text.path) == ".json"), columns)
    return chain.from_iterable(read_rows(text, columns))


def is_plain_lines(text: Text, columns: Columns) -> bool:
    return not (columns.wanted or content_suffix(text.path) in _TABLE_SUFFIXES or _is_json(text))


def _is_json(text: Text) -> bool:
    return content_suffix(text.path) in _JSON_SUFFIXES or starts_as_json(text)
