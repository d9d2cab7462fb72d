"""A network with one hidden layer and one output."""

from collections.abc import Callable

import numpy as np

from oovimpute.blend.product_kernels import UNITS, add_network_gradient, network_outputs

FEWEST_EXAMPLES = 256  # With fewer, a network stays at zero, and the fixed prior that it corrects decides.

Layers = tuple[np.ndarray, ...]  # Weights and biases of the hidden layer, and of the output. All are 2-d.


def layer_shapes(inputs: int) -> list[tuple[int, int]]:
    return [(inputs, UNITS), (1, UNITS), (UNITS, 1), (1, 1)]


def new_layers(inputs: int, rng: np.random.Generator) -> Layers:
    """Return a network whose output starts at zero."""
    first, *others = layer_shapes(inputs)
    return rng.standard_normal(first, np.float32) / inputs**0.5, *(np.zeros(shape, np.float32) for shape in others)


def forward(layers: Layers, inputs: np.ndarray) -> np.ndarray:
    """Return an output for each row along the last axis."""
    return network_outputs(layers, inputs.reshape(-1, inputs.shape[-1])).reshape(inputs.shape[:-1])


def backward(layers: Layers, inputs: np.ndarray, slopes: np.ndarray) -> Layers:
    """Return the layers' gradient, given that of the outputs."""
    sums = tuple(np.zeros(layer.shape, np.float32) for layer in layers)
    add_network_gradient(sums, layers, inputs.reshape(-1, inputs.shape[-1]), slopes.astype(np.float32).ravel())
    return sums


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
    steps, ends = len(order) // batch, np.cumsum([layer.size for layer in layers])
    mean, square = np.zeros((2, ends[-1]), np.float32)
    for step in range(steps):
        size = rate * (1 - step / steps) * (1 - 0.99 ** (step + 1)) ** 0.5 / (1 - 0.9 ** (step + 1))
        gradient = np.concatenate(gradients_of(order[step * batch : (step + 1) * batch]), axis=None)
        mean += 0.1 * (gradient - mean)
        square += 0.01 * (gradient * gradient - square)
        change = size * mean / (np.sqrt(square) + 1e-6)
        for layer, end in zip(layers, ends, strict=True):
            layer -= change[end - layer.size : end].reshape(layer.shape)
