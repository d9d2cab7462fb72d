"""Checks and small operations on tables of rows."""

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from oovimpute.core.errors import OovImputeError
from oovimpute.core.runtime import for_spans

MAX_DIM = 65_536


def as_rows(values: ArrayLike, name: str) -> np.ndarray:
    """Return `values` as a 2-d array of real numbers, without copying one that already is."""
    try:
        rows = np.asarray(values)
    except (ValueError, TypeError) as error:
        raise OovImputeError(f"{name} must be rows of numbers, all of one length: {error}") from error
    if rows.dtype.kind not in "fiub":
        raise OovImputeError(f"{name} must hold real numbers, not {rows.dtype}")
    if rows.ndim != 2 or not 1 <= rows.shape[1] <= MAX_DIM:
        raise OovImputeError(f"{name} must have shape (rows, dim) with dim from 1 to {MAX_DIM:,}, not {rows.shape}")
    return rows


def check_array(array: np.ndarray, dtype: DTypeLike, *shape: int) -> np.ndarray:
    """Return a stored array, if it is what the kernels take it for."""
    if array.dtype != dtype or array.shape != shape:
        raise OovImputeError(f"expected {np.dtype(dtype)} {shape}, but found {array.dtype} {array.shape}")
    return array


def check_range(array: np.ndarray, end: int, start: int = 0) -> np.ndarray:
    """Return stored indices, if they all lie in range(start, end). The kernels check none."""
    if array.size and not start <= array.min() <= array.max() < end:
        raise OovImputeError("an index is out of range")
    return array


def first_bad_row(rows: np.ndarray) -> int | None:
    """Return the first row that holds NaN or infinity."""
    if rows.size == 0 or (np.isfinite(rows.min()) and np.isfinite(rows.max())):
        return None
    return int(np.isfinite(rows).all(axis=1).argmin())


def not_finite(name: str, row: int) -> OovImputeError:
    return OovImputeError(f"row {row} of {name} holds a value that isn't finite")


def lengths(rows: np.ndarray) -> np.ndarray:
    squares = np.empty(len(rows))
    for_spans(lambda s: np.einsum("ij,ij->i", rows[s], rows[s], dtype=np.float64, out=squares[s]), len(rows), 2**15)
    return np.sqrt(squares)


def unit_rows(rows: np.ndarray, name: str = "the array", out: np.ndarray | None = None) -> np.ndarray:
    """Return float32 rows of length 1, each value rounded once. Zero rows stay zero."""
    units = np.empty(rows.shape, np.float32) if out is None else out

    def scale(span: slice) -> None:
        block = rows[span].astype(np.float64)
        if rows.itemsize > 4:  # The squares of float64 values can overflow or vanish.
            block = np.ldexp(block, -np.frexp(np.abs(block).max(axis=1, keepdims=True))[1])
        length = lengths(block)[:, None]
        if (bad := first_bad_row(length)) is not None:
            raise not_finite(name, span.start + bad)
        np.multiply(block, 1 / np.where(length > 0, length, 1), out=units[span], casting="same_kind")

    for_spans(scale, len(rows), 2**17 // rows.shape[1])
    return units


def offsets(sizes: ArrayLike) -> np.ndarray:
    """Return where each of a run of pieces starts, and where the last one ends."""
    starts = np.zeros(np.size(sizes) + 1, np.int64)
    np.add.accumulate(np.asarray(sizes, np.int64), out=starts[1:])
    return starts


def aligned_zeros(rows: int, columns: int, dtype: type = np.float32) -> np.ndarray:
    """Return zeros that start on a cache line. A vector load that straddles two costs half as much again."""
    size = rows * columns * np.dtype(dtype).itemsize
    spare = np.zeros(size + 64, np.uint8)
    start = -spare.ctypes.data % 64
    return spare[start : start + size].view(dtype).reshape(rows, columns)


def read_only(array: np.ndarray) -> np.ndarray:
    """Return a view that can't be written to. numba would compile a kernel twice, for mapped arrays and for others."""
    view = array.view()
    view.flags.writeable = False
    return view
