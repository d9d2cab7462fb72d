"""Matrix products, and the small networks that are made of them.

Unlike BLAS's, each row of a product is summed in the same order whatever rows come with it. So a word's vector doesn't
depend on its batch, to the last bit. Four rows' sums stay in registers, which comes close to the CPU's peak.
"""

import numpy as np

from oovimpute.core.jit import kernel, subroutine
from oovimpute.core.row_kernels import ZERO
from oovimpute.core.simd import HAS_AVX512, fma, load, load_one, splat, store, total, where_positive

WIDTH = 64 if HAS_AVX512 else 16
UNITS, LEAST_SLOPE = 64, 1e-4
ROWS = 64  # Of a network's inputs at a time, which then stay in the first cache.


@subroutine
def multiply_into(out: np.ndarray, left: np.ndarray, steps: tuple[int, int], right: np.ndarray) -> None:
    """out = L @ right, where L[i, k] is the value of `left` at the offset i * steps[0] + k * steps[1]."""
    (inner, columns), last = right.shape, len(out) - 1
    for first in range(0, columns if columns >= WIDTH else 0, WIDTH):
        column = min(first, columns - WIDTH)  # The last block overlaps, as do the last rows.
        for i in range(0, len(out), 4):
            j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
            a = b = c = d = splat(ZERO, WIDTH)
            for at in range(inner):
                values, shift = load(right, at * columns + column, WIDTH), at * steps[1]
                a = fma(splat(load_one(left, i * steps[0] + shift), WIDTH), values, a)
                b = fma(splat(load_one(left, j * steps[0] + shift), WIDTH), values, b)
                c = fma(splat(load_one(left, k * steps[0] + shift), WIDTH), values, c)
                d = fma(splat(load_one(left, m * steps[0] + shift), WIDTH), values, d)
            store(out, i * columns + column, a)
            store(out, j * columns + column, b)
            store(out, k * columns + column, c)
            store(out, m * columns + column, d)
    for i in range(len(out) if columns < WIDTH else 0):
        for column in range(columns):
            out[i, column] = 0
        for at in range(inner):
            for column in range(columns):
                out[i, column] += load_one(left, i * steps[0] + at * steps[1]) * right[at, column]


@kernel
def multiply(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    out = np.empty((len(left), right.shape[1]), np.float32)
    multiply_into(out, left, (left.shape[1], np.int64(1)), right)
    return out


@kernel
def network_outputs(layers: tuple[np.ndarray, ...], inputs: np.ndarray) -> np.ndarray:
    """Return relu(inputs @ layers[0] + layers[1]) @ layers[2] + layers[3], for a layer of UNITS."""
    outputs, hidden = np.empty(len(inputs), np.float32), np.empty((ROWS, UNITS), np.float32)
    biases, weights = load(layers[1], 0, UNITS), load(layers[2], 0, UNITS)
    for first in range(0, len(inputs), ROWS):
        count = min(ROWS, len(inputs) - first)
        multiply_into(hidden[:count], inputs[first:], (inputs.shape[1], np.int64(1)), layers[0])
        for i in range(count):
            values = fma(load(hidden, i * UNITS, UNITS), splat(np.float32(1), UNITS), biases)
            values = fma(where_positive(values, values), weights, splat(ZERO, UNITS))
            outputs[first + i] = total(values) + layers[3][0, 0]
    return outputs


@kernel
def add_network_gradient(
    sums: tuple[np.ndarray, ...], layers: tuple[np.ndarray, ...], inputs: np.ndarray, slopes: np.ndarray
) -> None:
    """Add the layers' gradient to `sums`, given that of the outputs. Most donors have next to none, and are skipped."""
    rows, hidden = np.empty((ROWS, inputs.shape[1]), np.float32), np.empty((ROWS, UNITS), np.float32)
    product, kept = np.empty((inputs.shape[1], UNITS), np.float32), np.empty(ROWS, np.float32)
    biases, weights, one = load(layers[1], 0, UNITS), load(layers[2], 0, UNITS), splat(np.float32(1), UNITS)
    at = 0
    while at < len(inputs):
        count = 0
        while at < len(inputs) and count < ROWS:
            if abs(slopes[at]) > LEAST_SLOPE:
                for column in range(inputs.shape[1]):
                    rows[count, column] = inputs[at, column]
                kept[count], count = slopes[at], count + 1
            at += 1
        multiply_into(hidden[:count], rows, (inputs.shape[1], np.int64(1)), layers[0])
        for i in range(count):
            values, slope = fma(load(hidden, i * UNITS, UNITS), one, biases), splat(kept[i], UNITS)
            back = where_positive(values, fma(slope, weights, splat(ZERO, UNITS)))
            store(hidden, i * UNITS, back)
            store(sums[1], 0, fma(back, one, load(sums[1], 0, UNITS)))
            store(sums[2], 0, fma(where_positive(values, values), slope, load(sums[2], 0, UNITS)))
            sums[3][0, 0] += kept[i]
        multiply_into(product, rows, (np.int64(1), inputs.shape[1]), hidden[:count])
        for row in range(0, product.size, UNITS):
            store(sums[0], row, fma(load(product, row, UNITS), one, load(sums[0], row, UNITS)))
