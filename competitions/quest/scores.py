"""The competition's score."""

import numpy as np
from scipy.stats import rankdata


def quantiles(values: np.ndarray) -> np.ndarray:
    return (rankdata(values, axis=0) - 0.5) / len(values)


def spearman(labels: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    """Return each column's rank correlation; 0 where either side is constant."""
    a, b = (rankdata(values, axis=0) - (len(values) + 1) / 2 for values in (labels, predictions))
    return (a * b).sum(axis=0) / np.sqrt((a * a).sum(axis=0) * (b * b).sum(axis=0)).clip(min=1e-12)


def mean_spearman(labels: np.ndarray, predictions: np.ndarray) -> float:
    return float(spearman(labels, predictions).mean())
