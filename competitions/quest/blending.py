"""A weighted average of the models' calibrated matrices."""

import numpy as np
from scipy.optimize import nnls

from competitions.common.folds import Prediction, out_of_fold
from competitions.quest.calibration import calibrated, fit_curves, normal_scores
from competitions.quest.pooling import like_columns, trust

OWN_SHARE = 0.5  # At most, of a column's own weights. The rest is those of all columns like it, which are steadier.


def fit_weights(members: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return (models, columns) weights that are never negative and add up to 1, from (models, rows, columns)."""
    trusted = trust(labels)
    scale = np.sqrt(trusted) / labels.std(axis=0).clip(min=1e-9)
    inputs, targets = (members - members.mean(axis=1, keepdims=True)) * scale, (labels - labels.mean(axis=0)) * scale

    def solve(columns: np.ndarray) -> np.ndarray:
        weights = nnls(inputs[:, :, columns].reshape(len(members), -1).T, targets[:, columns].ravel())[0] + 1e-9
        return weights[:, None] / weights.sum()

    shares = OWN_SHARE * trusted
    weights = shares * np.hstack([solve(column) for column in np.arange(labels.shape[1])[:, None]])
    for columns in like_columns(labels):
        weights[:, columns] += (1 - shares[columns]) * solve(columns)
    return weights


def blend(members: list[Prediction], labels: np.ndarray, folds: np.ndarray) -> tuple[Prediction, np.ndarray]:
    """Blend each fold with curves and weights from the other folds. Also return the mean weights."""
    numbers = range(folds.max() + 1)
    scores = [out_of_fold(folds, [normal_scores(own.held[folds == fold]) for fold in numbers]) for own in members]
    fits, all_weights = [], []
    for fold in numbers:
        inside = folds != fold
        curves = [fit_curves(own[inside], labels[inside]) for own in scores]
        held = np.stack(list(map(calibrated, scores, curves, strict=True)))
        test = np.stack(list(map(calibrated, (normal_scores(own.tests[fold]) for own in members), curves, strict=True)))
        all_weights.append(weights := fit_weights(held[:, inside], labels[inside]))
        parts = {"held": held[:, ~inside], "test": test}
        fits.append({name: np.einsum("mrc,mc->rc", values, weights) for name, values in parts.items()})
    return Prediction.of_folds(folds, fits), np.mean(all_weights, axis=0)
