"""The space in which vectors are blended: unit rows, less their mean, made unit again.

All rows of a table share a mean direction. Blending them as they are would keep it, and cancel what tells them apart.
"""

from dataclasses import dataclass, replace

import numpy as np

from oovimpute.blend.direction_kernels import compare_donors, scratch_rows, sum_directions
from oovimpute.blend.product_kernels import multiply
from oovimpute.core.arrays import read_only, unit_rows
from oovimpute.core.protocols import Rows

MOST_AXES = 304  # Regressions see this many principal components at most, so wide tables cost little more.
SAMPLE = 2**15
LEAST_WEIGHT = 1e-3  # A row with less adds nothing that shows, and isn't fetched.


def dots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("...d,...d->...", left, right)


def norms(rows: np.ndarray) -> np.ndarray:
    return np.sqrt(dots(rows, rows))


def normalised(rows: np.ndarray) -> np.ndarray:
    return rows / np.sqrt(dots(rows, rows) + 1e-20)[..., None]


def principal_axes(rows: np.ndarray) -> np.ndarray:
    """Return the strongest axes, as columns. Wide rows are first reduced to a sketch, so the cost is linear."""
    if rows.shape[1] <= 3 * MOST_AXES:
        return np.linalg.eigh(rows.T @ rows)[1][:, : -MOST_AXES - 1 : -1].copy()
    sketch = np.random.default_rng(0).standard_normal((len(rows), min(len(rows), 2 * MOST_AXES)), np.float32)
    basis = np.linalg.qr(rows.T @ np.linalg.qr(rows @ (rows.T @ sketch))[0])[0]
    return basis @ principal_axes(rows @ basis)


@dataclass(frozen=True)
class Space:
    rows: Rows
    centre: np.ndarray
    axes: np.ndarray  # Principal axes, as columns.

    @classmethod
    def around(cls, array: np.ndarray, rows: np.ndarray, with_axes: bool = True) -> Space:
        """Centre on some rows' mean. It is shrunk if they are few, or each would be mostly its own negative."""
        rows = rows[:: len(rows) // SAMPLE + 1]
        centre = (unit_rows(array[rows]).sum(axis=0, dtype=np.float64) / (len(rows) + 20)).astype(np.float32)
        space = cls(array, centre, np.empty((len(centre), 0), np.float32))
        if not with_axes:
            return space
        return replace(space, axes=principal_axes(space.directions(rows[:: len(rows) // 4096 + 1])))

    def directions(self, rows: np.ndarray) -> np.ndarray:
        """Return the table's `rows` in this space; zeros for -1."""
        return self.sums(rows[:, None], np.ones((len(rows), 1), np.float32))

    def sums(self, picks: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return the weighted sum of the directions in each line of `picks`."""
        table, picks = self._at_hand(np.where(weights > LEAST_WEIGHT, picks, -1))
        return sum_directions(table, picks, np.ascontiguousarray(weights, np.float32), scratch_rows(2, self.centre))

    def compare(
        self, donors: np.ndarray, votes: np.ndarray, contexts: np.ndarray, truth: np.ndarray, grams: np.ndarray
    ) -> np.ndarray:
        """See `compare_donors`."""
        probes = (contexts, truth, normalised(self.centre[None]))
        return compare_donors(
            *self._at_hand(donors), votes, probes, grams, scratch_rows(donors.shape[1] + 4, self.centre)
        )

    def reduced(self, directions: np.ndarray) -> np.ndarray:
        """Return directions in at most MOST_AXES dimensions."""
        return directions if len(self.centre) <= MOST_AXES else multiply(directions, self.axes)

    def direction_of(self, vectors: np.ndarray) -> np.ndarray:
        return normalised(unit_rows(vectors) - self.centre)

    def restore(self, directions: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Return the rows of the given lengths that have these directions."""
        units = normalised(directions)
        along = dots(units, self.centre)
        rows = self.centre + (np.sqrt(along**2 + 1 - self.centre @ self.centre) - along)[:, None] * units
        return (normalised(rows) * sizes[:, None]).astype(np.float32)

    def _at_hand(self, picks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return an array that holds the picked rows, and their places in it."""
        picks = np.ascontiguousarray(picks, np.int64)
        if isinstance(self.rows, np.ndarray):
            return read_only(self.rows), picks
        is_real = picks >= 0
        places = np.where(is_real, np.cumsum(is_real).reshape(picks.shape) - 1, -1)
        return read_only(self.rows[np.append(picks[is_real], 0)]), places
