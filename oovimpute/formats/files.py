"""Read a vector file of any format into a table."""

import io
import re
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from oovimpute.core import protocols
from oovimpute.core.errors import OovImputeError, naming_file
from oovimpute.core.signatures import refuse_foreign, web_page_error
from oovimpute.core.streams import Stream, content_suffix, members, single_member
from oovimpute.formats.batches import Request, Rows, gather
from oovimpute.formats.layout import read_layout
from oovimpute.formats.ngrams import Model
from oovimpute.formats.oov import Stored

_SPACED_ROW = re.compile(rb"[^ \t]*+(?:[ \t]++(?:[-+\d.eE]|(?<=\d),(?=\d))++)++\s*+")
_CSV_END = re.compile(rb"[,;] ?\"?[-+]?\d[-+\d.eE,;\"]*+\s*+\Z")


class FileTable(NamedTuple):
    rows: Mapping[str, int]
    array: protocols.Rows
    ngrams: Model | None = None  # Of a fastText model.
    stored: Stored | None = None  # All the arrays of an `.oov` file that was read whole.


def read_file(path: Path, request: Request) -> FileTable:
    with members(path) as inside, single_member(path, inside).open() as stream, naming_file(path, "read"):
        refuse_foreign(stream.path, kind := stream.kind)
        if kind == "web page":
            raise web_page_error(stream.path)
        if kind == "safetensors":
            with stream.seekable() as file:
                return _read_oov(Stored(stream.path, file), request)
        if kind == "fasttext":
            return _read_fasttext(stream, request)
        if kind == "parquet":
            from oovimpute.formats.frames import arrow_errors, open_parquet

            with stream.seekable() as file, arrow_errors(stream.path):
                return _table(open_parquet(stream.path, file, request), request)
        if kind == "utf-16" and request.encoding == "utf-8":
            request = replace(request, encoding="utf-16")
        if "1 \n".encode(request.encoding) != b"1 \n" or (b"\r" in stream.head and b"\n" not in stream.head):
            return _read_recoded(stream, request)
        return _read_rows(stream, request)


def _table(rows: Rows, request: Request) -> FileTable:
    return FileTable(*gather(rows, request))


def _read_oov(stored: Stored, request: Request) -> FileTable:
    index, array = stored.table()
    return FileTable(index, array, None, stored) if request.is_whole else FileTable(*request.select(index, array))


def _read_fasttext(stream: Stream, request: Request) -> FileTable:
    from oovimpute.formats.fasttext import open_model

    with stream.seekable() as file:
        model, rows = open_model(stream.path, file, request)
    return FileTable(*gather(rows, Request(encoding=request.encoding)), model)


def _read_recoded(stream: Stream, request: Request) -> FileTable:
    """Read UTF-16, as PowerShell writes it, or lines that end in a lone carriage return."""
    text = io.TextIOWrapper(stream.file, request.encoding, "surrogateescape")
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="surrogateescape", newline="\n") as copy:
        try:
            shutil.copyfileobj(text, copy)
        except UnicodeError as error:
            raise OovImputeError(f"{stream.path}: it isn't {request.encoding.upper()} text: {error}") from error
        copy.seek(0)
        recoded = Stream(stream.path, copy.buffer, copy.buffer)  # type: ignore[arg-type]
        return _read_rows(recoded, replace(request, encoding="utf-8"))


def _read_rows(stream: Stream, request: Request) -> FileTable:
    if _is_csv(stream):
        from oovimpute.formats.frames import arrow_errors, open_csv

        with arrow_errors(stream.path):
            return _table(open_csv(stream, request), request)
    layout = read_layout(stream)
    request.check_rows(layout.path, layout.rows or 0)
    # Imported by need: binary files are read without numba.
    if layout.binary:
        from oovimpute.formats.binary import read_batches
    else:
        from oovimpute.formats.text import read_batches
    batches = read_batches(layout, stream.file, request)
    rows = Rows(layout.path, layout.dim, batches, layout.rows, layout.expected_rows, layout.size, not layout.binary)
    return _table(rows, request)


def _is_csv(stream: Stream) -> bool:
    """Whether commas or semicolons part the numbers of the first rows. A word such as "1,000" doesn't make it so."""
    lines = [line[:2000] for line in stream.head.split(b"\n", 2)[:2] if line.strip()]
    if not lines or _SPACED_ROW.fullmatch(lines[-1]):
        return False
    is_parted = all(re.search(b"[,;]", line) for line in lines) and _CSV_END.search(lines[-1])
    return bool(is_parted or (content_suffix(stream.path) == ".csv" and re.search(b"[,;]", stream.head)))
