"""Tell the layout of a GloVe or word2vec file from its first rows."""

import codecs
import os
import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from pathlib import Path
from typing import BinaryIO

import numpy as np

from oovimpute.core.arrays import MAX_DIM
from oovimpute.core.errors import OovImputeError
from oovimpute.core.streams import Stream
from oovimpute.formats.batches import cut_short

BLOCK_BYTES, MAX_LINE_BYTES = 2**21, 2**24
NUMBER = re.compile(rb"[-+]?(?:(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?|nan|inf|infinity)", re.IGNORECASE)

_HEADER = re.compile(rb"(?!\t)\s*+(\d{1,18})[ \t]+(\d{1,18})[ \t\r]*(?:\n|\Z)")
_NOT_TEXT = re.compile(rb"[\x00-\x08\x0e-\x1f\x80-\xff]")
_WORD_COLUMN = re.compile(rb'(?i)"?(words?|tokens?|terms?|keys?|labels?|names?|index|vocab)"?')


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
        return (cut_short if cut else OovImputeError)(f"{place}: {cause}")

    def too_long(self, line: int | None = None) -> OovImputeError:
        return self.error(f"a line is longer than the limit of {MAX_LINE_BYTES:,} bytes", line)

    @property
    def expected_rows(self) -> int:
        if self.rows is None:
            return int(1.05 * self.size / max(len(self.body), 1) * (self.body.count(b"\n") + 1))
        return min(self.rows, self.size // (2 * self.dim))


def read_layout(stream: Stream) -> Layout:
    head = stream.file.read(BLOCK_BYTES).removeprefix(codecs.BOM_UTF8)
    if head.count(b"\n") < 2:  # The first row may be longer.
        head += stream.file.read(MAX_LINE_BYTES)
    layout = Layout(stream.path, os.fstat(stream.on_disk.fileno()).st_size if stream.on_disk else 0, head)
    if not head.strip():
        raise layout.error("the file is empty", cut=not head)
    if re.match(rb"[ -~]\0", head):
        raise layout.error("it is UTF-16 text with no byte-order mark; name its encoding, or save it as UTF-8")
    if header := _HEADER.match(head):
        rows, dim, body = int(header[1]), int(header[2]), head[header.end() :]
        first_line = 1 + header[0].count(b"\n")
        layout = replace(layout, body=body, dim=dim, rows=rows, first_line=first_line, binary=_is_binary(body, dim))
    else:
        layout = _without_header(layout)
    if layout.dim == 0:
        raise layout.error("expected a word and then its numbers, with spaces between them and decimal points", line=1)
    if layout.dim > MAX_DIM:
        raise layout.error(f"the dimension is above the limit of {MAX_DIM:,}", line=1)
    return layout


def _without_header(layout: Layout) -> Layout:
    found = list(islice(re.finditer(rb"\S[^\n]*", layout.body), 100))
    lines = [line[0].rstrip() for line in found]
    if not lines or max(map(len, lines[:9])) > MAX_LINE_BYTES:
        raise layout.too_long()
    # The commonest count, so that one odd row is reported as such, even if it comes first.
    # An indented one may lack its word.
    flush = [line for line, match in zip(lines[:9], found, strict=False) if not _is_indented(match)]
    dim = Counter(map(_count_values, flush or lines[:9])).most_common(1)[0][0]
    if 0 < dim <= MAX_DIM and lines[1:] and names_columns(lines[0], lines[1], dim):
        first_line = 1 + layout.body.count(b"\n", 0, found[1].start())
        return replace(layout, body=layout.body[found[1].start() :], dim=dim, first_line=first_line)
    firsts = [line.split(maxsplit=1)[0] for line in lines]
    if dim and lines[1:] and all(map(NUMBER.fullmatch, firsts)) and 2 * sum(b"." in f for f in firsts) > len(firsts):
        raise layout.error(
            "its rows are all numbers and have no words, as in the Embedding Projector's vectors.tsv; "
            "pass Vectors(words, numpy.loadtxt(path)), with the words of its metadata.tsv"
        )
    return replace(layout, dim=dim)


def _is_indented(line: re.Match[bytes]) -> bool:
    return line.string.endswith((b" ", b"\t"), 0, line.start())


def names_columns(first: bytes, second: bytes, dim: int) -> bool:
    """Whether the first line is a data frame's header: `word 0 1 2`, or `word dim1 dim2 dim3`."""
    fields = first.split(maxsplit=dim + 1)
    names = [re.fullmatch(rb'"?([A-Za-z_]*)(\d{1,6})"?', field) for field in fields[-dim:]]
    if len(fields) not in (dim, dim + 1) or not all(names):
        return False
    numbers = [int(name[2]) for name in names if name]
    if numbers not in (list(range(dim)), list(range(1, dim + 1))):
        return False
    if len(fields) == dim or not fields[-1].isdigit():
        return True
    # "a 1 2" may well be a row.
    return b"." in second and (dim >= 5 or _WORD_COLUMN.fullmatch(fields[0]) is not None)


def read_after(start: np.ndarray, file: BinaryIO, size: int) -> np.ndarray:
    """Return the bytes `start`, followed by up to `size` more from the file."""
    block = np.empty(len(start) + size, np.uint8)
    block[: len(start)] = start
    return block[: len(start) + file.readinto(block[len(start) :])]  # type: ignore[attr-defined]


def _count_values(line: bytes) -> int:
    """Count the numbers that end a line. A tab ends the key, which may hold numbers: `ENTITY/Web 2.0`."""
    _, tab, values = line.strip().partition(b"\t")
    fields = values.rsplit(maxsplit=MAX_DIM + 1) if tab else line.rsplit(maxsplit=MAX_DIM + 1)[1:]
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
    fields = line.split(maxsplit=dim + 1)[1:]
    return len(values) == 4 * dim and not any(NUMBER.fullmatch(field.replace(b",", b".")) for field in fields)
