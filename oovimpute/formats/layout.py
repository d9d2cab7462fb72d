"""Tell a vector file's format and shape from its first bytes."""

import codecs
import os
import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from oovimpute.arrays import MAX_DIM
from oovimpute.errors import DamagedFileError, OovImputeError
from oovimpute.streams import WEB_PAGE, Stream, web_page_error

BLOCK_BYTES = 2**21
MAX_WORD_BYTES, MAX_LINE_BYTES, MAX_ROWS = 2**23, 2**24, 100_000_000
NATIVE_START = re.compile(rb'.{4}\0{4}\{"', re.DOTALL)  # The length of a JSON header, and its start.
# A magic number or, in the first models, a small dimension and then the codes of the loss and the model.
FASTTEXT_START = re.compile(rb"\xba\x16\x4f\x2f|..\0\0.{20}[\x01-\x04]\0{3}[\x01-\x03]\0{3}", re.DOTALL)
NUMBER = re.compile(rb"[-+]?(?:(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?|nan|inf|infinity)", re.IGNORECASE)
FIELD = re.compile(rb"[^ \t\r\n]+")

_HEADER = re.compile(rb"\s*+(\d{1,18})[ \t]+(\d{1,18})[ \t\r]*(?:\n|\Z)")
_NOT_TEXT = re.compile(rb"[\x00-\x08\x0e-\x1f\x80-\xff]")
_OTHER_FILES = {
    rb"(?s).{257}ustar(\x0000|  \x00)|7z\xbc\xaf|Rar!\x1a": "it is a tar, 7z or rar archive; unpack it first",
    rb"\x1f\x8b|PK\x03\x04": "it is compressed twice; unpack it once",
    rb"[ -~]\x00": "it is UTF-16 text with no byte-order mark; save it as UTF-8",
    rb"\x93NUMPY": "it is a numpy array, which has no words; pass Vectors(words, array) instead",
    rb"version https://git-lfs": "it is a Git LFS pointer; fetch the file with `git lfs pull`",
    rb"\x80[\x02-\x05]": "it is a pickle, which is never opened; pass the loaded KeyedVectors instead",
}


class Batch(NamedTuple):
    """What a reader makes of one block of a file."""

    words: list[bytes]
    values: np.ndarray
    rows: int  # Rows in the block, skipped ones included.
    size: int  # Its bytes.


@dataclass(frozen=True)
class Layout:
    path: Path
    size: int  # Zero if it isn't known.
    body: bytes  # What has been read past the header.
    dim: int = 0
    rows: int | None = None  # As the header declares.
    first_line: int = 1
    binary: bool = False

    def error(self, cause: str, line: int | None = None, cut: bool = False) -> OovImputeError:
        place = f"{self.path}" if line is None else f"{self.path}, line {line}"
        if cut:
            return DamagedFileError(f"{place}: {cause}; if a download was cut short, repeat it")
        return OovImputeError(f"{place}: {cause}")

    def expected_rows(self, wanted: set[str] | None, limit: int | None) -> int:
        """Return a number of rows to reserve. Memory is taken only as they are filled."""
        counts = [self.size // ((4 if self.binary else 2) * self.dim), self.rows, limit, wanted and len(wanted)]
        if self.rows is None:
            counts.append(int(1.05 * self.size / len(self.body) * (self.body.count(b"\n") + 1)))
        return min(count for count in counts if isinstance(count, int))


def read_layout(stream: Stream) -> Layout:
    head = stream.file.read(BLOCK_BYTES).removeprefix(codecs.BOM_UTF8)
    if head.count(b"\n") < 2:  # The first row may be longer.
        head += stream.file.read(MAX_LINE_BYTES)
    layout = Layout(stream.path, os.fstat(stream.on_disk.fileno()).st_size if stream.on_disk else 0, head)
    if not head.strip():
        raise layout.error("the file is empty", cut=True)
    if WEB_PAGE.match(head[:4096]):
        raise web_page_error(stream.path)
    for signature, cause in _OTHER_FILES.items():
        if re.match(signature, head[:4096]):
            raise layout.error(cause)
    if header := _HEADER.match(head):
        rows, dim, body = int(header[1]), int(header[2]), head[header.end() :]
        first_line = 1 + header[0].count(b"\n")
        layout = replace(layout, body=body, dim=dim, rows=rows, first_line=first_line, binary=_is_binary(body, dim))
    else:
        # The commonest count, so that one odd row is reported as such, even if it comes first.
        lines = islice(re.finditer(rb"\S[^\n]*", head), 9)
        layout = replace(layout, dim=Counter(_count_values(line[0]) for line in lines).most_common(1)[0][0])
    if layout.dim == 0:
        raise layout.error("expected a word and then its numbers, with spaces between them and decimal points", line=1)
    if layout.dim > MAX_DIM:
        raise layout.error(f"the dimension is {layout.dim:,}, above the limit of {MAX_DIM:,}", line=1)
    if (layout.rows or 0) > MAX_ROWS:
        raise layout.error(f"the header declares {layout.rows:,} rows, above the limit of {MAX_ROWS:,}", line=1)
    return layout


def read_after(start: np.ndarray, file: BinaryIO, size: int) -> np.ndarray:
    """Return the bytes `start`, followed by up to `size` more from the file."""
    block = np.empty(len(start) + size, np.uint8)
    block[: len(start)] = start
    return block[: len(start) + file.readinto(block[len(start) :])]  # type: ignore[attr-defined]


def _count_values(line: bytes) -> int:
    fields = line.rsplit(maxsplit=MAX_DIM + 1)[1:]
    return sum(1 for _ in takewhile(NUMBER.fullmatch, reversed(fields)))


def _is_binary(body: bytes, dim: int) -> bool:
    """Judge by what follows the first word. A faulty text row counts as text, for the sake of its error message."""
    body = body.lstrip()
    line = body.partition(b"\n")[0]
    if _count_values(line) >= dim:
        # Raw floats can spell a digit or two before a newline, but the bytes after them give it away.
        return dim <= 2 and b"\0" in body[: len(line) + 4 * dim]
    values = body.partition(b" ")[2][: 4 * dim]
    if _NOT_TEXT.search(values):
        return _count_values(line) < 3
    return len(values) == 4 * dim and not any(NUMBER.fullmatch(f.replace(b",", b".")) for f in FIELD.findall(line)[1:])
