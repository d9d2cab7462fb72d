"""Table rows as directions, unit(unit(row) - centre). A word's donors are made so in the cache, and used there."""

import numpy as np

from oovimpute.core.arrays import aligned_zeros
from oovimpute.core.jit import kernel, subroutine
from oovimpute.core.row_kernels import ZERO, dot_rows, fetch_row
from oovimpute.core.simd import fma, load, splat, store, to_float64, total

CONTEXT, TRUTH, MEAN, CONSENSUS, FIRST = range(5)  # What `compare_donors` compares each donor with.
LANES = 16


def scratch_rows(count: int, centre: np.ndarray) -> np.ndarray:
    """Return rows for the kernels to work in, padded to whole registers. The last holds minus the centre."""
    rows = aligned_zeros(count + 1, -(-len(centre) // LANES) * LANES)
    rows[-1, : len(centre)] = -centre
    return rows


@subroutine
def _copy(out: np.ndarray, at: int, source: np.ndarray, row: int, count: int) -> None:
    """out[at, :count] = source[row, :count]. The last register overlaps the one before."""
    for first in range(0, count if count >= LANES else 0, LANES):
        column = min(first, count - LANES)
        store(out, at * out.shape[1] + column, load(source, row * source.shape[1] + column, LANES))
    for column in range(count if count < LANES else 0):
        out[at, column] = source[row, column]


@subroutine
def _clear(rows: np.ndarray, at: int) -> None:
    for column in range(0, rows.shape[1], LANES):
        store(rows, at * rows.shape[1] + column, splat(ZERO, LANES))


@subroutine
def _add_direction(rows: np.ndarray, at: int, table: np.ndarray, row: int, weight: float, sums: int) -> None:
    """rows[at] = the table row's direction, and rows[sums] += weight * that."""
    width, wide, narrow = rows.shape[1], splat(0.0, LANES), splat(ZERO, LANES)
    _copy(rows, at, table, row, table.shape[1])
    for column in range(at * width, (at + 1) * width, LANES):
        values = to_float64(load(rows, column, LANES))  # A row's squares may be beyond float32.
        wide = fma(values, values, wide)
    scale = splat(np.float32(min(1 / np.sqrt(total(wide)), 1e38)), LANES)
    for column in range(0, width, LANES):
        centred = fma(load(rows, at * width + column, LANES), scale, load(rows, rows.size - width + column, LANES))
        store(rows, at * width + column, centred)
        narrow = fma(centred, centred, narrow)
    shrink, weights = splat(np.float32(1) / (np.sqrt(total(narrow)) + np.float32(1e-9)), LANES), splat(weight, LANES)
    for column in range(0, width, LANES):
        unit = fma(load(rows, at * width + column, LANES), shrink, splat(ZERO, LANES))
        store(rows, at * width + column, unit)
        store(rows, sums * width + column, fma(unit, weights, load(rows, sums * width + column, LANES)))


@kernel
def sum_directions(table: np.ndarray, picks: np.ndarray, weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return the weighted sum of the directions in each line of `picks`, passing over -1. It needs 2 scratch `rows`."""
    sums, one, other = np.empty((len(picks), table.shape[1]), np.float32), np.int64(0), np.int64(1)
    for i in range(len(picks)):
        _clear(rows, other)
        for j in range(picks.shape[1]):
            ahead = picks[min(i + 1, len(picks) - 1), j]
            if ahead >= 0:
                fetch_row(table, ahead)
            if picks[i, j] >= 0:
                _add_direction(rows, one, table, picks[i, j], weights[i, j], other)
        _copy(sums, i, rows, other, table.shape[1])
    return sums


@kernel
def compare_donors(
    table: np.ndarray, donors: np.ndarray, votes: np.ndarray, probes: tuple, grams: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    """Return the dot products, of shape (5, words, donors + 1), of each donor and last of the word's context.

    `probes` are the words' contexts, their true directions and the mean direction. Words past the end of one have
    zeros. The consensus is the donors' sum by `votes`. As many words as have `grams` get all their products there.
    It needs a scratch row for each donor, and 4 more.
    """
    count = donors.shape[1]
    dots, picks = np.zeros((5, len(donors), count + 1), np.float32), np.arange(count + 1)
    for i in range(len(donors)):
        for probe in range(4):
            source, at = probes[min(probe, MEAN)], 0 if probe == MEAN else i
            _clear(rows, count + probe)
            if probe < CONSENSUS and at < len(source):
                _copy(rows, count + probe, source, at, table.shape[1])
        for j in range(count):
            fetch_row(table, max(donors[min(i + 1, len(donors) - 1), j], 0))
            if donors[i, j] >= 0:
                _add_direction(rows, j, table, donors[i, j], votes[i, j], count + CONSENSUS)
            else:
                _clear(rows, j)
        for probe in range(5):
            if probe != TRUTH or i < len(probes[TRUTH]):
                dot_rows(dots[probe, i], rows, 0 if probe == FIRST else count + probe, rows, picks)
        for j in range(count + 1 if i < len(grams) else 0):
            dot_rows(grams[i, j], rows, j, rows, picks[: j + 1])
            for k in range(j):
                grams[i, k, j] = grams[i, j, k]
    return dots
