"""Blocks of queries through numpy's float32 matrix product."""

from functools import partial

import numpy as np

from oovimpute.core.arrays import unit_rows
from oovimpute.core.runtime import spans
from oovimpute.search import ranks

QUERIES_PER_BLOCK = 1024


def check() -> None:
    """It needs only numpy."""


def search(queries: np.ndarray, donors: np.ndarray, k: int) -> np.ndarray:
    return search_units(unit_rows(queries, "queries"), unit_rows(donors, "donors"), k)


def search_units(queries: np.ndarray, donors: np.ndarray, k: int) -> np.ndarray:
    return ranks.certify(queries, donors, k, partial(_shortlist, donors), QUERIES_PER_BLOCK)


def _shortlist(donors: np.ndarray, queries: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    scores = np.full((len(queries), 1), -np.inf, np.float32)
    indices = np.zeros((len(queries), 1), np.int64)
    for span in spans(len(donors), ranks.BLOCK_VALUES // len(queries)):
        block_scores, block_indices = _top(queries @ donors[span].T, width + 1)
        scores, places = _top(np.hstack([scores, block_scores]), width + 1)
        indices = np.take_along_axis(np.hstack([indices, block_indices + span.start]), places, axis=1)
    return indices[:, :width], scores[:, width]


def _top(scores: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's largest scores, in order, and their places. Spoils `scores`."""
    rows = np.arange(len(scores))
    if count == 2 and scores.shape[1] > 2:  # Two passes of argmax beat a partition many times over.
        first = scores.argmax(axis=1)
        top, scores[rows, first] = scores[rows, first], -np.inf
        second = scores.argmax(axis=1)
        return np.stack([top, scores[rows, second]], axis=1), np.stack([first, second], axis=1)
    places = np.argpartition(scores, -min(count, scores.shape[1]), axis=1)[:, -count:]
    places = np.take_along_axis(places, np.argsort(-scores[rows[:, None], places], axis=1), axis=1)
    return scores[rows[:, None], places], places
