"""Table rows as directions, unit(unit(row) - centre). A word's donors are made so in the cache, and used there."""

import numpy as np

from oovimpute.core.jit import kernel, subroutine
from oovimpute.core.row_kernels import dot_rows, exact_dot, fetch_row

CONTEXT, TRUTH, MEAN, CONSENSUS, FIRST = range(5)  # What `compare_donors` compares each donor with.


@subroutine
def _put_direction(out: np.ndarray, at: int, table: np.ndarray, row: int, centre: np.ndarray) -> None:
    """out[at] = the row's direction, or zeros for row -1. `out` may be wider than the table."""
    scale = 1 / np.sqrt(exact_dot(table, row, table, row)) if row >= 0 else 0.0
    target, source, kept = out[at], table[row], np.float32(row >= 0)
    for column in range(len(centre)):
        target[column] = np.float32(source[column] * scale) - kept * centre[column]
    shrink = np.float32(1 / (np.sqrt(exact_dot(out, at, out, at)) + 1e-9))
    for column in range(len(centre)):
        target[column] *= shrink


@kernel
def sum_directions(table: np.ndarray, picks: np.ndarray, centre: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the weighted sum of the directions in each line of `picks`. Picks of -1 are passed over."""
    sums, scratch = np.zeros((len(picks), len(centre)), np.float32), np.empty((1, len(centre)), np.float32)
    for i in range(len(picks)):
        for j in range(picks.shape[1]):
            fetch_row(table, max(picks[min(i + 1, len(picks) - 1), j], 0))
            if picks[i, j] >= 0:
                _put_direction(scratch, np.int64(0), table, picks[i, j], centre)
                target, weight = sums[i], weights[i, j]
                for column in range(len(centre)):
                    target[column] += weight * scratch[0, column]
    return sums


@kernel
def compare_donors(
    table: np.ndarray, donors: np.ndarray, centre: np.ndarray, votes: np.ndarray, probes: tuple, grams: np.ndarray
) -> np.ndarray:
    """Return the dot products, of shape (5, words, donors + 1), of each donor and last of the word's context.

    `probes` are the words' contexts, their true directions and the mean direction. Words past the end of one have
    zeros. The consensus is the donors' sum by `votes`. As many words as have `grams` get all their products there.
    """
    count = donors.shape[1]
    dots, picks = np.empty((5, len(donors), count + 1), np.float32), np.arange(count + 1)
    rows = np.zeros((count + 4, (len(centre) + 15) // 16 * 16), np.float32)
    for i in range(len(donors)):
        for probe in range(4):
            source, at = probes[min(probe, MEAN)], 0 if probe == MEAN else i
            for column in range(len(centre)):
                rows[count + probe, column] = source[at, column] if probe < CONSENSUS and at < len(source) else 0
        for j in range(count):
            fetch_row(table, max(donors[min(i + 1, len(donors) - 1), j], 0))
            _put_direction(rows, j, table, donors[i, j], centre)
            target, source_row, vote = rows[count + CONSENSUS], rows[j], votes[i, j]
            for column in range(len(centre)):
                target[column] += vote * source_row[column]
        for probe in range(5):
            dot_rows(dots[probe, i], rows, 0 if probe == FIRST else count + probe, rows, picks)
        for j in range(count + 1 if i < len(grams) else 0):
            dot_rows(grams[i, j], rows, j, rows, picks[: j + 1])
            for k in range(j):
                grams[i, k, j] = grams[i, j, k]
    return dots
