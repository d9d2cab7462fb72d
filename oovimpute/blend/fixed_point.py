"""The training set's features in 16 bits. They are most of a job's memory."""

from typing import Any

import numpy as np


class FixedPoint:
    """An array that takes and gives float32 values of less than `limit` in size. numpy's float16 is far slower."""

    def __init__(self, shape: tuple[int, ...], limit: int) -> None:
        self._values, self._scale = np.empty(shape, np.int16), np.float32(2**15 / limit)

    def __len__(self) -> int:
        return len(self._values)

    def __getitem__(self, index: Any) -> np.ndarray:
        values = self._values[index].astype(np.float32)
        values *= 1 / self._scale
        return values

    def __setitem__(self, index: Any, values: np.ndarray) -> None:
        self._values[index] = values * self._scale

    def keep(self, index: Any) -> None:
        """Let go of all but these values."""
        self._values = self._values[index]
