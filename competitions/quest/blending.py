"""A weighted average of the models' matrices."""

import numpy as np
from scipy.optimize import nnls

from competitions.common.folds import Prediction
from competitions.quest.data import PARTS

OWN_SHARE = 0.5  # Of a column's own weights. The rest is those of all columns of its kind, which are steadier.


def fit_weights(members: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return (models, columns) weights that are never negative and add up to 1, from (models, rows, columns)."""
    spread = labels.std(axis=0).clip(min=1e-9)
    inputs, targets = (members - members.mean(axis=1, keepdims=True)) / spread, (labels - labels.mean(axis=0)) / spread

    def solve(columns: slice) -> np.ndarray:
        weights = nnls(inputs[:, :, columns].reshape(len(members), -1).T, targets[:, columns].ravel())[0] + 1e-9
        return weights[:, None] / weights.sum()

    weights = OWN_SHARE * np.hstack([solve(slice(column, column + 1)) for column in range(labels.shape[1])])
    for part in ("question", "answer"):
        weights[:, PARTS[part]] += (1 - OWN_SHARE) * solve(PARTS[part])
    return weights


def blend(members: list[Prediction], labels: np.ndarray, folds: np.ndarray) -> tuple[Prediction, np.ndarray]:
    """Blend each fold with weights from the other folds. Also return the mean weights."""
    held, tests = (np.stack(part).astype(np.float64) for part in zip(*members, strict=True))
    weights = np.stack([fit_weights(held[:, folds != f], labels[folds != f]) for f in range(folds.max() + 1)])
    blended = Prediction(np.einsum("mrc,rmc->rc", held, weights[folds]), np.einsum("mfrc,fmc->frc", tests, weights))
    return blended, weights.mean(axis=0)
