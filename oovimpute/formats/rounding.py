"""Rows in 4 or 8 bits a value, which become floats only as they are asked for."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from oovimpute.core.arrays import check_array, check_range, lengths, read_only, unit_rows
from oovimpute.core.protocols import Rows
from oovimpute.core.runtime import for_spans

MOST_IN_BYTES = 2**25  # Values. A larger table gets 4 bits for each.
BEST_STEP = 0.335  # For 16 levels of a normal value, in standard deviations (Max, 1960).
_PREFIXES = ("table.rounded.", "rounded.", "frequent.rounded.")  # Of a `Shared`'s parts in a file.


@dataclass(frozen=True)
class Rounded:
    """A value is gain * (mean + spread * step * (code - middle)). The gain gives each row its exact length."""

    codes: np.ndarray  # With 4 bits, byte `i` holds the columns `i` and `i + width`.
    scales: np.ndarray  # Each row's gain and step.
    columns: np.ndarray  # The unit rows' means and spreads.

    @classmethod
    def of(cls, rows: Rows, bits: int | None = None) -> Rounded:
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
            if width < dim:  # Few levels do better if the largest values are clipped. Each row tries three ways.
                options = np.array([BEST_STEP * scores.std(axis=1, keepdims=True) + 1e-12, 0.7 * steps, 0.85 * steps])
                errors = [lengths(spreads * (step * _levels(scores, step, middle) - scores)) for step in options]
                steps = options[np.argmin(errors, axis=0), np.arange(len(scores))]
            levels = _levels(scores, steps, middle)
            unsigned = (levels + middle).astype(np.uint8)
            codes[span] = unsigned[:, :width]
            codes[span, : dim - width] |= unsigned[:, width:] << 4
            rounded = means + spreads * steps * levels
            scales[span] = np.column_stack([lengths(part) / np.maximum(lengths(rounded), 1e-30), steps])

        for_spans(round_part, count, 2**17 // dim)
        return cls(codes, scales, columns)

    @classmethod
    def read(cls, arrays: Mapping[str, np.ndarray], prefix: str) -> Rounded:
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


def _levels(scores: np.ndarray, steps: np.ndarray, middle: float) -> np.ndarray:
    return (np.floor(scores / steps) + 0.5).clip(-middle, middle)


@dataclass(frozen=True)
class Shared:
    """A result's rows, of which those that are its table's are stored only there."""

    table: Rounded
    own: Rounded
    frequent: Rounded  # The commonest words make up most of a text, so they always get 8 bits.
    places: np.ndarray  # Of each row, among those three in turn.

    @classmethod
    def read(cls, arrays: Mapping[str, np.ndarray]) -> Shared:
        table, own, frequent = parts = [Rounded.read(arrays, prefix) for prefix in _PREFIXES]
        for part in parts:
            check_array(part.columns, np.float32, *table.columns.shape)
        places = check_array(arrays["places"], np.int32, len(arrays["places"]))
        return cls(table, own, frequent, check_range(places, sum(part.shape[0] for part in parts)))

    def arrays(self) -> dict[str, np.ndarray]:
        named = map(Rounded.arrays, (self.table, self.own, self.frequent), _PREFIXES, strict=True)
        return {"places": self.places} | {name: array for arrays in named for name, array in arrays.items()}

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.places), self.table.shape[1]

    def __getitem__(self, rows: Any) -> np.ndarray:
        places = np.asarray(self.places[rows], np.int64)
        vectors = np.empty((*places.shape, self.shape[1]), np.float32)
        for part in (self.table, self.own, self.frequent):
            if (is_in := (places >= 0) & (places < part.shape[0])).any():
                vectors[is_in] = part[places[is_in]]
            places = places - part.shape[0]
        return vectors
