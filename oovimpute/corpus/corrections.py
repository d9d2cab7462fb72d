"""Read a user's own corrections: the word as written, the word meant and perhaps a sentence."""

import csv
from collections.abc import Iterable, Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path

from oovimpute.core.errors import OovImputeError, word_list
from oovimpute.core.streams import members, single_member
from oovimpute.corpus.text import reading_text

CorrectionSource = str | PathLike[str] | Mapping[str, str] | Iterable[Iterable[str]]


def read_corrections(source: CorrectionSource, encoding: str) -> tuple[list[tuple[str, str]], list[str]]:
    """Return the distinct pairs, and any sentences. A title or a header is no pair of a table, so it needs no care."""
    if isinstance(source, str | PathLike):
        rows = _read_rows(Path(source).expanduser(), encoding)
    else:
        rows = [word_list(row, "a correction") for row in (source.items() if isinstance(source, Mapping) else source)]
    rows = [[cell.strip() for cell in row] for row in rows if len(row) > 1 and row[0].strip()]
    if not rows:
        raise OovImputeError("the corrections must be pairs: a word as written, then the word meant")
    return list(dict.fromkeys((row[0], row[1]) for row in rows)), [row[2] for row in rows if row[2:] and row[2]]


def _read_rows(path: Path, encoding: str) -> list[list[str]]:
    with members(path) as inside, single_member(path, inside).open() as stream, reading_text(stream, encoding) as text:
        lines = list(text.lines())
    separator = max("\t;,| ", key=lambda mark: sum(mark in line for line in lines) * (0.6 if mark == " " else 1))
    with suppress(csv.Error):
        if len(rows := list(csv.reader(lines, delimiter=separator, strict=True))) == len(lines):
            return rows
    return [line.split(separator, 2) for line in lines]  # Its quote marks are just characters.
