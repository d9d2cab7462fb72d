"""Rows in 4 or 8 bits a value, which become floats only as they are asked for."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from oovimpute.core.arrays import check_array, lengths, read_only, unit_rows
from oovimpute.core.protocols import Rows
from oovimpute.core.runtime import for_spans

MOST_IN_BYTES = 2**25  # Values. A larger table gets 4 bits for each.
BEST_STEP = 0.335  # For 16 levels of a normal value, in standard deviations (Max, 1960).


@dataclass(frozen=True)
class Rounded:
    """A value is gain * (mean + spread * step * (code - middle)). The gain gives each row its exact length."""

    codes: np.ndarray  # With 4 bits, byte `i` holds the columns `i` and `i + width`.
    scales: np.ndarray  # Each row's gain and step.
    columns: np.ndarray  # The unit rows' means and spreads.

    @classmethod
    def of(cls, rows: Rows, bits: int | None = None) -> "Rounded":
        if isinstance(rows, Rounded):
            return rows
        count, dim = rows.shape
        sample = unit_rows(rows[:: count // 20_000 + 1]) if count else np.zeros((1, dim), np.float32)
        means, spreads = columns = np.stack([sample.mean(axis=0), sample.std(axis=0) + 1e-3 / dim**0.5])
        bits = bits or (8 if count * dim <= MOST_IN_BYTES or dim < 16 else 4)
        width = (dim * bits + 7) // 8
        codes, scales = np.empty((count, width), np.uint8), np.empty((count, 2), np.float32)
        middle = 127.5 if width == dim else 7.5

        def round_part(span: slice) -> None:
            scores = (unit_rows(part := rows[span], "the vectors") - means) / spreads
            steps = np.abs(scores).max(axis=1, keepdims=True) / middle + 1e-12
            if width < dim:  # Few levels do better if the largest values are clipped, but not by much.
                steps = np.maximum(BEST_STEP * scores.std(axis=1, keepdims=True), 0.7 * steps)
            levels = np.rint(scores / steps + middle).clip(0, 2 * middle).astype(np.uint8)
            codes[span] = levels[:, :width]
            codes[span, : dim - width] |= levels[:, width:] << 4
            rounded = means + spreads * steps * (levels - np.float32(middle))
            scales[span] = np.column_stack([lengths(part) / np.maximum(lengths(rounded), 1e-30), steps])

        for_spans(round_part, count, 2**17 // dim)
        return cls(codes, scales, columns)

    @classmethod
    def read(cls, arrays: Mapping[str, np.ndarray], prefix: str) -> "Rounded":
        codes, scales, columns = (arrays[f"{prefix}{name}"] for name in ("codes", "scales", "columns"))
        count, dim = len(codes), max(columns.shape[1], 1)
        check_array(codes, np.uint8, count, dim if codes.shape[1] == dim else (dim + 1) // 2)
        return cls(codes, check_array(scales, np.float32, count, 2), check_array(columns, np.float32, 2, dim))

    def arrays(self, prefix: str) -> dict[str, np.ndarray]:
        return {f"{prefix}{name}": array for name, array in vars(self).items()}

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.codes), self.columns.shape[1]

    @property
    def bits(self) -> int:
        return 8 if self.codes.shape[1] == self.shape[1] else 4

    def __getitem__(self, rows: Any) -> np.ndarray:
        from oovimpute.formats.rounding_kernels import restore_rows  # By need: it starts numba.

        picks = np.arange(*rows.indices(len(self.codes))) if isinstance(rows, slice) else np.asarray(rows, np.int64)
        return restore_rows(*map(read_only, vars(self).values()), picks.ravel()).reshape(*picks.shape, self.shape[1])


@dataclass(frozen=True)
class Shared:
    """A result's rows, of which those that are its table's are stored only there."""

    table: Rounded
    own: Rounded
    places: np.ndarray  # Of each row, among the table's and then its own.

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.places), self.table.shape[1]

    def __getitem__(self, rows: Any) -> np.ndarray:
        places, size = np.asarray(self.places[rows], np.int64), self.table.shape[0]
        is_own = places >= size
        vectors = self.table[np.where(is_own, 0, places)]
        if is_own.any():
            vectors[is_own] = self.own[places[is_own] - size]
        return vectors
