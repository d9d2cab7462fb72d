"""A network predicts the cosine between a direction and the word's true one."""

import numpy as np

from oovimpute.blend.network import Backward, Layers, forward, new_layers, train

HIDDEN_UNITS, EPOCHS, BATCH, RATE = 32, 8, 128, 0.01
MOST_SURE, MOST_SURE_UNTRAINED = 0.99, 0.75  # Only a row that the table has is certain.


def expected_cosine(layers: Layers, summaries: np.ndarray) -> np.ndarray:
    """A summary's first column is a rough guess, which the network corrects."""
    return _predict(layers, summaries)[0].clip(0.02, MOST_SURE if layers[-2].any() else MOST_SURE_UNTRAINED)


def _predict(layers: Layers, summaries: np.ndarray) -> tuple[np.ndarray, Backward]:
    corrections, backward = forward(layers, summaries)
    return corrections[:, 0] + summaries[:, 0], backward


def fit_confidence(summaries: np.ndarray, cosines: np.ndarray, rng: np.random.Generator) -> Layers:
    layers = new_layers([summaries.shape[1], HIDDEN_UNITS, 1], rng)

    def gradient(batch: np.ndarray) -> Layers:
        expected, backward = _predict(layers, summaries[batch])
        return backward((expected - cosines[batch])[:, None])

    train(layers, gradient, len(summaries), EPOCHS, BATCH, RATE, rng)
    return layers
