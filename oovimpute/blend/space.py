"""The space in which vectors are blended: unit rows, less their mean, made unit again.

All rows of a table share a mean direction. Blending them as they are would keep it, and cancel what tells them apart.
"""

from dataclasses import dataclass

import numpy as np

from oovimpute.core.arrays import lengths, unit_rows
from oovimpute.core.row_kernels import gather_directions

MOST_AXES = 304  # Regressions see this many principal components at most, so wide tables cost little more.
SAMPLE = 2**15


def normalised(rows: np.ndarray) -> np.ndarray:
    return rows / np.sqrt(np.einsum("...d,...d->...", rows, rows) + 1e-20)[..., None]


def principal_axes(rows: np.ndarray) -> np.ndarray:
    """Return the strongest axes, as columns. Wide rows are first reduced to a sketch, so the cost is linear."""
    if rows.shape[1] <= 3 * MOST_AXES:
        return np.linalg.eigh(rows.T @ rows)[1][:, : -MOST_AXES - 1 : -1].copy()
    sketch = np.random.default_rng(0).standard_normal((len(rows), min(len(rows), 2 * MOST_AXES)), np.float32)
    basis = np.linalg.qr(rows.T @ np.linalg.qr(rows @ (rows.T @ sketch))[0])[0]
    return basis @ principal_axes(rows @ basis)


@dataclass(frozen=True)
class Space:
    array: np.ndarray
    centre: np.ndarray
    axes: np.ndarray  # Principal axes, as columns.

    @classmethod
    def around(cls, array: np.ndarray, rows: np.ndarray, with_axes: bool = True) -> "Space":
        """Centre on some rows' mean. It is shrunk if they are few, or each would be mostly its own negative."""
        rows = rows[:: len(rows) // SAMPLE + 1]
        centre = (unit_rows(array[rows]).sum(axis=0, dtype=np.float64) / (len(rows) + 20)).astype(np.float32)
        if not with_axes:
            return cls(array, centre, np.empty((len(centre), 0), np.float32))
        sample = gather_directions(array, np.ascontiguousarray(rows[:: len(rows) // 4096 + 1]), centre)
        return cls(array, centre, principal_axes(sample))

    def directions(self, rows: np.ndarray) -> np.ndarray:
        """Return the table's `rows` in this space; zeros for -1."""
        return gather_directions(self.array, rows.ravel(), self.centre).reshape(*rows.shape, len(self.centre))

    def restore(self, directions: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Return the rows of the given lengths that have these directions."""
        units = normalised(directions)
        along = np.einsum("nd,d->n", units, self.centre)
        rows = self.centre + (np.sqrt(along**2 + 1 - self.centre @ self.centre) - along)[:, None] * units
        return (rows * (sizes / np.maximum(lengths(rows), 1e-30))[:, None]).astype(np.float32)
