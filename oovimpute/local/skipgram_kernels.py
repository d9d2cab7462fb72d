"""Skip-gram with negative sampling, for one block of the (centre word, context word) plane.

Words are dealt into groups. A call touches only the input rows of one group and the output rows of another, so
calls on different groups can run at once, without locks and with one possible result.

It is fast because a batch of centres shares one draw of negatives, which stays in the first-level cache, and
because a centre meets them once for its whole window, with a weight that keeps the expected gradient the same.
"""

import numpy as np

from oovimpute.core.jit import helper, kernel
from oovimpute.core.row_kernels import BLOCK, add_block, add_rows, add_scaled_row, copy_row, dot_rows, fetch_row
from oovimpute.core.string_kernels import mix

MAX_WINDOW = 1000
MAX_STEP, MAX_PUSH = 0.15, 0.5  # For one negative, and for all of a centre's.
_SIGMOID_RANGE, _SIGMOID_STEPS = 8, 32
_SIGMOID = 1 / (1 + np.exp(np.linspace(_SIGMOID_RANGE, -_SIGMOID_RANGE, 2 * _SIGMOID_RANGE * _SIGMOID_STEPS + 1)))
_SIGMOID[0], _SIGMOID[-1] = 0, 1


@helper
def _sigmoid(score: float) -> float:
    place = (score + _SIGMOID_RANGE) * _SIGMOID_STEPS + 0.5
    return _SIGMOID[np.uint64(min(max(0.0, place), len(_SIGMOID) - 1.0))]


@kernel
def subsample(
    ids: np.ndarray, bounds: np.ndarray, start: int, end: int, keep: np.ndarray, window: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Keep each token of ids[start:end] with its word's chance. Return them, and each one's first and last context."""
    tokens, reach = np.empty(end - start, np.int32), np.empty((end - start, 2), np.int32)
    count = 0
    document = np.searchsorted(bounds, start, side="right") - 1
    while start < end:
        first, stop = count, min(bounds[document + 1], end)
        for at in range(start, stop):
            tokens[count] = ids[at]
            count += mix(seed + 2 * at) < keep[ids[at]] * 2.0**63
        for at in range(first, count):
            width = 1 + mix(seed + 2 * (start + at - first) + 1) % window
            reach[at, 0], reach[at, 1] = max(at - width, first), min(at + width, count - 1)
        start, document = stop, document + 1
    return tokens[:count], reach[:count]


@helper
def _to_steps(steps: np.ndarray, targets: np.ndarray, word: int, draws: int, weight: float, rate: float) -> None:
    """Turn a centre's scores against its negatives, and then its contexts, into gradient steps."""
    push = 1e-9
    for i in range(draws):
        steps[i] = _sigmoid(steps[i]) * (targets[i] != word)
        push += steps[i]
    # One weighted step stands for many small ones, which would have weakened as they went: cap it.
    scale, most = np.float32(min(rate * weight * (len(targets) - draws), MAX_PUSH / push)), np.float32(MAX_STEP)
    for i in range(draws):
        steps[i] = -min(steps[i] * scale, most)
    for i in range(draws, len(targets)):
        steps[i] = rate * (1 - _sigmoid(steps[i]))


@kernel
def train_block(
    inputs: np.ndarray,
    outputs: np.ndarray,
    batch: np.ndarray,
    centres: np.ndarray,
    text: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    group: int,
    noise: np.ndarray,
    draws: int,
    weight: float,
    rate: float,
    seed: int,
) -> None:
    """Train the tokens at `centres` against their contexts in `group`, and `draws` negatives drawn from `noise`.

    `text` gives each token's word, input row, group and reach. `batch` is scratch space, a row for each centre
    that shares a draw: output rows must be moved by the centres as they were, or all lengths grow without bound.
    """
    tokens, input_rows, groups, reach = text
    targets, steps = np.empty(draws + 2 * MAX_WINDOW + 1, np.int64), np.empty(draws + 2 * MAX_WINDOW, np.float32)
    batch_rows, batch_steps = np.arange(len(batch)), np.empty((draws, len(batch)), np.float32)
    upcoming = np.empty(draws, np.int64)
    for i in range(draws):
        upcoming[i] = noise[mix(seed - 1 - i) % len(noise)]
    at = fetched = 0
    while at < len(centres):
        for i in range(draws):
            targets[i], upcoming[i] = upcoming[i], noise[mix(seed + at * draws + i) % len(noise)]
        size = 0
        while size < len(batch) and at < len(centres):
            centre, ahead = centres[at], centres[min(at + 2, len(centres) - 1)]
            at += 1
            count = draws
            for context in range(reach[centre, 0], reach[centre, 1] + 1):
                targets[count] = tokens[context]
                count += (groups[context] == group) & (context != centre)
            fetch_row(inputs, input_rows[ahead])
            while fetched < reach[ahead, 1]:
                fetched += 1
                if groups[fetched] == group:
                    fetch_row(outputs, tokens[fetched])
            if count == draws:
                continue
            if size < draws:
                fetch_row(outputs, upcoming[size])

            row = input_rows[centre]
            dot_rows(steps, inputs, row, outputs, targets[:count])
            _to_steps(steps, targets[:count], tokens[centre], draws, weight, rate)
            copy_row(batch, size, inputs, row)
            add_rows(inputs, row, outputs, targets[:count], steps)
            for i in range(draws):
                batch_steps[i, size] = steps[i]
            for i in range(draws, count):
                add_scaled_row(outputs, targets[i], batch, size, steps[i])
            size += 1
        for column in range(0, inputs.shape[1], BLOCK):
            for i in range(draws):
                add_block(outputs, targets[i], column, batch, batch_rows[:size], batch_steps[i])
