"""One query at a time, in float64: the definition that the other backends must match."""

import numpy as np

from oovimpute.core.arrays import unit_rows
from oovimpute.search.ranks import best, pack


def check() -> None:
    """It needs only numpy."""


def search(queries: np.ndarray, donors: np.ndarray, k: int) -> np.ndarray:
    table, indices = unit_rows(donors, "donors").astype(np.float64), np.arange(len(donors))
    return np.array([best(pack(table @ query, indices), k) for query in unit_rows(queries, "queries")])
