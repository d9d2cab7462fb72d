"""Dot products and weighted sums of float32 rows, the inner loops of training and blending."""

import numpy as np

from oovimpute.core.jit import helper, kernel
from oovimpute.core.simd import fma, load, load_one, prefetch, splat, store, to_float64, total

BLOCK = 64  # Eight AVX2 registers: enough independent sums to hide the latency of a multiply-add.
ZERO = np.float32(0)


@helper
def fetch_row(table: np.ndarray, row: int) -> None:
    """Start to bring a row into the cache."""
    for column in range(0, table.shape[1], 16):
        prefetch(table, row * table.shape[1] + column)


@helper
def copy_row(out: np.ndarray, row: int, table: np.ndarray, source: int) -> None:
    """out[row] = table[source]. The dimension must be a multiple of BLOCK."""
    for column in range(0, table.shape[1], BLOCK):
        store(out, row * table.shape[1] + column, load(table, source * table.shape[1] + column, BLOCK))


@helper
def add_scaled_row(out: np.ndarray, row: int, table: np.ndarray, source: int, weight: float) -> None:
    """out[row] += weight * table[source]. The dimension must be a multiple of BLOCK."""
    dim, factor = table.shape[1], splat(weight, BLOCK)
    for column in range(0, dim, BLOCK):
        at = row * dim + column
        store(out, at, fma(factor, load(table, source * dim + column, BLOCK), load(out, at, BLOCK)))


@helper
def add_block(
    out: np.ndarray, row: int, column: int, table: np.ndarray, picks: np.ndarray, weights: np.ndarray
) -> None:
    """`add_rows` for BLOCK columns, whose sums stay in registers."""
    sums = load(out, row * out.shape[1] + column, BLOCK)
    for i in range(len(picks)):
        sums = fma(splat(weights[i], BLOCK), load(table, picks[i] * table.shape[1] + column, BLOCK), sums)
    store(out, row * out.shape[1] + column, sums)


@helper
def add_rows(out: np.ndarray, row: int, table: np.ndarray, picks: np.ndarray, weights: np.ndarray) -> None:
    """out[row] += weights @ table[picks]"""
    dim = table.shape[1]
    at = row * out.shape[1]
    if dim >= BLOCK:
        # The last block overlaps the one before, so it must start from the sums as they were.
        last = load(out, at + dim - BLOCK, BLOCK)
        for column in range(0, dim - BLOCK, BLOCK):
            add_block(out, row, column, table, picks, weights)
        for i in range(len(picks)):
            last = fma(splat(weights[i], BLOCK), load(table, (picks[i] + 1) * dim - BLOCK, BLOCK), last)
        store(out, at + dim - BLOCK, last)
    for i in range(len(picks) if dim < BLOCK else 0):
        weight, source = weights[i], picks[i] * dim
        for column in range(dim):
            out[row, column] += weight * load_one(table, source + column)


@helper
def dot_rows(out: np.ndarray, source: np.ndarray, row: int, table: np.ndarray, picks: np.ndarray) -> None:
    """out[:len(picks)] = table[picks] @ source[row]. The dimension must be a multiple of 16."""
    dim, last = table.shape[1], len(picks) - 1
    for i in range(0, len(picks), 4):
        j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
        a = b = c = d = splat(ZERO, 16)
        for column in range(0, dim, 16):
            values = load(source, row * dim + column, 16)
            a = fma(values, load(table, picks[i] * dim + column, 16), a)
            b = fma(values, load(table, picks[j] * dim + column, 16), b)
            c = fma(values, load(table, picks[k] * dim + column, 16), c)
            d = fma(values, load(table, picks[m] * dim + column, 16), d)
        out[i], out[j], out[k], out[m] = total(a), total(b), total(c), total(d)


@helper
def exact_dot(left: np.ndarray, i: int, right: np.ndarray, j: int) -> float:
    """left[i] @ right[j] in float64."""
    dim = left.shape[1]
    sums = splat(0.0, 16)
    for column in range(0, dim - 15, 16):
        sums = fma(to_float64(load(left, i * dim + column, 16)), to_float64(load(right, j * dim + column, 16)), sums)
    result = total(sums)
    for column in range(dim - dim % 16, dim):
        result += np.float64(left[i, column]) * np.float64(right[j, column])
    return result


@kernel
def add_sparse_product(
    out: np.ndarray, starts: np.ndarray, picks: np.ndarray, weights: np.ndarray, table: np.ndarray
) -> None:
    """out += S @ table, for the compressed sparse rows S = (weights, picks, starts)."""
    for row in range(len(out)):
        # A few rows at a time: more streams than this defeat the CPU's prefetcher.
        for first in range(starts[row], starts[row + 1], 16):
            last = min(first + 16, starts[row + 1])
            add_rows(out, row, table, picks[first:last], weights[first:last])
