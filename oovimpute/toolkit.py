"""Plumbing that programs built on the library can share with it."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from oovimpute.errors import OovImputeError, require
from oovimpute.outputs import replacing
from oovimpute.reporting.markup import Html, bar_chart, page, table, tag
from oovimpute.runtime import thread_count

__all__ = [
    "Html",
    "bar_chart",
    "connect",
    "markdown_table",
    "page",
    "read_table",
    "replacing",
    "table",
    "tag",
    "thread_count",
]


def connect(address: str) -> Any:
    """Return a client of the Dask scheduler at `address`."""
    client = require("distributed", "running on a cluster", '"dask[distributed]"').Client
    try:
        return client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise OovImputeError(f"{address}: can't reach a Dask scheduler there: {error}") from error


def read_table(path: Path, columns: list[str]) -> list[list[str]]:
    """Return the rows of a CSV file's named columns. It is read as a corpus is: any separator, case or compression."""
    from oovimpute.corpus.columns import Columns
    from oovimpute.corpus.tables import read_rows
    from oovimpute.corpus.text import reading_text
    from oovimpute.streams import members, single_member

    with members(path) as inside, single_member(path, inside).open() as stream, reading_text(stream, "utf-8") as text:
        return list(read_rows(text, Columns(columns)))


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, *rows]
    widths = [max(len(line[column]) for line in lines) for column in range(len(header))]
    lines.insert(1, ["-" * width for width in widths])
    return "".join("| " + " | ".join(map(str.ljust, line, widths)) + " |\n" for line in lines)
