"""Read and check Kaggle's files."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from oovimpute import OovImputeError

LABELS = ["toxic", "severe_toxic", "obscene", "threat", "insult", "identity_hate"]

_NO_DATA = """No {path}. Get it with `kaggle competitions download -c jigsaw-toxic-comment-classification-challenge`, \
and unzip all into that folder.
Or try the solution on generated data: python competitions/toxic/main.py --profile smoke"""


@dataclass(frozen=True)
class Data:
    train_ids: list[str]
    test_ids: list[str]
    texts: list[str]  # The training comments, then the test ones.
    labels: np.ndarray
    test_labels: np.ndarray  # -1 where a row isn't scored.


def read_data(folder: Path, folds: int) -> Data:
    train, test = _read(folder / "train.csv", ["comment_text", *LABELS]), _read(folder / "test.csv", ["comment_text"])
    labels = _labels(folder / "train.csv", train, [0, 1])
    for name, count in zip(LABELS, labels.sum(axis=0).astype(int), strict=True):
        if min(count, len(labels) - count) < 2 * folds:
            raise OovImputeError(
                f"{folder / 'train.csv'}: {name} is 1 in {count} of {len(labels)} rows, "
                f"but {folds} folds need {2 * folds} rows of each value"
            )
    test_labels = np.full((len(test), len(LABELS)), -1, np.float32)
    if (path := folder / "test_labels.csv").exists():
        scored = _read(path, LABELS)
        places = pd.Index(test["id"]).get_indexer(scored["id"])
        test_labels[places[places >= 0]] = _labels(path, scored, [-1, 0, 1])[places >= 0]
    texts = [*train["comment_text"], *test["comment_text"]]
    return Data(list(train["id"]), list(test["id"]), texts, labels, test_labels)


def _read(path: Path, columns: list[str]) -> pd.DataFrame:
    if not path.is_file():
        raise OovImputeError(_NO_DATA.format(path=path))
    try:
        frame = pd.read_csv(path, dtype=str, keep_default_na=False, sep=None, engine="python", encoding="utf-8-sig")
    except Exception as error:  # pandas lets the errors of csv and of the codecs through.
        raise OovImputeError(f"{path}: can't read it as UTF-8 CSV: {error}") from error
    frame.columns = ["_".join(str(name).lower().split()) for name in frame.columns]
    for name in ["id", *columns]:
        if list(frame.columns).count(name) != 1:
            raise OovImputeError(f"{path}: its first line must name one column {name!r}, but has {list(frame.columns)}")
    frame = frame.fillna("")
    frame = frame[(frame != "").any(axis=1)]
    if frame.empty:
        raise OovImputeError(f"{path}: it has no rows")
    if (repeated := frame["id"].duplicated()).any():
        raise OovImputeError(f"{path}: the id {frame['id'][repeated].iloc[0]!r} is repeated")
    return frame


def _labels(path: Path, frame: pd.DataFrame, allowed: list[int]) -> np.ndarray:
    values = frame[LABELS].apply(pd.to_numeric, errors="coerce").to_numpy(np.float32)
    for row, column in np.argwhere(~np.isin(values, allowed))[:1]:
        name, found = LABELS[column], frame.iloc[row]
        raise OovImputeError(f"{path}: {name} of id {found['id']!r} is {found[name]!r}, not one of {allowed}")
    return np.ascontiguousarray(values)
