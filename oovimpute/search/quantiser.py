"""Turn unit rows into the byte vectors that `kernels.screen` compares, and measure what rounding costs."""

from math import ceil, sqrt
from typing import NamedTuple

import numpy as np

from oovimpute.core.blas import serial_blas
from oovimpute.core.runtime import for_spans
from oovimpute.search.ranks import float32_error
from oovimpute.search.screen_kernels import BALL, BOX

SEGMENT = 104  # The most dimensions between two chances to drop a pair.
SAMPLE = 1024


class Bytes(NamedTuple):
    codes: np.ndarray  # int8, by row, segment and dimension
    lengths: np.ndarray  # Squared, up to each segment's end
    errors: np.ndarray  # The distance that rounding moved a row, likewise


class Quantiser:
    """A shift, a turn and a scale that make most donors fill the box and the balls. Any others would be right too."""

    @serial_blas
    def __init__(self, donors: np.ndarray, turn: bool) -> None:
        self.segments = ceil(donors.shape[1] / SEGMENT)
        self.width = 4 * ceil(donors.shape[1] / self.segments / 4)
        sample = donors[:: ceil(len(donors) / SAMPLE)]
        self.centre = sample.mean(axis=0, dtype=np.float64).astype(np.float32)
        self.turn = self._principal_axes(sample - self.centre) if turn and self.segments > 1 else None
        halves = self._halves(sample)
        extent = np.maximum(_norms(halves).max(axis=(1, 2)) / BALL, np.abs(halves).max(axis=(1, 2, 3)) / BOX)
        self.scale = float(np.float32(0.95 / max(np.quantile(extent, 0.8), 1e-7)))

    def _principal_axes(self, sample: np.ndarray) -> np.ndarray:
        """Put the most variance in the first segment, where it drops most pairs, and even it out within each."""
        axes = np.linalg.eigh((sample.T @ sample).astype(np.float64))[1][:, ::-1]
        random = np.random.default_rng(0)
        parts = (axes[:, start : start + self.width] for start in range(0, len(axes), self.width))
        mixed = [part @ np.linalg.qr(random.standard_normal((part.shape[1],) * 2))[0] for part in parts]
        return np.hstack(mixed).astype(np.float32)

    def _halves(self, rows: np.ndarray) -> np.ndarray:
        """Return the rows shifted and turned, by row, segment, half and dimension."""
        placed = rows - self.centre if self.turn is None else (rows - self.centre) @ self.turn
        if padding := self.segments * self.width - rows.shape[1]:
            placed = np.pad(placed, ((0, 0), (0, padding)))
        return placed.reshape(len(rows), self.segments, 2, -1)

    @serial_blas
    def __call__(self, rows: np.ndarray, multiple: int) -> Bytes:
        """Quantise `rows`, and pad them with zeros to a multiple of `multiple`."""
        shape = (ceil(len(rows) / multiple) * multiple, self.segments)
        out = Bytes(np.zeros((*shape, self.width), np.int8), np.zeros(shape, np.int64), np.zeros(shape))
        dim = rows.shape[1]
        # A bound on what float32 arithmetic adds to the error, as a share of a row's length.
        drift = float32_error(SEGMENT) + (0 if self.turn is None else sqrt(dim) * float32_error(dim))

        def fill(span: slice) -> None:
            halves = self._halves(rows[span])
            halves *= self.scale
            reach = _norms(halves.reshape(len(halves), -1))[:, None]
            np.clip(halves, -BOX, BOX, out=halves)
            # Rounding can add 0.5 * sqrt(width / 2) to a half's length.
            halves *= np.minimum(1, (BALL - sqrt(self.width / 8)) / (_norms(halves) + 1e-9))[..., None]
            rounded = np.rint(halves)
            halves -= rounded
            out.lengths[span] = np.einsum("rshd,rshd->rs", rounded, rounded).astype(np.int64).cumsum(axis=1)
            moved = np.sqrt(np.einsum("rshd,rshd->rs", halves, halves).cumsum(axis=1))
            out.errors[span] = 1.001 * moved + drift * reach
            # Of every four bytes, the first two go to one 16-bit sum and the last two to the other.
            pairs, target = rounded.astype(np.int8).view(np.int16), out.codes[span].view(np.int16)
            target[..., 0::2], target[..., 1::2] = pairs[:, :, 0], pairs[:, :, 1]

        for_spans(fill, len(rows), 2**18 // dim)
        return out


def _norms(values: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...d,...d->...", values, values))
