"""Read the text columns of a CSV file, whatever its separator and wherever its header stands."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from oovimpute.corpus.columns import SAMPLE_ROWS, Columns, plain
from oovimpute.errors import OovImputeError
from oovimpute.streams import content_suffix

SEPARATORS = ",;\t|"
MAX_CELL_CHARACTERS = 2**28
_NUMBER = re.compile(r"[-+]?\d[\d.,]*")
_HEADER_ROWS = 30  # How far down a header is looked for.


class Header(NamedTuple):
    separator: str
    row: int
    names: list[str]
    below: list[list[str]]  # A sample of the rows under it.

    @property
    def agreement(self) -> float:
        return sum(len(row) == len(self.names) for row in self.below) / max(len(self.below), 1)


def read_rows(path: Path, lines: Iterator[str], columns: Columns) -> Iterator[list[str]]:
    """Yield each row's cells in the chosen columns."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    sample = list(islice(lines, SAMPLE_ROWS))
    header = _find_header(path, sample, columns.wanted)

    def cells(place: int) -> list[str]:
        return [row[place] for row in header.below if len(row) > place]

    # A name that reads like a sentence is a first row of data, which skipping would lose.
    places = columns.places(path, header.names, cells, longest_name=2)
    width, needed = len(header.names), max(places) + 1

    reader = csv.reader(chain(sample, lines), delimiter=header.separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for number, row in enumerate(reader):
            if number > header.row and "".join(row).strip():
                if width == 1:  # With one column, spreadsheets have no separator to protect with quotes.
                    row = [header.separator.join(row)]
                if len(row) < needed or any(row[width:]):
                    raise OovImputeError(
                        f"{path}, line {line}: {len(row)} fields, but the header has {width}; "
                        f"a text that holds {header.separator!r} or a line break must be in quotes"
                    )
                yield [row[place] for place in places]
            line = reader.line_num + 1
    except csv.Error as error:
        raise OovImputeError(f"{path}, line {line}: a quote isn't closed, or isn't doubled ({error})") from error


def _groups_columns(header: Header) -> bool:
    """Whether a row's merged cells span the real names: a row of no numbers, above rows that have some."""
    has_number = [any(_NUMBER.fullmatch(cell) for cell in row) for row in header.below[:2]]
    return "" in header.names[1:] and has_number == [False, True] and all(header.below[0])


def _find_header(path: Path, sample: list[str], columns: list[str] | None) -> Header:
    named, guessed = [], []
    for separator in (
        sorted(SEPARATORS, key=lambda mark: mark != "\t") if content_suffix(path) == ".tsv" else SEPARATORS
    ):
        rows: list[list[str]] = []
        with suppress(csv.Error):
            rows.extend(csv.reader(sample, delimiter=separator, skipinitialspace=True))
        filled = [(number, row) for number, row in enumerate(rows) if "".join(row).strip()]
        filled = [(number, row) for number, row in filled if not row[0].lower().startswith("sep=")]
        headers = [
            Header(separator, number, row, [row for _, row in filled[place + 1 :]])
            for place, (number, row) in enumerate(filled[:_HEADER_ROWS])
        ]
        if not headers:
            continue
        # Without names to look for, it is the first row that is as wide as most, and mostly filled.
        usual = Counter(len(row) for _, row in filled).most_common(1)[0][0]
        full = [h for h in headers if len(h.names) == usual and 2 * sum(map(bool, h.names)) > usual]
        full = full[1:] if full[1:] and _groups_columns(full[0]) else full
        guessed.append((full or headers)[0])
        holding = [h for h in headers if columns and set(map(plain, columns)) <= set(map(plain, h.names))]
        # A title may repeat a column's name, but is narrower than the header.
        named += sorted(holding, key=lambda h: -sum(map(bool, h.names)))[:1]
    if not guessed:
        raise OovImputeError(f"{path}: the file is empty")
    return max(named or guessed, key=lambda h: (len(h.names) > 1 and h.agreement >= 0.5, -h.row, len(h.names)))
