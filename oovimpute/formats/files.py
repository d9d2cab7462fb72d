"""Read a vector file of any format into a table."""

import io
import re
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from oovimpute.errors import OovImputeError, naming_file
from oovimpute.formats.batches import Request, Rows, gather
from oovimpute.formats.layout import read_layout
from oovimpute.signatures import refuse_foreign, web_page_error
from oovimpute.streams import Stream, content_suffix, members, single_member
from oovimpute.vectors import Vectors

_SPACED_ROW = re.compile(rb"[^ \t]*+(?:[ \t]++(?:[-+\d.eE]|(?<=\d),(?=\d))++)++\s*+")
_CSV_END = re.compile(rb"[,;] ?\"?[-+]?\d[-+\d.eE,;\"]*+\s*+\Z")


def read_file(path: Path, request: Request) -> tuple[Vectors, bool]:
    """Return the table, and whether the request is already applied to it."""
    with members(path) as inside, single_member(path, inside).open() as stream, naming_file(path, "read"):
        refuse_foreign(stream.path, kind := stream.kind)
        if kind == "web page":
            raise web_page_error(stream.path)
        if kind == "safetensors":
            from oovimpute.formats.native import read_native

            with stream.seekable() as file:
                return read_native(stream.path, file), False
        if kind == "fasttext":
            return _read_fasttext(stream, request), True
        if kind == "parquet":
            from oovimpute.formats.frames import arrow_errors, open_parquet

            with stream.seekable() as file, arrow_errors(stream.path):
                return _table(open_parquet(stream.path, file, request), request), True
        if kind == "utf-16" and request.encoding == "utf-8":
            request = replace(request, encoding="utf-16")
        if "1 \n".encode(request.encoding) != b"1 \n" or (b"\r" in stream.head and b"\n" not in stream.head):
            return _read_recoded(stream, request), True
        return _read_rows(stream, request), True


def _table(rows: Rows, request: Request) -> Vectors:
    return Vectors._checked(*gather(rows, request))


def _read_fasttext(stream: Stream, request: Request) -> Vectors:
    from oovimpute.formats.fasttext import open_model

    with stream.seekable() as file:
        model, rows = open_model(stream.path, file, request)
    table = _table(rows, Request(encoding=request.encoding))
    table._fasttext = model
    return table


def _read_recoded(stream: Stream, request: Request) -> Vectors:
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


def _read_rows(stream: Stream, request: Request) -> Vectors:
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
