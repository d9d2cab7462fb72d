"""Tell a vector file's format and shape from its first bytes."""

import codecs
import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from oovimpute.arrays import MAX_DIM
from oovimpute.errors import OovImputeError

BLOCK_BYTES = 2**21
MAX_LINE_BYTES = 2**22
NATIVE_START = b'{"__metadata__"'  # After the eight bytes that give the header's length.
# A magic number or, in the first models, a small dimension and then the codes of the loss and the model.
FASTTEXT_START = re.compile(rb"\xba\x16\x4f\x2f|..\0\0.{20}[\x01-\x04]\0{3}[\x01-\x03]\0{3}", re.DOTALL)
NUMBER = re.compile(rb"[-+]?(?:(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?|nan|inf|infinity)", re.IGNORECASE)
FIELD = re.compile(rb"[^ \t\r\n]+")

_HEADER = re.compile(rb"\s*+(\d{1,18})[ \t]+(\d{1,18})[ \t\r]*(?:\n|\Z)")
_NOT_TEXT = re.compile(rb"[\x00-\x08\x0e-\x1f\x80-\xff]")
_OTHER_FILES = {
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|PK\x03\x04": "it is compressed; unpack it first",
    rb"\xff\xfe|\xfe\xff|[ -~]\x00": "it is UTF-16 text; save it as UTF-8",
    rb"(?i)\s*<(!doctype html|html[ >])": "it is a web page, as a failed download leaves; download the file again",
    rb"version https://git-lfs": "it is a Git LFS pointer; fetch the file with `git lfs pull`",
    rb"\x80[\x02-\x05]": "it is a pickle, which is never opened; pass the loaded KeyedVectors instead",
    rb"[^\n]*\r[^\s][^\n]*\Z": "its lines end in a lone carriage return; save it with LF or CRLF line ends",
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
    size: int  # Zero for a pipe.
    body: bytes  # What has been read past the header.
    dim: int = 0
    rows: int | None = None  # As the header declares.
    first_line: int = 1
    binary: bool = False

    def error(self, cause: str, line: int | None = None, cut: bool = False) -> OovImputeError:
        place = f"{self.path}" if line is None else f"{self.path}, line {line}"
        return OovImputeError(f"{place}: {cause}" + ("; if a download was cut short, repeat it" if cut else ""))

    def expected_rows(self, wanted: set[str] | None, limit: int | None) -> int:
        """Return a number of rows to reserve. Memory is taken only as they are filled."""
        counts = [self.size // ((4 if self.binary else 2) * self.dim), self.rows, limit, wanted and len(wanted)]
        if self.rows is None:
            counts.append(int(1.05 * self.size / len(self.body) * (self.body.count(b"\n") + 1)))
        return min(count for count in counts if isinstance(count, int))


def read_layout(path: Path, file: BinaryIO) -> Layout:
    head = file.read(BLOCK_BYTES).removeprefix(codecs.BOM_UTF8)
    layout = Layout(path, path.stat().st_size, head)
    if not head.strip():
        raise layout.error("the file is empty")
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
    return layout


def read_after(start: np.ndarray, file: BinaryIO, size: int) -> np.ndarray:
    """Return the bytes `start`, followed by up to `size` more from the file."""
    block = np.empty(len(start) + size, np.uint8)
    block[: len(start)] = start
    return block[: len(start) + file.readinto(block[len(start) :])]  # type: ignore[attr-defined]


def _count_values(line: bytes) -> int:
    return sum(1 for _ in takewhile(NUMBER.fullmatch, reversed(FIELD.findall(line)[1:])))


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
