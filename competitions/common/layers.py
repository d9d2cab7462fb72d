"""Layers that ignore padding. Sequences are (batch, time, features), and masks (batch, time, 1)."""

import torch
from torch import Tensor, nn


class Conv(nn.Module):
    """A convolution and PReLU. One product serves all offsets, and needs no new plan for each batch's shape."""

    def __init__(self, inputs: int, filters: int, width: int) -> None:
        super().__init__()
        self.width, self.taps, self.activation = width, nn.Linear(inputs, width * filters), nn.PReLU()

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        taps = (self.taps(values) * mask).chunk(self.width, dim=2)
        shifted = (nn.functional.pad(tap, (0, 0, 0, at))[:, at:] for at, tap in enumerate(taps))
        return self.activation(sum(shifted) / self.width**0.5)


def max_pool(values: Tensor, mask: Tensor) -> Tensor:
    return values.masked_fill(~mask, -1e4).max(dim=1).values


class TriplePool(nn.Module):
    """Attention, mean and max pooling, side by side."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.attention = nn.Linear(inputs, 1)

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        attention = self.attention(values).masked_fill(~mask, -1e4).softmax(dim=1)
        weights = torch.cat([attention, mask / mask.sum(dim=1, keepdim=True)], dim=2)
        return torch.cat([(weights.mT @ values).flatten(1), max_pool(values, mask)], dim=1)


class Capsules(nn.Module):
    """Dynamic routing (Sabour et al., 2017) from the time steps to a few capsules."""

    def __init__(self, inputs: int, count: int, dim: int, rounds: int) -> None:
        super().__init__()
        self.count, self.rounds, self.votes = count, rounds, nn.Linear(inputs, count * dim, bias=False)

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        # Votes are linear in the values, so they are summed first and never made one by one.
        maps = self.votes.weight.unflatten(0, (self.count, -1))
        agreement = values.new_zeros((*values.shape[:2], self.count))
        for turn in range(self.rounds):
            sums = torch.einsum("bci,cdi->bcd", (agreement.softmax(dim=2) * mask).mT @ values, maps)
            capsules = nn.functional.normalize(sums.float(), dim=2)
            if turn < self.rounds - 1:
                agreement = agreement + values @ torch.einsum("bcd,cdi->bic", capsules, maps)
        return capsules.flatten(1) * capsules.shape[2] ** 0.5  # At length 1, they would need a far longer training.
