"""Read tables kept as data frames: in memory, as CSV or as Parquet. One column holds words, and the rest values."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from oovimpute.arrays import MAX_DIM, first_bad_row
from oovimpute.errors import OovImputeError, check_count, excerpt, listing
from oovimpute.formats.batches import Batch, Request, Rows
from oovimpute.formats.layout import MAX_LINE_BYTES, NUMBER
from oovimpute.streams import Stream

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


def open_csv(stream: Stream, separator: str, request: Request) -> Rows:
    from pyarrow import csv as arrow_csv

    lines = [stream.file.readline(MAX_LINE_BYTES).decode(request.encoding, "replace") for _ in range(2)]
    first, second = (next(csv.reader([line.lstrip("\ufeff")], delimiter=separator), []) for line in lines)
    check_count(f"{stream.path}: the dimension", len(first) - 1, least=0, most=MAX_DIM)
    is_number = [NUMBER.fullmatch(cell.strip().encode()) is not None for cell in first]
    counts_up = [cell.strip() for cell in first[-2:]] in (
        [str(n - 1), str(n)] for n in range(len(first) - 3, len(first))
    )
    has_header = not is_number[-1] or (counts_up and any("." in cell for cell in second[1:]))
    if all(is_number) and "." in first[0]:
        raise OovImputeError(f"{stream.path}: its rows are all numbers and have no words; pass Vectors(words, array)")
    names = first if has_header else ["word", *map(str, range(1, len(first)))]
    word_place = int(len(names) > 2 and bool(_ROW_NUMBERS.fullmatch(names[0])) and not re.search(r"\d", names[1]))
    word_place *= len(second) > 1 and not NUMBER.fullmatch(second[1].strip().encode())
    schema = pa.schema((name, pa.string() if at <= word_place else pa.float64()) for at, name in enumerate(names))
    reader = arrow_csv.open_csv(
        _Rejoined("".join(lines[has_header:]).encode(request.encoding, "replace"), stream.file),
        arrow_csv.ReadOptions(
            use_threads=False, block_size=MAX_LINE_BYTES, column_names=names, encoding=request.encoding
        ),
        arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=True),
        arrow_csv.ConvertOptions(column_types=schema, include_columns=names[word_place:]),
    )
    return _open(stream.path, reader.schema, reader, request)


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
    return Rows(path, first.values.shape[1], (batch for own in ([first], batches) for batch in own))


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
        if (bad := first_bad_row(rows)) is not None:
            raise OovImputeError(f"{path}: row {seen + bad + 1}, {excerpt(words[bad])}, lacks a value or isn't finite")
        yield Batch(words[: len(rows)], rows, len(rows), 0)
        if (seen := seen + len(rows)) == limit:
            return
