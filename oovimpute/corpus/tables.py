"""Read the text columns of a CSV file, whatever its separator and wherever its header stands."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from oovimpute.core.errors import OovImputeError
from oovimpute.core.streams import content_suffix
from oovimpute.corpus.columns import SAMPLE_CHARACTERS, Columns, first_few, plain
from oovimpute.corpus.text import MAX_CHARACTERS, MAX_FIELDS, Text, too_long, too_many_fields

SEPARATORS = ",;\t|"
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

    def cells(self, place: int) -> list[str]:
        return [row[place] for row in self.below if len(row) > place]


def read_rows(text: Text, columns: Columns) -> Iterator[list[str]]:
    """Yield each row's cells in the chosen columns."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_CHARACTERS))
    path, lines = text.path, text.lines()
    first_lines = first_few(lines, len)
    sample = [line if len(line) < SAMPLE_CHARACTERS else line[:9999] + line[-9999:] for line in first_lines]
    header = _find_header(path, sample, columns.wanted)
    if is_plain := _has_no_quoting(sample[header.row :], header):
        header = header._replace(below=[line.split(header.separator) for line in sample[header.row + 1 :]])
    # A name that reads like a sentence, or stands beside a number, is a first row of data, which skipping would lose.
    is_data = _NUMBER.fullmatch(header.names[0]) and header.names != list(map(str, range(len(header.names))))
    places = columns.places(path, header.names, header.cells, longest_name=0 if is_data else 2)
    width, needed = len(header.names), max(places) + 1

    for number, (line, row) in enumerate(_parse(path, chain(first_lines, lines), header, is_plain)):
        # Beside an id or a label, a row with nothing in it is padding. Among texts alone, it is an empty text.
        if number > header.row and (any(map(str.strip, row)) or len(row) == width == len(set(places))):
            if width == 1:  # With one column, spreadsheets have no separator to protect with quotes.
                row = [header.separator.join(row)]
            if len(row) < needed or any(row[width:]):
                raise OovImputeError(
                    f"{path}, line {line}: {len(row)} fields, but the header has {width}; "
                    f"a text that holds {header.separator!r} or a line break must be in quotes"
                )
            yield [row[place] for place in places]


def _parse(path: Path, lines: Iterable[str], header: Header, is_plain: bool) -> Iterator[tuple[int, list[str]]]:
    """Yield each row with the number of its first line."""
    taken: list[str] = []  # The lines of the row in hand.
    line, size, fields = 1, 0, 0

    def feed() -> Iterator[str]:
        nonlocal size, fields
        for text in lines:
            if (size := size + len(text)) < SAMPLE_CHARACTERS:
                taken.append(text)
            elif size - text.endswith(("\n", "\r")) - text.endswith("\r\n") > MAX_CHARACTERS:
                raise too_long(path, line, "a cell or row (is a quote left open?)")
            else:
                fields, taken[:] = fields + "".join([*taken, text]).count(header.separator), []
                if fields > MAX_FIELDS:
                    raise too_many_fields(path, line, "a row")
            yield text

    quote = None if is_plain else '"'
    reader = csv.reader(feed(), delimiter=header.separator, skipinitialspace=True, strict=True, quotechar=quote)
    try:
        for row in reader:
            if len(taken) > 1 and _are_rows(taken, header):
                raise csv.Error("it joins lines that look like whole rows")
            yield line, row
            line, size, fields, taken[:] = reader.line_num + 1, 0, 0, []
    except csv.Error as error:
        raise OovImputeError(f"{path}, line {line}: a quote isn't closed, or isn't doubled ({error})") from error


def _has_no_quoting(sample: list[str], header: Header) -> bool:
    """Whether a quote mark is just a character, as in most files of tabs: each line is a row, and one is misquoted."""
    lines = [line for line in sample if line.strip()]
    if not _are_rows(lines[1:], header):
        return False
    try:
        return len(list(csv.reader(lines, delimiter=header.separator, strict=True))) < len(lines)
    except csv.Error:
        return True


def _are_rows(lines: list[str], header: Header) -> bool:
    """Whether each line has all the columns, and starts alike. The lines of a text with tabs in it don't."""
    if header.separator not in "\t|" or len(header.names) == 1:
        return False
    is_whole = all(line.count(header.separator) == len(header.names) - 1 and line[0] not in " \t|" for line in lines)
    return is_whole and len({line.partition(header.separator)[0].isdigit() for line in lines}) == 1


def _may_be_names(row: list[str]) -> bool:
    """Most names are given, or all but those of the index that pandas puts first."""
    return 2 * sum(map(bool, row)) > len(row) or sorted(row, key=bool) == row


def _groups_columns(header: Header) -> bool:
    """Whether a row's merged cells span the real names: a row of no numbers, above rows that have some."""
    has_number = [any(_NUMBER.fullmatch(cell) for cell in row) for row in header.below[:20]]
    return "" in header.names and len(has_number) > 1 and not has_number[0] and all([*has_number[1:], *header.below[0]])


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
        full = [h for h in headers if len(h.names) == usual and _may_be_names(h.names)]
        full = full[1:] if full[1:] and _groups_columns(full[0]) else full
        guessed.append((full or headers)[0])
        holding = [h for h in headers if columns and set(map(plain, columns)) <= set(map(plain, h.names))]
        # A title may repeat a column's name, but is narrower than the header.
        named += sorted(holding, key=lambda h: -sum(map(bool, h.names)))[:1]
    if not guessed:
        raise OovImputeError(f"{path}: the file is empty")
    return max(named or guessed, key=lambda h: (len(h.names) > 1 and h.agreement >= 0.5, -h.row, len(h.names)))
