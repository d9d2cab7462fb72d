"""Cross-validation folds, and predictions made in them."""

from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple

import numpy as np


def stratified_folds(labels: np.ndarray, count: int) -> np.ndarray:
    """Return each row's fold. Rows are sorted by their labels, rarest label first, and dealt out like cards."""
    commonest_first = labels[:, np.argsort(-labels.sum(axis=0), kind="stable")]
    order = np.lexsort([np.random.default_rng(0).random(len(labels)), *commonest_first.T])
    return np.argsort(order) % count


def grouped_folds(groups: np.ndarray, labels: np.ndarray, count: int) -> np.ndarray:
    """Return each row's fold, with each group in one fold. Groups are stratified by whether any row has each label."""
    present = np.zeros((groups.max() + 1, labels.shape[1]), np.int64)
    np.maximum.at(present, groups, labels > 0)
    return stratified_folds(present, count)[groups]


def out_of_fold(folds: np.ndarray, parts: list[np.ndarray]) -> np.ndarray:
    """Put each fold's predictions for its own rows back in the order of the rows."""
    joined = np.empty((len(folds), *parts[0].shape[1:]), parts[0].dtype)
    joined[np.argsort(folds, kind="stable")] = np.concatenate(parts)
    return joined


class Prediction(NamedTuple):
    held: np.ndarray  # For each training row, from models that didn't see it.
    tests: np.ndarray  # For the test rows, from each fold's models.

    @classmethod
    def of_folds(cls, folds: np.ndarray, fits: list[dict[str, np.ndarray]]) -> Prediction:
        return cls(out_of_fold(folds, [fit["held"] for fit in fits]), np.stack([fit["test"] for fit in fits]))

    @property
    def test(self) -> np.ndarray:
        return self.tests.mean(axis=0)


def average(predictions: Iterable[Prediction]) -> Prediction:
    return Prediction(*(np.mean(part, axis=0) for part in zip(*predictions, strict=True)))


def join_folds[Name: Hashable](
    folds: np.ndarray, done: Mapping[tuple[Name, int], dict[str, np.ndarray]]
) -> dict[Name, Prediction]:
    """Gather the fits of each (name, fold)."""
    names = dict.fromkeys(name for name, _ in done)
    return {name: Prediction.of_folds(folds, [done[name, fold] for fold in range(folds.max() + 1)]) for name in names}
