"""A small neural network in numpy."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

FEWEST_EXAMPLES = 256  # With fewer, a network stays at zero, and the fixed prior that it corrects decides.

Layers = list[np.ndarray]  # A matrix and a bias for each layer.
Backward = Callable[[np.ndarray], Layers]


def new_layers(sizes: list[int], rng: np.random.Generator) -> Layers:
    """Return a network whose output starts at zero."""
    layers = []
    for inputs, outputs in pairwise(sizes):
        layers += [rng.standard_normal((inputs, outputs), np.float32) / inputs**0.5, np.zeros(outputs, np.float32)]
    layers[-2][:] = 0
    return layers


def forward(layers: Layers, inputs: np.ndarray) -> tuple[np.ndarray, Backward]:
    """Return the outputs, and a function from their gradient to the layers' gradients."""
    values = [inputs]
    for at in range(0, len(layers), 2):
        value = values[-1] @ layers[at]
        value += layers[at + 1]
        values.append(np.maximum(value, 0, out=value) if at + 2 < len(layers) else value)

    def backward(gradient: np.ndarray) -> Layers:
        gradients: Layers = []
        for at in reversed(range(len(layers) // 2)):
            gradients = [values[at].T @ gradient, np.ones(len(gradient), np.float32) @ gradient, *gradients]
            if at:
                gradient = np.dot(gradient, layers[2 * at].T)
                gradient *= values[at] > 0
        return gradients

    return values[-1], backward


def train(
    layers: Layers,
    gradients_of: Callable[[np.ndarray], Layers],
    examples: int,
    epochs: int,
    batch: int,
    rate: float,
    rng: np.random.Generator,
) -> None:
    """Run Adam, in place, with a rate that falls to zero. `gradients_of` takes the numbers of a batch's examples."""
    if examples < FEWEST_EXAMPLES:
        return
    order = np.concatenate([rng.permutation(examples) for _ in range(epochs)])
    steps = len(order) // batch
    means, squares = [np.zeros_like(layer) for layer in layers], [np.zeros_like(layer) for layer in layers]
    for step in range(steps):
        size = rate * (1 - step / steps) * (1 - 0.99 ** (step + 1)) ** 0.5 / (1 - 0.9 ** (step + 1))
        gradients = gradients_of(order[step * batch : (step + 1) * batch])
        for layer, gradient, mean, square in zip(layers, gradients, means, squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            layer -= size * mean / (np.sqrt(square) + 1e-6)
