"""Fine-tune an encoder on one fold."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from competitions.common import training
from competitions.common.cache import Arrays, load_arrays
from competitions.common.workers import Fit
from competitions.quest.data import PARTS, TEXTS
from competitions.quest.encoders import Encoder, HiddenStates, encode
from competitions.quest.fitting import FEATURE_SCALE, fit_fold, sources, split
from competitions.quest.heads import DROPOUT_SAMPLES, LastFour, LayerMix, Output

HEAD_RATE = 1e-3  # The output layer starts from nothing, so it has much further to go than the encoder.


@dataclass(frozen=True)
class Tuning:
    encoder: Encoder
    part: str  # Of the targets. The question's are predicted without the answer.
    schedule: training.Schedule
    as_published: bool = False  # The last four layers, one draw of dropout and one learning rate.
    encoder_dropout: bool = True
    layers: int | None = None  # The top ones, if only they learn.


def encode_part(encoder: Encoder, frame: pd.DataFrame, part: str, max_tokens: int) -> Arrays:
    return encode(encoder.tokenizer(), [frame[name] for name in TEXTS[: 2 if part == "question" else 3]], max_tokens)


def freeze_below(model: Any, layers: int) -> None:
    """Let only the top `layers` learn. A model whose layers share their weights, as ALBERT's do, learns whole."""
    for stack in model.modules():
        if isinstance(stack, nn.ModuleList) and len(stack) == model.config.num_hidden_layers > layers:
            model.requires_grad_(False)
            stack[-layers:].requires_grad_(True)
            return


class Tuned(nn.Module):
    mixes_on_cpu = True

    def __init__(self, tuning: Tuning, features: int, targets: np.ndarray) -> None:
        super().__init__()
        self.encoder = states = HiddenStates(tuning.encoder.model())
        if tuning.layers:
            freeze_below(states.model, tuning.layers)
        self.encoder_dropout = tuning.encoder_dropout
        self.pool = LastFour() if tuning.as_published else LayerMix(states.layers, 2)
        width = states.width * (min(4, states.layers) if tuning.as_published else 2)
        self.output = Output(width + features, targets, 1 if tuning.as_published else DROPOUT_SAMPLES)

    def forward(self, tokens: Tensor, types: Tensor, summary: Tensor, features: Tensor) -> Tensor:
        self.encoder.train(self.training and self.encoder_dropout)
        is_summary = torch.arange(tokens.shape[1], device=tokens.device) == summary[:, None]
        pooled = self.encoder(tokens, types, torch.stack([is_summary, tokens > 0], dim=1))
        return self.output(self.pool(pooled), FEATURE_SCALE * features)


def adam(network: Tuned, tuning: Tuning) -> torch.optim.Optimizer:
    rate, head = tuning.schedule.rate, [*network.pool.parameters(), *network.output.parameters()]
    groups = [
        {"params": network.encoder.parameters()},
        {"params": head, "lr": rate if tuning.as_published else max(rate, HEAD_RATE)},
    ]
    return torch.optim.Adam(groups, rate, fused=True)


def inputs_of(data: Arrays) -> training.Inputs:
    return data["tokens"], data["types"], data["summary"], data["features"]


def finetuning_fit(tuning: Tuning, rows: Path, encoded: Path, fold: int, seed: int, device: str) -> Fit:
    return Fit(finetune, (tuning, rows, encoded, fold, seed, device), sources("finetuning", "encoders"), tuning)


def finetune(tuning: Tuning, rows: Path, encoded: Path, fold: int, seed: int, device: str) -> Arrays:
    data, random = load_arrays(rows) | load_arrays(encoded), training.seeded(seed, fold)
    held, (inside, targets) = split(data, fold)
    targets = targets[:, PARTS[tuning.part]]
    if tuning.part == "question":
        # Each answer has its own rating of the question. Their mean teaches the same, sooner.
        _, firsts, groups = np.unique(data["questions"][inside], return_index=True, return_inverse=True)
        inside, targets = inside[firsts], pd.DataFrame(targets).groupby(groups).mean().to_numpy()
    network = Tuned(tuning, data["features"].shape[1], targets).to(device)
    return fit_fold(network, inputs_of(data), held, (inside, targets), tuning.schedule, random, adam(network, tuning))
