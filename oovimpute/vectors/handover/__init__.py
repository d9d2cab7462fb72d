"""Vectors inside other libraries' objects. Each module imports its library, and so is itself imported by need."""

from collections.abc import Callable
from typing import Any

import numpy as np

Table = Any  # `Vectors`, whose methods call these modules.
SAMPLE = 1000


def is_same_space(table: Table, row_of: Callable[[str], np.ndarray | None]) -> bool:
    """Whether another object has the same rows for the pretrained words. Case may change many, and rounding all."""
    source = table._source()
    pairs = ((source._rows[row], row_of(source._word(row))) for row in range(0, len(source), len(source) // SAMPLE + 1))
    close = [
        other.shape == row.shape and np.linalg.norm(other - row) <= 0.25 * np.linalg.norm(row)
        for row, other in pairs
        if other is not None and row.any()
    ]
    return sum(close) > 0.3 * len(close)
