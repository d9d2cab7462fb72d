"""For a word of its own, a small network weighs each donor against the context."""

from typing import NamedTuple

import numpy as np

from oovimpute.blend.fixed_point import FixedPoint
from oovimpute.blend.network import Layers, backward, forward, new_layers, train
from oovimpute.blend.space import Space, normalised, norms
from oovimpute.blend.spelling.likeness_kernels import PRIOR_SCALE, Pair

EPOCHS, BATCH, RATE = 5, 128, 0.02
SUMMARY_EXTRAS = 4


class Mix(NamedTuple):
    """Each word's weighted sum of its donors and its context."""

    donors: np.ndarray
    shares: np.ndarray  # The donors', then the context's. They add up to 1, or to 0 if there is no evidence.
    direction: np.ndarray
    summary: np.ndarray  # A rough confidence, the donors' agreement, the top share, the context's; then mean features.

    def mean(self, feature: Pair) -> np.ndarray:
        return self.summary[:, SUMMARY_EXTRAS + feature]

    def part(self, span: slice) -> Mix:
        return Mix(*(values[span] for values in self))


def mix_donors(layers: Layers, space: Space, donors: np.ndarray, features: np.ndarray, contexts: np.ndarray) -> Mix:
    shares = weigh(layers, features, donors >= 0, norms(contexts) > 0)
    total = space.sums(donors, shares[:, :-1]) + shares[:, -1:] * normalised(contexts)
    means = (shares[:, None, :-1] @ features)[:, 0]
    extras = [0.2 + 0.5 * means[:, Pair.PRIOR], 2 * norms(total), shares[:, :-1].max(axis=1), shares[:, -1]]
    return Mix(donors, shares, normalised(total), np.concatenate([np.array(extras).T, means], axis=1))


def weigh(layers: Layers, features: np.ndarray, real: np.ndarray, has_context: np.ndarray) -> np.ndarray:
    """Return each donor's share, and last the context's, by softmax. The network corrects the prior."""
    prior, logs = features[..., Pair.PRIOR] * PRIOR_SCALE, np.empty((len(real), real.shape[1] + 1), np.float32)
    logs[:, :-1] = np.where(real, forward(layers, features) + 0.7 * prior - (0.3 * prior[:, :1] + 2), -np.inf)
    logs[:, -1] = np.where(has_context, 0, -np.inf)
    weights = np.exp(logs - logs.max(axis=1, keepdims=True, initial=-1e30))
    return weights / (weights.sum(axis=1, keepdims=True) + 1e-30)


def loss_gradient(
    layers: Layers, features: np.ndarray, real: np.ndarray, grams: np.ndarray, cosines: np.ndarray
) -> Layers:
    """Return the gradient of minus the summed cosine between the weighted sums of directions and the truth.

    That cosine is w.t / sqrt(w'Gw), for the directions' cosines t with the truth and G with each other. So training
    never touches a vector, and costs the same in any dimension.
    """
    weights = weigh(layers, features, real, grams[:, -1, -1] > 0)
    pulls = (grams @ weights[..., None])[..., 0]
    squares = np.maximum((pulls * weights).sum(axis=1, keepdims=True), 1e-20)
    products = (cosines * weights).sum(axis=1, keepdims=True)
    slopes = weights * (products / squares * pulls - cosines) / np.sqrt(squares)
    return backward(layers, features, slopes[:, :-1])


def fit_ranker(
    features: FixedPoint, real: np.ndarray, grams: FixedPoint, cosines: np.ndarray, rng: np.random.Generator
) -> Layers:
    """Learn from the words that have `grams`, which come first."""
    layers = new_layers(features[:0].shape[-1], rng)

    def gradient(batch: np.ndarray) -> Layers:
        return loss_gradient(layers, features[batch], real[batch], grams[batch], cosines[batch])

    train(layers, gradient, len(grams), EPOCHS, BATCH, RATE, rng)
    return layers
