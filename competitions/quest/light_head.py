"""A small network over a frozen encoder's features."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from competitions.common import training
from competitions.common.cache import Arrays, load_arrays
from competitions.common.workers import Fit
from competitions.quest.fitting import FEATURE_SCALE, fit_fold, sources, split
from competitions.quest.heads import LayerMix, Output

SCHEDULE, HIDDEN = training.Schedule(10, 64, 0.001), 256


class LightHead(nn.Module):
    def __init__(self, shape: tuple[int, ...], features: int, targets: np.ndarray) -> None:
        super().__init__()
        layers, pools, width = shape
        self.mix, self.output = LayerMix(layers, pools), Output(HIDDEN, targets)
        self.hidden = nn.Sequential(nn.Dropout(0.3), nn.Linear(pools * width + features, HIDDEN), nn.GELU())

    def forward(self, _: Tensor, pooled: Tensor, features: Tensor) -> Tensor:
        return self.output(self.hidden(torch.cat([FEATURE_SCALE * self.mix(pooled), features], dim=1)))


def head_fit(rows: Path, features: Path, fold: int, seed: int) -> Fit:
    return Fit(fit_head, (rows, features, fold, seed), sources("light_head"))


def fit_head(rows: Path, features: Path, fold: int, seed: int) -> Arrays:
    data, random = load_arrays(rows) | load_arrays(features), training.seeded(seed, fold)
    held, examples = split(data, fold)
    network = LightHead(data["pooled"].shape[1:], data["features"].shape[1], examples[1])
    no_tokens = np.ones((len(data["pooled"]), 1), np.int8)
    return fit_fold(network, (no_tokens, data["pooled"], data["features"]), held, examples, SCHEDULE, random)
