"""A network predicts the cosine between a direction and the word's true one."""

import numpy as np

from oovimpute.blend.network import Layers, backward, forward, new_layers, train

EPOCHS, BATCH, RATE = 6, 192, 0.01
MOST_SURE, MOST_SURE_UNTRAINED = 0.99, 0.75  # Only a row that the table has is certain.


def expected_cosine(layers: Layers, summaries: np.ndarray) -> np.ndarray:
    most = MOST_SURE if layers[-1][0, 0] else MOST_SURE_UNTRAINED
    return np.maximum(np.minimum(_predict(layers, summaries), most), 0.02)


def _predict(layers: Layers, summaries: np.ndarray) -> np.ndarray:
    """A summary's first column is a rough guess, which the network corrects."""
    return forward(layers, np.ascontiguousarray(summaries)) + summaries[:, 0]


def fit_confidence(summaries: np.ndarray, cosines: np.ndarray, rng: np.random.Generator) -> Layers:
    layers = new_layers(summaries.shape[1], rng)

    def gradient(batch: np.ndarray) -> Layers:
        inputs = np.ascontiguousarray(summaries[batch])
        return backward(layers, inputs, _predict(layers, inputs) - cosines[batch])

    train(layers, gradient, len(summaries), EPOCHS, BATCH, RATE, rng)
    return layers
