"""From an encoder's pooled layers, and a row's features, to its targets."""

import numpy as np
import torch
from scipy.special import logit
from torch import Tensor, nn

DROPOUT, DROPOUT_SAMPLES = 0.2, 5


class LayerMix(nn.Module):
    """A learned softmax over the layers, for each pooled vector."""

    def __init__(self, layers: int, sums: int) -> None:
        super().__init__()
        self.logits = nn.Parameter(torch.linspace(-1, 0, layers)[:, None, None].repeat(1, sums, 1))

    def forward(self, pooled: Tensor) -> Tensor:
        return (self.logits.softmax(dim=0) * pooled).sum(dim=1).flatten(1)


class LastFour(nn.Module):
    """The published pooling: the class token of the last four layers."""

    def forward(self, pooled: Tensor) -> Tensor:
        return pooled[:, -4:, 0].flatten(1)


class Output(nn.Module):
    """A dense layer that starts at the targets' means. Averaging several draws of dropout steadies its training."""

    def __init__(
        self, inputs: int, targets: np.ndarray, samples: int = DROPOUT_SAMPLES, dropout: float = DROPOUT
    ) -> None:
        super().__init__()
        self.dense, self.samples, self.dropout = nn.Linear(inputs, targets.shape[1]), samples, dropout
        self.dense.weight.data *= 0.1
        self.dense.bias.data = torch.from_numpy(logit(targets.mean(axis=0).clip(1e-4, 1 - 1e-4))).float()

    def forward(self, *parts: Tensor) -> Tensor:
        values = torch.cat(parts, dim=1).expand(self.samples if self.training else 1, -1, -1)
        return self.dense(nn.functional.dropout(values, self.dropout, self.training).mean(dim=0))
