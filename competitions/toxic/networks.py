"""The four published networks. `size` scales a published layer size."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from competitions.common.gru import BiGRU
from competitions.common.layers import Capsules, Conv, TriplePool, max_pool
from competitions.toxic.data import LABELS

Size = Callable[[int], int]
SPATIAL_DROPOUT = 0.1


class CapsuleNet(nn.Module):
    dropout = 0.1

    def __init__(self, dim: int, size: Size) -> None:
        super().__init__()
        self.gru, self.activation = BiGRU(dim, size(130)), nn.PReLU()
        self.capsules, self.outputs = Capsules(2 * size(130), 13, 21, rounds=4), 13 * 21

    def forward(self, words: Tensor, mask: Tensor) -> Tensor:
        return self.capsules(self.activation(self.gru(words, mask)), mask)


class RnnV1(nn.Module):
    dropout = 0.12

    def __init__(self, dim: int, size: Size) -> None:
        super().__init__()
        branches = [(size(90), 3), (size(180), 2)]
        self.grus = nn.ModuleList(BiGRU(dim, units) for units, _ in branches)
        self.convs = nn.ModuleList(Conv(2 * units, units, width) for units, width in branches)
        self.pools = nn.ModuleList(TriplePool(units) for units, _ in branches)
        self.outputs = 3 * (size(90) + size(180))

    def forward(self, words: Tensor, mask: Tensor) -> Tensor:
        branches = zip(self.grus, self.convs, self.pools, strict=True)
        return torch.cat([pool(conv(gru(words, mask), mask), mask) for gru, conv, pool in branches], dim=1)


class RnnV2(nn.Module):
    dropout = 0.15

    def __init__(self, dim: int, size: Size) -> None:
        super().__init__()
        self.lower, self.upper = nn.ModuleList(BiGRU(dim, size(100)) for _ in range(2)), BiGRU(4 * size(100), size(50))
        self.pools = nn.ModuleList(TriplePool(2 * size(units)) for units in (100, 100, 50))
        self.outputs = 6 * (2 * size(100) + size(50))

    def forward(self, words: Tensor, mask: Tensor) -> Tensor:
        states = [gru(words, mask) for gru in self.lower]
        states.append(self.upper(torch.cat(states, dim=2), mask))
        return torch.cat([pool(state, mask) for pool, state in zip(self.pools, states, strict=True)], dim=1)


class TwoLayerCnn(nn.Module):
    dropout = 0.068

    def __init__(self, dim: int, size: Size) -> None:
        super().__init__()
        branches = [(size(500), 2), (size(375), 3), (size(250), 4)]
        self.lower = nn.ModuleList(Conv(dim, filters, width) for filters, width in branches)
        self.upper = nn.ModuleList(Conv(filters, size(125), width) for filters, width in branches)
        self.outputs = 3 * size(125)

    def forward(self, words: Tensor, mask: Tensor) -> Tensor:
        branches = zip(self.lower, self.upper, strict=True)
        return torch.cat([max_pool(upper(lower(words, mask), mask), mask) for lower, upper in branches], dim=1)


NETWORKS: dict[str, type[nn.Module]] = {"CapsuleNet": CapsuleNet, "RNN v1": RnnV1, "RNN v2": RnnV2, "CNN": TwoLayerCnn}


class Classifier(nn.Module):
    """A frozen embedding, one of the networks, and a dense layer."""

    def __init__(self, name: str, matrix: Tensor, width: float) -> None:
        super().__init__()
        self.register_buffer("matrix", matrix, persistent=False)
        # The CNN has many more filters than the others have units, so it shrinks faster.
        share = width**1.5 if name == "CNN" else width
        self.body = NETWORKS[name](matrix.shape[1], lambda units: max(8, round(units * share)))
        self.head = nn.Sequential(nn.Dropout(self.body.dropout), nn.Linear(self.body.outputs, len(LABELS)))
        nn.init.constant_(self.head[1].bias, -2.0)  # Labels are rare.

    def forward(self, tokens: Tensor) -> Tensor:
        mask = (tokens > 0)[..., None]
        mask[:, 0] = True  # An empty comment counts as one zero vector.
        words = nn.functional.embedding(tokens, self.matrix)
        words *= nn.functional.dropout(torch.ones_like(words[:, :1]), SPATIAL_DROPOUT, self.training)
        return self.head(self.body(words, mask))
