"""Methods that take the pretrained rows of a word's neighbours in the local space."""

from collections.abc import Callable
from itertools import compress

import numpy as np
from scipy.sparse import csr_array

from oovimpute import search
from oovimpute.core.arrays import lengths
from oovimpute.core.errors import OovImputeError
from oovimpute.core.runtime import spans
from oovimpute.core.sparse import sparse_product
from oovimpute.job import Job, Outcome
from oovimpute.vectors.guesses import Evidence, Guesses, neutral_vector
from oovimpute.vectors.table import Vectors


def nearest(job: Job) -> Outcome:
    """The published method: copy the row of the nearest shared word."""
    return _from_neighbours(job, 1, np.ones_like)


def wechsel(job: Job) -> Outcome:
    """WECHSEL's weights (Minixhofer et al., 2022): a softmax at 0.1 over the best 10."""
    return _from_neighbours(job, 10, lambda cosines: softmax(cosines / 0.1))


def focus(job: Job) -> Outcome:
    """FOCUS's weights (Dobler and de Melo, 2023): a sparsemax over all shared words."""
    return _from_neighbours(job, 128, sparsemax, widen=True)


def softmax(scores: np.ndarray) -> np.ndarray:
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def sparsemax(scores: np.ndarray) -> np.ndarray:
    """Project rows, sorted in falling order, onto the simplex."""
    levels = (scores.cumsum(axis=1, dtype=np.float64) - 1) / np.arange(1, scores.shape[1] + 1)
    return (scores - levels.max(axis=1, keepdims=True)).clip(min=0)


def _from_neighbours(job: Job, k: int, weigh: Callable[[np.ndarray], np.ndarray], widen: bool = False) -> Outcome:
    """With `widen`, words whose k-th neighbour still has weight are searched again with a larger k."""
    table, local = job.table, job.local
    if local is None:
        raise OovImputeError("this method needs a corpus, or local vectors")
    check_shared(table, local.words)
    rows, spoken = table.rows(local.words), lengths(local.array) > 0
    shared = (rows >= 0) & spoken & (lengths(table.array)[rows] > 0)
    check_shared(table, list(compress(local.words, shared)))
    donors, donor_rows, queries = local.array[shared], rows[shared], local.rows(job.missing)
    guesses = Guesses.of(np.tile(neutral_vector(table.array[donor_rows]), (len(queries), 1)))

    pending = np.flatnonzero((queries >= 0) & spoken[queries])
    while len(pending):
        unfinished = np.zeros(len(pending), bool)
        for span in spans(len(pending), 2**23 // k):
            indices, cosines = search.nearest(local.array[queries[pending[span]]], donors, k=k, backend=job.backend)
            picks, weights = donor_rows[indices], weigh(cosines)
            guesses.put(
                pending[span],
                Guesses.of(_mix(table.array, picks, weights), Evidence.NEIGHBOURS).crediting(picks, weights),
            )
            unfinished[span] = widen & (k < len(donors)) & (weights[:, -1] > 0)
        pending, k = pending[unfinished], 8 * k
    return Outcome(guesses)


def _mix(array: np.ndarray, picks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    if picks.shape[1] == 1:  # A copy keeps every bit, the sign of a zero too.
        return array[picks[:, 0]]
    starts = np.arange(0, picks.size + 1, picks.shape[1])
    return sparse_product(csr_array((weights.ravel(), picks.ravel(), starts), shape=(len(picks), len(array))), array)


def check_shared(table: Vectors, words: list[str]) -> None:
    if not table.array[(rows := table.rows(words))[rows >= 0]].any():
        raise OovImputeError(
            "the corpus or local vectors and the pretrained vectors share no words with vectors that aren't zero; "
            "check the language, the tokenizer and lowercase="
        )
