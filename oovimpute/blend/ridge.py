"""Ridge regression that picks its own penalty, and predicts its own rows as if it hadn't seen them."""

from functools import reduce

import numpy as np

from oovimpute.core.blas import serial_blas
from oovimpute.core.runtime import parallel_map, spans

PENALTIES = [4.0**power for power in range(-1, 7)]


@serial_blas
def fit_ridge(inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return the map from inputs to targets, with the penalty of least leave-one-out error."""
    return _solve(inputs, targets)[0]


@serial_blas
def fit_ridge_leaving_out(inputs: np.ndarray, targets: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Also return the first `count` rows' predictions, each by the map that the other rows would give."""
    weights, whitening = _solve(inputs, targets)

    def predict(span: slice) -> np.ndarray:
        return _left_out(inputs[span] @ weights, np.square(inputs[span] @ whitening).sum(axis=1), targets[span])

    return weights, np.concatenate(list(parallel_map(predict, spans(min(count, len(inputs)), 2048))))


def _left_out(fitted: np.ndarray, leverage: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return (fitted - leverage[:, None] * targets) / (1 - leverage[:, None])


def _solve(inputs: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    def products(span: slice) -> np.ndarray:
        return np.hstack([inputs[span].T @ inputs[span], inputs[span].T @ targets[span]])

    sums, width = reduce(np.add, parallel_map(products, spans(len(inputs), 4096))), inputs.shape[1]
    spectrum, axes = np.linalg.eigh(sums[:, :width])
    spectrum, moments = spectrum.clip(min=0), axes.T @ sums[:, width:]
    sample = slice(None, None, len(inputs) // 1500 + 1)
    turned = inputs[sample] @ axes

    def error(penalty: float) -> float:
        scaled = turned / (spectrum + penalty)
        left_out = _left_out(scaled @ moments, (scaled * turned).sum(axis=1), targets[sample])
        return float(np.square(left_out - targets[sample]).sum())

    spectrum += PENALTIES[int(np.argmin(list(parallel_map(error, PENALTIES))))]
    return axes @ (moments / spectrum[:, None]), axes / np.sqrt(spectrum)
