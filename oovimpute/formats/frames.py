"""Read tables kept as data frames: in memory, as CSV or as Parquet. One column holds words, and the rest values."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, compress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from oovimpute.core.arrays import MAX_DIM, first_bad_row
from oovimpute.core.errors import OovImputeError, check_count, excerpt, listing
from oovimpute.core.streams import Stream
from oovimpute.formats.batches import Batch, Request, Rows
from oovimpute.formats.layout import MAX_LINE_BYTES, NUMBER, names_columns

_ROW_NUMBERS = re.compile(r"|Unnamed: \d+|__index_level_\d+__|(?i:id|index)")


@contextmanager
def arrow_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OovImputeError:
        raise
    except (pa.ArrowException, ValueError, TypeError, OSError, csv.Error) as error:
        cause = f"a line is longer than the limit of {MAX_LINE_BYTES:,} bytes" if "straddl" in str(error) else error
        raise OovImputeError(f"{path}: can't read it as a table of words and numbers: {cause}") from error


def open_frame(path: Path, frame: Any) -> Rows:
    is_pandas = hasattr(frame, "index") and hasattr(frame, "iloc")
    table = pa.Table.from_pandas(frame) if is_pandas else pa.table(frame)
    return _open(path, table.schema, table.to_batches(2**16), Request())


def open_parquet(path: Path, file: Any, request: Request) -> Rows:
    from pyarrow import parquet

    table = parquet.ParquetFile(file)
    request.check_rows(path, table.metadata.num_rows)
    return _open(path, table.schema_arrow, table.iter_batches(2**14), request)


def open_csv(stream: Stream, request: Request) -> Rows:
    from pyarrow import csv as arrow_csv

    raw = stream.file.readline(MAX_LINE_BYTES).removeprefix(codecs.BOM_UTF8) + stream.file.read(2**18)
    lines = (raw + stream.file.readline(MAX_LINE_BYTES)).splitlines(keepends=True)
    separator, start, names, sample = _find_rows(
        stream.path, [item.decode(request.encoding, "replace") for item in lines[:50]]
    )
    check_count(f"{stream.path}: the dimension", len(names) - 1, least=0, most=MAX_DIM)
    columns = list(zip(*sample, strict=True))
    are_words = [any(cells) and 2 * sum(map(_is_value, cells)) <= len(cells) for cells in columns]
    are_words[0] |= not any(are_words) and all(cell.isdigit() for cell in columns[0])  # Such as the nodes of a graph.
    if not any(are_words):
        raise OovImputeError(f"{stream.path}: its rows are all numbers and have no words; pass Vectors(words, array)")
    mark = "," if separator == ";" and any("," in cell for row in sample for cell in row if _is_value(cell)) else "."
    kinds = {name: pa.string() if is_text else pa.float64() for name, is_text in zip(names, are_words, strict=True)}
    reader = arrow_csv.open_csv(
        _Rejoined(b"".join(lines[start:]), stream.file),
        arrow_csv.ReadOptions(
            use_threads=False, block_size=MAX_LINE_BYTES, column_names=names, encoding=request.encoding
        ),
        arrow_csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            invalid_row_handler=lambda row: "error" if row.text.strip() else "skip",
        ),
        arrow_csv.ConvertOptions(column_types=kinds, decimal_point=mark),
    )
    return _open(stream.path, reader.schema, reader, request)


def _find_rows(path: Path, lines: list[str]) -> tuple[str, int, list[str], list[list[str]]]:
    """Return the separator, the first line of values, the columns' names and some rows."""
    separator = max(";,", key=lambda mark: sum(mark in line for line in lines))
    reader, ends, rows = csv.reader(lines, delimiter=separator), [0], []
    for row in reader:
        ends.append(reader.line_num)
        rows.append(row)
    filled = [at for at, row in enumerate(rows) if any(map(str.strip, row))]
    width = Counter(len(rows[at]) for at in reversed(filled)).most_common(1)[0][0] if filled else 0
    full = [at for at in filled if len(rows[at]) == width]
    data = [at for at in full if sum(map(_is_value, rows[at])) >= max(1, width // 2)]
    values = [[cell.replace(",", ".") for cell in rows[at] if _is_value(cell)] for at in data[:2]]
    texts = [" ".join(["word", *cells]).encode() for cells in values]
    if data[1:] and names_columns(texts[0], texts[1], len(values[0])):
        data = data[1:]
    if not data:
        raise OovImputeError(f"{path}: expected rows of a word and its numbers, with {separator!r} between them")
    names = next((rows[at] for at in reversed(full) if at < data[0]), [f"column {at}" for at in range(width)])
    return separator, ends[data[0]], names, [rows[at] for at in data]


def _is_value(cell: str) -> bool:
    return NUMBER.fullmatch(cell.strip().replace(",", ".").encode()) is not None and any(map(str.isdigit, cell))


class _Rejoined:
    """A stream whose first bytes were already read."""

    closed = False

    def __init__(self, start: bytes, rest: Any) -> None:
        self._start, self._rest = start, rest

    def read(self, size: int) -> bytes:
        data, self._start = self._start[:size], self._start[size:]
        return data + self._rest.read(size - len(data))


def _open(path: Path, schema: pa.Schema, parts: Iterable[pa.RecordBatch], request: Request) -> Rows:
    word_place, value_places = _choose_columns(path, schema)
    batches = _batches(path, parts, word_place, value_places, request.limit)
    first = next(batches, None)
    if first is None:
        raise OovImputeError(f"{path}: it has no rows")
    check_count(f"{path}: the dimension", first.values.shape[1], most=MAX_DIM)
    return Rows(path, first.values.shape[1], chain([first], batches))


def _choose_columns(path: Path, schema: pa.Schema) -> tuple[int, list[int]]:
    kinds = [str(getattr(kind, "value_type", kind) if pa.types.is_dictionary(kind) else kind) for kind in schema.types]
    texts = [at for at, kind in enumerate(kinds) if re.fullmatch(r"(large_)?string(_view)?", kind)]
    lists = [at for at, kind in enumerate(kinds) if "list<" in kind]
    values = lists or [
        at for at, name in enumerate(schema.names) if at not in texts and not _ROW_NUMBERS.fullmatch(name)
    ]
    # A count or a label among numbered dimensions would silently become one of them.
    numbered = {bool(re.search(r"\d", schema.names[at])) for at in values}
    if len(texts) != 1 or len(lists) > 1 or len(numbered) != 1:
        raise OovImputeError(
            f"{path}: expected one column or index of words, and only their values beside it; "
            f"its columns are {listing(schema.names)}"
        )
    return texts[0], values


def _batches(
    path: Path, parts: Iterable[pa.RecordBatch], word_place: int, value_places: list[int], limit: int | None
) -> Iterator[Batch]:
    seen = 0
    for part in filter(len, parts):
        words = [word or "" for word in part.column(word_place).to_pylist()]
        columns = [part.column(at).to_numpy(zero_copy_only=False) for at in value_places]
        with np.errstate(over="ignore"):
            rows = np.stack(columns[0]) if columns[0].dtype == object else np.stack(columns, axis=1)
            rows = rows.astype(np.float32).reshape(len(words), -1)[: None if limit is None else limit - seen]
        is_filled = np.fromiter(map(bool, words[: len(rows)]), bool) | ~np.isnan(rows).all(axis=1)
        words, rows = list(compress(words, is_filled)), rows[is_filled]
        if (bad := first_bad_row(rows)) is not None:
            raise OovImputeError(f"{path}: row {seen + bad + 1}, {excerpt(words[bad])}, lacks a value or isn't finite")
        yield Batch(words, rows, len(rows), 0)
        if (seen := seen + len(rows)) == limit:
            return
