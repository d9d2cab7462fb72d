"""Put every model's predictions on one scale, so that weights follow how well each ranks the rows.

The ridge ranks sparse columns best, but is linear. Uncalibrated, the networks would get its weight for their sigmoid.
"""

import numpy as np
from scipy.special import expit, ndtri
from sklearn.linear_model import LogisticRegression

from competitions.quest.scores import quantiles


def normal_scores(predictions: np.ndarray) -> np.ndarray:
    """Keep only the order of a batch's rows. Each fold's model has a scale of its own."""
    return ndtri(quantiles(predictions))


def fit_curves(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return each column's slope and intercept, from a logistic regression of its labels (Platt, 1999)."""
    classes, curves = np.repeat([1, 0], len(labels)), []
    for own, truth in zip(scores.T, labels.T.clip(1e-6, 1 - 1e-6), strict=True):
        model = LogisticRegression(solver="newton-cholesky")
        model.fit(np.tile(own, 2)[:, None], classes, np.concatenate([truth, 1 - truth]))
        curves.append([model.coef_[0, 0], model.intercept_[0]])
    return np.array(curves).T


def calibrated(scores: np.ndarray, curves: np.ndarray) -> np.ndarray:
    return expit(curves[0] * scores + curves[1])
