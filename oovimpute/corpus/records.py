"""Read the text columns of records: dicts, dataframes and Parquet."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from numbers import Number
from typing import Any

from oovimpute.core.errors import OovImputeError
from oovimpute.core.streams import Stream
from oovimpute.corpus.columns import SAMPLE_ROWS, Columns, first_few, plain

_BATCH_ROWS = 1024


def record_cells(source: object, records: Iterable[Any], columns: Columns) -> Iterator[Any]:
    """Yield the chosen fields of each record. A record may lack one, but some of the first must have it."""
    rest = (_checked(source, number, record) for number, record in enumerate(records, 1))
    sample = first_few(
        rest, lambda record: sum(len(value) for value in record.values() if isinstance(value, str | list))
    )
    if not sample:
        return
    spellings: dict[str, Any] = {}
    for name in dict.fromkeys(chain.from_iterable(sample)):
        spellings.setdefault(plain(name), name)
    names = list(dict.fromkeys([*sample[0], *spellings.values()]))
    places = columns.places(source, names, lambda place: [record.get(names[place]) for record in sample])
    chosen = [names[place] for place in places]
    for record in chain(sample, rest):
        for name in chosen:
            if name in record:
                yield _cell(record[name])
            else:  # Records from several exports may spell it differently.
                yield _cell(next((value for key, value in record.items() if plain(key) == plain(name)), None))


def _checked(source: object, number: int, record: Any) -> Mapping[Any, Any]:
    if type(record) is not dict and not isinstance(record, Mapping):
        raise OovImputeError(f"{source}: record {number:,} is {type(record).__name__}, not named fields as the first")
    return record


def _cell(value: Any) -> Any:
    """A comment that reads "42" is a number once a spreadsheet has had it."""
    return str(value) if type(value) is not str and isinstance(value, Number) and value == value else value


def frame_cells(frame: Any, columns: Columns) -> Iterator[Any]:
    """Read a dict of columns, or a table of pandas, polars, pyarrow or Hugging Face datasets."""
    names = list(frame if isinstance(frame, Mapping) else getattr(frame, "column_names", None) or frame.columns)
    source = f"the {type(frame).__name__}"

    def cells(place: int) -> Iterator[Any]:
        column = frame[names[place]]
        if isinstance(column, str) or not isinstance(column, Iterable) or len(getattr(column, "shape", ())) > 1:
            raise OovImputeError(f"{source}: {names[place]!r} isn't one column of texts")
        return map(_cell, plain_values(column))

    places = columns.places(source, names, lambda place: list(islice(cells(place), SAMPLE_ROWS)))
    if len({len(frame[names[place]]) for place in places if hasattr(frame[names[place]], "__len__")}) > 1:
        raise OovImputeError(f"{source}: its columns differ in length")
    return chain.from_iterable(zip(*map(cells, places), strict=True))


def plain_values(column: Any) -> Iterable[Any]:
    """pyarrow's arrays yield wrapped values, and polars' are slow to yield any one by one."""
    method = "to_pylist" if hasattr(column, "to_pylist") else "to_list"
    if not (hasattr(column, method) and hasattr(column, "slice")):
        return column
    starts = range(0, len(column), _BATCH_ROWS)
    return chain.from_iterable(getattr(column.slice(start, _BATCH_ROWS), method)() for start in starts)


def parquet_cells(stream: Stream, columns: Columns) -> Iterator[Any]:
    import pyarrow
    from pyarrow import parquet

    try:
        with stream.seekable() as file, parquet.ParquetFile(file, buffer_size=2**20, pre_buffer=False) as table:
            names = table.schema_arrow.names

            def sample(place: int) -> list[Any]:
                batches = table.iter_batches(SAMPLE_ROWS, columns=[names[place]])
                return [cell for batch in islice(batches, 1) for cell in batch.column(0).to_pylist()]

            chosen = [names[place] for place in columns.places(stream.path, names, sample)]
            for batch in table.iter_batches(_BATCH_ROWS, columns=list(dict.fromkeys(chosen))):
                yield from frame_cells(batch, Columns(chosen))
    except OovImputeError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError, LookupError, OverflowError) as error:
        raise OovImputeError(f"{stream.path}: this Parquet file is damaged or cut short ({error})") from error
