"""Turn predictions into values with ties, as the labels have. Rank correlation rewards that on sparse columns.

Each way takes one batch of predictions, a fold's or the test rows', and the labels of other rows.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from competitions.quest.pooling import like_columns, trust
from competitions.quest.scores import quantiles, spearman

EDGES = 61
Way = Callable[[np.ndarray, np.ndarray], np.ndarray]


def binned(predictions: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The published way: move up to the next of 61 percentiles of the distinct label values."""
    edges = np.percentile(np.unique(labels), np.linspace(0, 100, EDGES))
    return _unless_constant(edges[np.searchsorted(edges, predictions, side="right").clip(max=EDGES - 1)], predictions)


def matched(predictions: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """First place's way: give each column the labels' distribution."""
    places = (quantiles(predictions) * len(labels)).astype(int)
    return _unless_constant(np.take_along_axis(np.sort(labels, axis=0), places, axis=0), predictions)


def tied_ends(predictions: np.ndarray, labels: np.ndarray, power: float) -> np.ndarray:
    """Match smoothly, and tie only as many at each end as the labels have at theirs. A `power` above 1 ties fewer."""
    places, values = quantiles(predictions), np.empty(predictions.shape)
    for column, (own, known) in enumerate(zip(places.T, labels.T, strict=True)):
        levels, counts = np.unique(known, return_counts=True)
        shares = counts / len(known)
        smooth = 0.99 * np.interp(own, shares.cumsum() - shares / 2, levels) + 0.01 * np.interp(
            own, [0, 1], levels[[0, -1]]
        )
        ends = [own < shares[0] ** power, own > 1 - shares[-1] ** power]
        values[:, column] = np.select(ends, levels[[0, -1]], smooth)
    return _unless_constant(values, predictions)


# All on the labels' scale, so that batches which chose differently can be scored together.
WAYS: list[Way] = [matched, *(partial(tied_ends, power=power) for power in (1, 1.5, 2.5, 5, np.inf))]


def _unless_constant(values: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    """A constant column has no score. It keeps its raw values."""
    return np.where(np.ptp(values, axis=0) > 0, values, predictions)


def in_folds(way: Way, held: np.ndarray, labels: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Treat each fold's predictions with the other folds' labels."""
    treated = np.empty(held.shape)
    for fold in np.unique(folds):
        treated[folds == fold] = way(held[folds == fold], labels[folds != fold])
    return treated


def choose_ways(held: np.ndarray, labels: np.ndarray) -> Way:
    """Return the way that treats each column as was best for these rows, in it and in the columns like it."""
    scores, trusted = np.array([spearman(labels, way(held, labels)) for way in WAYS]), trust(labels)
    votes = trusted * scores
    for columns in like_columns(labels):
        shared = np.average(scores[:, columns], axis=1, weights=trusted[columns], keepdims=True)
        votes[:, columns] += (1 - trusted[columns]) * shared
    best = votes.argmax(axis=0)

    def chosen(predictions: np.ndarray, known: np.ndarray) -> np.ndarray:
        return np.choose(best, [way(predictions, known) for way in WAYS]).clip(0, 1)

    return chosen


def chosen_in_folds(held: np.ndarray, labels: np.ndarray, folds: np.ndarray) -> np.ndarray:
    treated = np.empty(held.shape)
    for fold in np.unique(folds):
        own = folds == fold
        treated[own] = choose_ways(held[~own], labels[~own])(held[own], labels[~own])
    return treated
