"""For a word of its own, a small network weighs each donor against the context."""

from typing import NamedTuple

import numpy as np

from oovimpute.blend.network import Backward, Layers, forward, new_layers, train
from oovimpute.blend.space import normalised
from oovimpute.blend.spelling.likeness_kernels import PRIOR_SCALE, Pair

HIDDEN_UNITS, EPOCHS, BATCH, RATE = 64, 5, 128, 0.02
SUMMARY_EXTRAS = 4


class Mix(NamedTuple):
    """Each word's weighted sum of its donors and its context."""

    donors: np.ndarray
    shares: np.ndarray  # The donors', then the context's. They add up to 1, or to 0 if there is no evidence.
    direction: np.ndarray
    summary: np.ndarray  # A rough confidence, the donors' agreement, the top share, the context's; then mean features.

    def mean(self, feature: Pair) -> np.ndarray:
        return self.summary[:, SUMMARY_EXTRAS + feature]

    def part(self, span: slice) -> "Mix":
        return Mix(*(values[span] for values in self))


def mix_donors(layers: Layers, donors: np.ndarray, features: np.ndarray, directions: np.ndarray) -> Mix:
    weights = weigh(layers, features, donors >= 0)[0]
    weights[:, -1] *= directions[:, -1].any(axis=1)
    shares = weights / (weights.sum(axis=1, keepdims=True) + 1e-30)
    total = (shares[:, None] @ directions)[:, 0]
    extras = [2 * np.linalg.norm(total, axis=1), shares[:, :-1].max(axis=1), shares[:, -1]]
    means = (shares[:, None, :-1] @ features)[:, 0]
    return Mix(donors, shares, normalised(total), np.column_stack([0.2 + 0.5 * means[:, Pair.PRIOR], *extras, means]))


def weigh(layers: Layers, features: np.ndarray, real: np.ndarray) -> tuple[np.ndarray, Backward]:
    """Return each donor's weight, and last the context's, which is 1. The network corrects the prior."""
    corrections, backward = forward(layers, features.reshape(-1, features.shape[-1]))
    prior = features[..., Pair.PRIOR] * PRIOR_SCALE
    logs = corrections.reshape(real.shape) + 0.7 * prior - 0.3 * prior[:, :1] - 2
    weights = np.ones((len(real), real.shape[1] + 1), features.dtype)
    weights[:, :-1] = np.exp(logs.clip(-20, 15)) * real
    return weights, backward


def loss_gradient(
    layers: Layers, features: np.ndarray, real: np.ndarray, grams: np.ndarray, cosines: np.ndarray
) -> Layers:
    """Return the gradient of minus the summed cosine between the weighted sums of directions and the truth.

    That cosine is w.t / sqrt(w'Gw), for the directions' cosines t with the truth and G with each other. So training
    never touches a vector, and costs the same in any dimension.
    """
    weights, backward = weigh(layers, features, real)
    pulls = (grams @ weights[..., None])[..., 0]
    squares = (pulls * weights).sum(axis=1, keepdims=True).clip(min=1e-20)
    dots = (cosines * weights).sum(axis=1, keepdims=True)
    slopes = weights * (dots / squares * pulls - cosines) / np.sqrt(squares)
    return backward(slopes[:, :-1].reshape(-1, 1))


def fit_ranker(
    features: np.ndarray, real: np.ndarray, grams: np.ndarray, cosines: np.ndarray, rng: np.random.Generator
) -> Layers:
    layers = new_layers([features.shape[-1], HIDDEN_UNITS, 1], rng)

    def gradient(batch: np.ndarray) -> Layers:
        return loss_gradient(layers, features[batch], real[batch], grams[batch], cosines[batch])

    train(layers, gradient, len(features), EPOCHS, BATCH, RATE, rng)
    return layers
