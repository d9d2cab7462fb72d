"""Train a network on sequences of token ids, in batches of like length."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from time import perf_counter

import numpy as np
import torch
from torch import Tensor, nn

from competitions.common.cache import load_arrays
from competitions.common.costs import standing_for
from competitions.common.devices import autocast

SOURCES = [Path(__file__).with_stem(name) for name in ("training", "layers", "gru", "devices")]  # Of every network.
PREDICTION_BATCH, TRIAL_BATCHES = 256, 6
# Rows of token ids, where 0 is padding, and whatever else a network takes for each row.
Inputs = tuple[np.ndarray, ...]


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch: int
    rate: float
    patience: int | None = None  # With it, a constant rate and early stopping. Without, the rate falls to zero.
    is_trial: bool = False  # Run a few batches, and only estimate the rest.


@lru_cache(maxsize=1)
def load_matrix(path: Path, device: str) -> Tensor:
    return torch.from_numpy(load_arrays(path)["matrix"]).to(device)


def batches(tokens: np.ndarray, size: int, random: np.random.Generator | None = None) -> list[np.ndarray]:
    """Group the rows of `tokens` by length. With `random`, roughly and in a random order."""
    lengths = np.count_nonzero(tokens, axis=1)
    order = np.argsort(lengths if random is None else lengths * random.uniform(0.9, 1.1, len(lengths)), kind="stable")
    groups = np.array_split(order, -(-len(order) // size))
    return groups if random is None else [groups[i] for i in random.permutation(len(groups))]


def take(inputs: Inputs, rows: np.ndarray) -> Inputs:
    """Return a batch, with no more padding than its longest row leaves."""
    tokens, *others = (array[rows] for array in inputs)
    return tokens[:, : max(1, np.count_nonzero(tokens, axis=1).max())], *others


def _forward(network: nn.Module, inputs: Inputs) -> Tensor:
    device = next(network.parameters()).device
    tensors = (torch.from_numpy(array).to(device, non_blocking=True) for array in inputs)
    with autocast(network, device):
        return network(*(t.float() if t.is_floating_point() else t.long() for t in tensors)).float()


@torch.no_grad()
def predict(network: nn.Module, inputs: Inputs, batch: int = PREDICTION_BATCH) -> np.ndarray:
    """Return the network's output for each row."""
    network.eval()
    groups = batches(inputs[0], batch)
    outputs = torch.cat([_forward(network, take(inputs, rows)).cpu() for rows in groups]).numpy()
    return outputs[np.argsort(np.concatenate(groups))]


def predict_unless_trial(network: nn.Module, inputs: Inputs, schedule: Schedule, batch: int) -> np.ndarray:
    """`predict`, but a trial only times a sample, and repeats its outputs."""
    if not schedule.is_trial:
        return predict(network, inputs, batch)
    groups = typical_batches(inputs[0], batch, TRIAL_BATCHES // 2)
    with standing_for(len(inputs[0]) / sum(map(len, groups))):
        outputs = np.concatenate([predict(network, take(inputs, rows), batch) for rows in groups])
    return np.resize(outputs, (len(inputs[0]), *outputs.shape[1:]))


def nadam(network: nn.Module, rate: float) -> torch.optim.Optimizer:
    return torch.optim.NAdam(network.parameters(), rate, foreach=True)


class Stepper:
    """One step on binary cross-entropy, in mixed precision where that pays."""

    def __init__(self, network: nn.Module, optimiser: torch.optim.Optimizer) -> None:
        self.network, self.optimiser, self.device = network, optimiser, next(network.parameters()).device
        self.rates = [group["lr"] for group in optimiser.param_groups]
        self.scaler = torch.amp.GradScaler(enabled=self.device.type == "cuda")
        torch.set_flush_denormal(True)  # Vanishing gradients would otherwise slow a CPU down many times.

    def __call__(self, inputs: Inputs, targets: np.ndarray, factor: float = 1.0) -> Tensor:
        """Return the batch's loss, as a tensor that a GPU needn't be waited for."""
        for group, rate in zip(self.optimiser.param_groups, self.rates, strict=True):
            group["lr"] = rate * factor
        self.optimiser.zero_grad()
        answers = torch.from_numpy(targets).to(self.device, torch.float32, non_blocking=True)
        loss = nn.functional.binary_cross_entropy_with_logits(_forward(self.network, inputs), answers)
        self.scaler.scale(loss).backward()
        self.scaler.unscale_(self.optimiser)
        nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        self.scaler.step(self.optimiser)
        self.scaler.update()
        return loss.detach()


def seeded(*seeds: int) -> np.random.Generator:
    """Seed torch too."""
    random = np.random.default_rng(seeds)
    torch.manual_seed(int(random.integers(2**31)))
    return random


def train(
    network: nn.Module,
    draw_epoch: Callable[[], tuple[Inputs, np.ndarray]],
    schedule: Schedule,
    random: np.random.Generator,
    optimiser: torch.optim.Optimizer | None = None,
) -> Iterator[int]:
    """Train on each epoch's (inputs, targets), and yield after it, so that the caller can score and stop."""
    step = Stepper(network, optimiser or nadam(network, schedule.rate))
    for epoch in range(schedule.epochs):
        inputs, targets = draw_epoch()
        groups = batches(inputs[0], schedule.batch, random)
        network.train()
        if schedule.is_trial:
            _try_epoch(step, inputs, targets, groups, schedule, epoch)
        else:
            for number, rows in enumerate(groups, 1):
                done = (epoch + number / (len(groups) + 1)) / schedule.epochs
                factor = 1.0 if schedule.patience else min(done / 0.05, 1, 1.5 * (1 - done))
                step(take(inputs, rows), targets[rows], factor)
        yield epoch


def _try_epoch(
    step: Stepper, inputs: Inputs, targets: np.ndarray, groups: list[np.ndarray], schedule: Schedule, epoch: int
) -> None:
    if epoch == 0:  # The longest batch shows the peak memory, and starts what the first step has to.
        longest = max(groups, key=lambda rows: np.count_nonzero(inputs[0][rows], axis=1).max())
        float(step(take(inputs, longest), targets[longest]))
    # A GPU's steps are short and uneven, and more of them cost little.
    count = TRIAL_BATCHES * (5 if step.device.type == "cuda" else 1)
    sample = typical_batches(inputs[0], schedule.batch, max(count // schedule.epochs, 2))
    with standing_for(len(groups) / len(sample)):
        float(sum(step(take(inputs, rows), targets[rows]) for rows in sample))  # Waits for a GPU.


def rows_per_second(step: Stepper, steps: list[tuple[Inputs, np.ndarray]]) -> float:
    step(*steps[0])
    start = perf_counter()
    float(sum(step(inputs, targets) for inputs, targets in steps))  # Waits for a GPU.
    return sum(len(targets) for _, targets in steps) / (perf_counter() - start)


def typical_batches(tokens: np.ndarray, size: int, count: int) -> list[np.ndarray]:
    """Return some of an epoch's batches, evenly over the lengths, so that they cost what its average does."""
    groups = sorted(batches(tokens, size, np.random.default_rng(0)), key=lambda rows: np.count_nonzero(tokens[rows]))
    stride = max(1, len(groups) // count)
    return groups[stride // 2 :: stride]
