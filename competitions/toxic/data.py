"""Read and check Kaggle's files."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from competitions.common.tables import check_cells, find, numbers, read_frame, require_data
from oovimpute import OovImputeError

LABELS = ["toxic", "severe_toxic", "obscene", "threat", "insult", "identity_hate"]


@dataclass(frozen=True)
class Data:
    train_ids: list[str]
    test_ids: list[str]
    texts: list[str]  # The training comments, then the test ones.
    labels: np.ndarray
    test_labels: np.ndarray  # -1 where a row isn't scored.


def read_data(folder: Path, folds: int) -> Data:
    require_data(folder, "toxic", "jigsaw-toxic-comment-classification-challenge")
    train = read_frame(folder / "train.csv", "id", ["comment_text", *LABELS])
    test = read_frame(folder / "test.csv", "id", ["comment_text"])
    labels = _labels(folder / "train.csv", train, [0, 1])
    for name, count in zip(LABELS, labels.sum(axis=0).astype(int), strict=True):
        if min(count, len(labels) - count) < 2 * folds:
            raise OovImputeError(
                f"{folder / 'train.csv'}: {name} is 1 in {count} of {len(labels)} rows, "
                f"but {folds} folds need {2 * folds} rows of each value"
            )
    test_labels = np.full((len(test), len(LABELS)), -1, np.float32)
    if path := find(folder / "test_labels.csv"):
        scored = read_frame(path, "id", LABELS)
        places = test.index.get_indexer(scored.index)
        test_labels[places[places >= 0]] = _labels(path, scored, [-1, 0, 1])[places >= 0]
    texts = [*train["comment_text"], *test["comment_text"]]
    return Data(list(train.index), list(test.index), texts, labels, test_labels)


def _labels(path: Path, frame: pd.DataFrame, allowed: list[int]) -> np.ndarray:
    values = numbers(frame[LABELS])
    check_cells(path, frame[LABELS], np.isin(values, allowed), f"one of {allowed}")
    return values.astype(np.float32)
