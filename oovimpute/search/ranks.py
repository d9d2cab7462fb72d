"""What "exact" means, once for every backend.

A result is a rank: one int64 that holds a float64 cosine, rounded to a multiple of 2**-24, above the donor's negated
index. So the largest ranks are the best donors, and equal cosines go to the lower index, in any library's top-k.
"""

from collections.abc import Callable

import numpy as np

from oovimpute.core.runtime import for_spans, progress_bar, spans

GRID = 2**24
INDEX_RANGE = 2**32
BLOCK_VALUES = 2**24  # Scores held at a time.

# Gives each query's best `width` donors, and a ceiling on the float32 scores of all the others.
Shortlist = Callable[[np.ndarray, int], tuple[np.ndarray, np.ndarray]]


def pack(cosines: np.ndarray, indices: np.ndarray) -> np.ndarray:
    return np.rint(cosines * GRID).astype(np.int64) * INDEX_RANGE - indices


def unpack(ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    steps = (-(-ranks >> 32)).clip(-GRID, GRID).astype(np.float32)
    return -ranks & (INDEX_RANGE - 1), steps / GRID


def float32_error(dim: int) -> float:
    """Bound the error of a float32 dot product of unit rows, summed in any order, plus two steps of the grid."""
    return 1.01 * (dim + 2) / GRID


def best(ranks: np.ndarray, k: int) -> np.ndarray:
    """Return the `k` largest along the last axis, in order."""
    if k == 1:
        return ranks.max(axis=-1, keepdims=True)
    if k < ranks.shape[-1]:
        ranks = np.partition(ranks, -k, axis=-1)[..., -k:]
    return np.sort(ranks, axis=-1)[..., ::-1]


def rescore(queries: np.ndarray, donors: np.ndarray, indices: np.ndarray, k: int) -> np.ndarray:
    """Return the best `k` ranks among each query's own candidates."""
    ranks = np.empty((len(queries), k), np.int64)

    def score(span: slice) -> None:
        cosines = np.einsum("qd,qcd->qc", queries[span], donors[indices[span]], dtype=np.float64)
        ranks[span] = best(pack(cosines, indices[span]), k)

    for_spans(score, len(queries), 2**19 // (indices.shape[1] * donors.shape[1]))
    return ranks


def brute_force(queries: np.ndarray, donors: np.ndarray, k: int) -> np.ndarray:
    """Return the best `k` ranks from float64 products of every pair."""
    ranks = np.full((len(queries), k), np.iinfo(np.int64).min)
    for columns in spans(len(donors) if len(queries) else 0, max(k, 4096)):
        wide, indices = donors[columns].astype(np.float64).T, np.arange(columns.start, columns.stop)
        for rows in spans(len(queries), BLOCK_VALUES // 8 // len(indices)):
            ranks[rows] = best(np.hstack([ranks[rows], best(pack(queries[rows] @ wide, indices), k)]), k)
    return ranks


def certify(queries: np.ndarray, donors: np.ndarray, k: int, shortlist: Shortlist, step: int = 4096) -> np.ndarray:
    """Make a float32 search exact. An answer stands if no donor left out can reach it; other queries are redone."""
    width = min(len(donors), 1 if k == 1 else k + 2)
    ranks, unsure = np.empty((len(queries), k), np.int64), np.empty(len(queries), bool)
    with progress_bar("Searching", len(queries), " words") as advance:
        for span in spans(len(queries), min(step, BLOCK_VALUES // width)):
            indices, ceilings = shortlist(queries[span], width)
            ranks[span] = rescore(queries[span], donors, indices, k)
            unsure[span] = ceilings + float32_error(donors.shape[1]) >= unpack(ranks[span, -1])[1]
            advance(span.stop - span.start)
    if width < len(donors):
        ranks[unsure] = brute_force(queries[unsure], donors, k)
    return ranks
