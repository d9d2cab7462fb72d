"""Learn how much weight each donor deserves, and how good the result will be."""

import numpy as np

from oovimpute.blend.evidence import WIDTH
from oovimpute.blend.network import Backward, Layers, forward, new_layers, train
from oovimpute.kernels.likeness import PRIOR_SCALE, Pair

FEWEST_EXAMPLES = 256  # With fewer, the networks stay at zero and the fixed prior decides.
HIDDEN_UNITS, EPOCHS, BATCH, RATE = (64,), 5, 128, 0.02
SUMMARY_WIDTH = WIDTH + 3


def weigh(layers: Layers, features: np.ndarray, real: np.ndarray) -> tuple[np.ndarray, Backward]:
    """Return each donor's weight, and last the context's, which is 1. The network corrects the prior."""
    corrections, backward = forward(layers, features.reshape(-1, WIDTH))
    prior = features[..., Pair.PRIOR] * PRIOR_SCALE
    logs = corrections.reshape(real.shape) + 0.7 * prior - 0.3 * prior[:, :1] - 2
    weights = np.ones((len(real), real.shape[1] + 1), np.float32)
    weights[:, :-1] = np.exp(logs.clip(-20, 15)) * real
    return weights, backward


def fit_ranker(
    features: np.ndarray, real: np.ndarray, grams: np.ndarray, cosines: np.ndarray, random: np.random.Generator
) -> Layers:
    """Maximise the cosine between the weighted sum of directions and the truth.

    That cosine is w.t / sqrt(w'Gw), for the directions' cosines t with the truth and G with each other. So training
    never touches a vector, and costs the same in any dimension.
    """
    layers = new_layers([WIDTH, *HIDDEN_UNITS, 1], random)

    def gradients(batch: np.ndarray) -> Layers:
        weights, backward = weigh(layers, features[batch], real[batch])
        pulls = (grams[batch] @ weights[..., None])[..., 0]
        squares = (pulls * weights).sum(axis=1, keepdims=True).clip(min=1e-20)
        dots = (cosines[batch] * weights).sum(axis=1, keepdims=True)
        slopes = weights * (dots / squares * pulls - cosines[batch]) / np.sqrt(squares)
        return backward(slopes[:, :-1].reshape(-1, 1))

    if len(features) >= FEWEST_EXAMPLES:
        train(layers, gradients, len(features), EPOCHS, BATCH, RATE, random)
    return layers


def summarise(features: np.ndarray, shares: np.ndarray, blend: np.ndarray) -> np.ndarray:
    """Describe a whole blend: its donors' mean features, their agreement, the top share and the context's."""
    extras = [2 * np.linalg.norm(blend, axis=1), shares[:, :-1].max(axis=1), shares[:, -1]]
    return np.column_stack([(shares[:, None, :-1] @ features)[:, 0], *extras])


def judge(layers: Layers, summaries: np.ndarray) -> tuple[np.ndarray, Backward]:
    """Return the expected cosine with the truth, unclipped."""
    corrections, backward = forward(layers, summaries)
    return corrections[:, 0] + 0.2 + 0.5 * summaries[:, Pair.PRIOR], backward


def fit_judge(summaries: np.ndarray, cosines: np.ndarray, random: np.random.Generator) -> Layers:
    layers = new_layers([SUMMARY_WIDTH, 32, 1], random)

    def gradients(batch: np.ndarray) -> Layers:
        expected, backward = judge(layers, summaries[batch])
        return backward((expected - cosines[batch])[:, None])

    if len(summaries) >= FEWEST_EXAMPLES:
        train(layers, gradients, len(summaries), 8, BATCH, RATE / 2, random)
    return layers
