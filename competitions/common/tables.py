"""Read Kaggle's files, however they were saved."""

from pathlib import Path

import numpy as np
import pandas as pd

from oovimpute import OovImputeError
from oovimpute.core.streams import members, single_member
from oovimpute.corpus.columns import Columns
from oovimpute.corpus.tables import read_rows
from oovimpute.corpus.text import reading_text

_NO_DATA = """No {path}. Get it with `kaggle competitions download -c {slug}`, and unzip it into that folder.
Or try the solution on generated data: python competitions/{name}/main.py --profile smoke"""


def find(path: Path) -> Path | None:
    """Kaggle hands out each file zipped."""
    return next(filter(Path.is_file, [path, *(path.with_name(path.name + s) for s in (".zip", ".gz"))]), None)


def require_data(folder: Path, name: str, slug: str) -> None:
    for path in (folder / "train.csv", folder / "test.csv"):
        if not find(path):
            raise OovImputeError(_NO_DATA.format(path=path, name=name, slug=slug))


def read_frame(path: Path, key: str, columns: list[str]) -> pd.DataFrame:
    """Return the columns as text, indexed by the `key` column."""
    path, names = find(path) or path, [key, *columns]
    with members(path) as inside, single_member(path, inside).open() as stream, reading_text(stream, "utf-8") as text:
        frame = pd.DataFrame(filter(any, read_rows(text, Columns(names))), columns=names, dtype=object)
    frame = frame.set_index(frame.pop(key).map(str.strip))
    if frame.empty:
        raise OovImputeError(f"{path}: it has no rows")
    if frame.index.has_duplicates:
        raise OovImputeError(f"{path}: the {key} {frame.index[frame.index.duplicated()][0]!r} is repeated")
    return frame


def numbers(frame: pd.DataFrame) -> np.ndarray:
    """Return the cells as numbers, with a decimal point or comma; NaN where they are none."""

    def number(cell: str) -> float:
        try:
            return float({"true": "1", "false": "0"}.get(cell.strip().lower(), cell).replace(",", "."))
        except ValueError:
            return np.nan

    values = {cell: number(cell) for cell in set(frame.to_numpy().ravel())}
    return np.ascontiguousarray(frame.map(values.__getitem__).to_numpy(np.float64))


def check_cells(path: Path, frame: pd.DataFrame, good: np.ndarray, expected: str) -> None:
    for row, column in np.argwhere(~good)[:1]:
        place = f"{frame.columns[column]} of {frame.index.name} {frame.index[row]!r}"
        raise OovImputeError(f"{path}: {place} is {frame.iloc[row, column]!r}, not {expected}")
