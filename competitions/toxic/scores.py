"""The competition's score, and the uncertainty of a difference between two."""

import numpy as np
from scipy.stats import rankdata, t


def _placements(labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return, for each row, the share of the other class that it is ordered rightly against."""
    places, ranks = np.empty(len(labels)), rankdata(scores)
    for value in (0, 1):
        own = labels == value
        below = (ranks[own] - rankdata(scores[own])) / np.count_nonzero(~own)
        places[own] = below if value else 1 - below
    return places


def _scorable(labels: np.ndarray) -> list[int]:
    return [column for column in range(labels.shape[1]) if 0 < labels[:, column].sum() < len(labels)]


def mean_auc(labels: np.ndarray, scores: np.ndarray) -> float:
    """Return the mean ROC AUC over the labels that have both values, leaving out rows of -1. NaN if none has."""
    scored = labels.min(axis=1) >= 0
    labels, scores = labels[scored], scores[scored]
    areas = [_placements(labels[:, c], scores[:, c])[labels[:, c] == 1].mean() for c in _scorable(labels)]
    return float(np.mean(areas)) if areas else float("nan")


def paired_difference(labels: np.ndarray, first: list[np.ndarray], second: list[np.ndarray]) -> tuple[float, float]:
    """Return the mean over seeds of first's AUC less second's, and the half-width of its 95% interval.

    The interval joins two sources of chance: which rows were drawn (DeLong's method) and which seeds.
    """
    columns, influence = _scorable(labels), np.zeros(len(labels))
    by_seed = np.zeros(len(first))
    for seed, (a, b) in enumerate(zip(first, second, strict=True)):
        for column in columns:
            truth = labels[:, column]
            gain = (_placements(truth, a[:, column]) - _placements(truth, b[:, column])) / len(columns)
            by_seed[seed] += (mean := gain[truth == 1].mean())
            influence += (gain - mean) / np.where(truth == 1, truth.sum(), len(truth) - truth.sum()) / len(first)
    seeds = t.ppf(0.975, len(first) - 1) * by_seed.std(ddof=1) / np.sqrt(len(first))
    return float(by_seed.mean()), float(np.hypot(1.96 * np.linalg.norm(influence), seeds))
