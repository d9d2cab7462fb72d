"""What all the networks' fits have in common."""

from collections import deque
from pathlib import Path

import numpy as np
import torch
from scipy.special import expit
from torch import nn

from competitions.common import training
from competitions.common.cache import Arrays

FEATURE_SCALE = 0.3


def sources(*names: str) -> list[Path]:
    return [*training.SOURCES, *(Path(__file__).with_stem(name) for name in ("fitting", "heads", *names))]


def fit_fold(
    network: nn.Module,
    inputs: training.Inputs,
    held: np.ndarray,
    examples: tuple[np.ndarray, np.ndarray],
    schedule: training.Schedule,
    random: np.random.Generator,
    optimiser: torch.optim.Optimizer | None = None,
) -> Arrays:
    """Train on (rows, targets) for a fixed schedule. Predict the `held` training rows, and the test rows after them."""
    rows, targets = examples
    epoch = tuple(array[rows] for array in inputs), targets
    deque(training.train(network, lambda: epoch, schedule, random, optimiser), maxlen=0)
    parts = {"held": training.take(inputs, np.flatnonzero(held)), "test": tuple(own[len(held) :] for own in inputs)}
    return {
        name: expit(training.predict_unless_trial(network, part, schedule, 4 * schedule.batch))
        for name, part in parts.items()
    }


def split(data: Arrays, fold: int) -> tuple[np.ndarray, tuple[np.ndarray, np.ndarray]]:
    """Return which training rows a fold holds out, and the other rows with their targets."""
    held = data["folds"] == fold
    return held, (np.flatnonzero(~held), data["labels"][~held])
