"""The stack. Its members and its result are logits."""

from pathlib import Path

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from competitions.common.cache import Arrays
from competitions.common.folds import Prediction
from competitions.common.workers import Fit

# Very shallow and strongly penalised, with a fixed number of rounds: nothing is chosen on the scored rows.
ROUNDS = 100
SETTINGS = {
    "objective": "binary",
    "max_depth": 2,
    "learning_rate": 0.02,
    "lambda_l1": 2,
    "lambda_l2": 20,
    "verbose": -1,
}
SAMPLING = {
    "feature_fraction": 0.6,
    "bagging_fraction": 0.8,
    "bagging_freq": 1,
    "deterministic": True,
    "num_threads": 1,
}


def stack_fit(members: list[Prediction], start: Prediction, labels: np.ndarray, folds: np.ndarray, seed: int) -> Fit:
    return Fit(fit_stack, (members, start, labels, folds, seed), [Path(__file__)], "stack")


def fit_stack(members: list[Prediction], start: Prediction, labels: np.ndarray, folds: np.ndarray, seed: int) -> Arrays:
    """Let LightGBM correct `start` from all members' logits, in the same folds, so it never scores a row it fitted."""
    import lightgbm

    features, test = np.hstack([m.held for m in members]), np.hstack([m.test for m in members])
    held, tests = start.held.copy(), np.repeat(start.test[None], folds.max() + 1, axis=0)
    for fold, column in np.ndindex(len(tests), labels.shape[1]):
        inside = folds != fold
        # The trees needn't learn the odds that drawing fewer clean comments shifted.
        shift = _odds_shift(start.held[inside, column], labels[inside, column])
        rows = lightgbm.Dataset(features[inside], labels[inside, column], init_score=start.held[inside, column] + shift)
        trees = lightgbm.train({**SETTINGS, **SAMPLING, "seed": seed}, rows, ROUNDS)
        held[~inside, column] += shift + trees.predict(features[~inside], raw_score=True)
        tests[fold, :, column] += shift + trees.predict(test, raw_score=True)
    return {"held": held, "test": tests}


def _odds_shift(logits: np.ndarray, truth: np.ndarray) -> float:
    return brentq(lambda shift: expit(logits + shift).mean() - truth.mean(), -50, 50)
