"""Train a network on sequences of token ids, in batches of like length."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

PREDICTION_BATCH = 256


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch: int
    rate: float
    patience: int | None = None  # With it, a constant rate and early stopping. Without, the rate falls to zero.


def device_name() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


def batches(tokens: np.ndarray, size: int, random: np.random.Generator | None = None) -> list[np.ndarray]:
    """Group the rows of `tokens`, where 0 is padding, by length. With `random`, roughly and in a random order."""
    lengths = np.count_nonzero(tokens, axis=1)
    order = np.argsort(lengths if random is None else lengths * random.uniform(0.9, 1.1, len(lengths)), kind="stable")
    groups = np.array_split(order, -(-len(order) // size))
    return groups if random is None else [groups[i] for i in random.permutation(len(groups))]


def trimmed(tokens: np.ndarray) -> np.ndarray:
    return tokens[:, : max(1, np.count_nonzero(tokens, axis=1).max())]


def _forward(network: nn.Module, tokens: np.ndarray) -> Tensor:
    device = next(network.parameters()).device
    with torch.autocast(device.type, torch.float16, enabled=device.type == "cuda"):
        return network(torch.from_numpy(tokens.astype(np.int64)).to(device, non_blocking=True)).float()


@torch.no_grad()
def predict(network: nn.Module, tokens: np.ndarray) -> np.ndarray:
    """Return the logits of each row."""
    network.eval()
    groups = batches(tokens, PREDICTION_BATCH)
    logits = torch.cat([_forward(network, trimmed(tokens[rows])) for rows in groups]).cpu().numpy()
    return logits[np.argsort(np.concatenate(groups))]


class Stepper:
    """One step of NAdam on binary cross-entropy, in mixed precision on a GPU."""

    def __init__(self, network: nn.Module) -> None:
        self.network, self.device = network, next(network.parameters()).device
        self.optimiser = torch.optim.NAdam(network.parameters(), foreach=True)
        self.scaler = torch.amp.GradScaler(enabled=self.device.type == "cuda")

    def __call__(self, tokens: np.ndarray, targets: np.ndarray, rate: float) -> None:
        self.optimiser.param_groups[0]["lr"] = rate
        self.optimiser.zero_grad()
        answers = torch.from_numpy(targets).to(self.device, non_blocking=True)
        loss = nn.functional.binary_cross_entropy_with_logits(_forward(self.network, tokens), answers)
        self.scaler.scale(loss).backward()
        self.scaler.unscale_(self.optimiser)
        nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        self.scaler.step(self.optimiser)
        self.scaler.update()


def train(
    network: nn.Module,
    draw_epoch: Callable[[], tuple[np.ndarray, np.ndarray]],
    schedule: Schedule,
    random: np.random.Generator,
) -> Iterator[int]:
    """Train on each epoch's (tokens, targets), and yield after it, so that the caller can score and stop."""
    step = Stepper(network)
    for epoch in range(schedule.epochs):
        tokens, targets = draw_epoch()
        groups = batches(tokens, schedule.batch, random)
        network.train()
        for number, rows in enumerate(groups, 1):
            done = (epoch + number / (len(groups) + 1)) / schedule.epochs
            factor = 1.0 if schedule.patience else min(done / 0.05, 1.0, 1.5 * (1 - done))
            step(trimmed(tokens[rows]), targets[rows], schedule.rate * factor)
        yield epoch
