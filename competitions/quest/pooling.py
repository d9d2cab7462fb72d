"""How far a column's own labels may decide what is fitted to it, and which columns decide the rest."""

import numpy as np

from competitions.quest.data import PARTS

HALF_TRUST = 200  # Rows. A column with 11 gets a twentieth of the say.
SPARSE = 0.15  # Of the rows, at most.


def _unusual_rows(labels: np.ndarray) -> np.ndarray:
    """Count each column's rows that don't have its commonest value."""
    return np.array([len(column) - np.unique(column, return_counts=True)[1].max() for column in labels.T])


def trust(labels: np.ndarray) -> np.ndarray:
    rows = _unusual_rows(labels).clip(min=1)
    return rows / (rows + HALF_TRUST)


def like_columns(labels: np.ndarray) -> list[np.ndarray]:
    """Group the columns by whether they rate the question or the answer, and by whether they are sparse."""
    kinds = (_unusual_rows(labels) < SPARSE * len(labels)).astype(int)
    kinds[PARTS["answer"]] += 2
    return [np.flatnonzero(kinds == kind) for kind in np.unique(kinds)]
