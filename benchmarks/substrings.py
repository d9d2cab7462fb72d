"""A trained character model to compare with: the bag of substrings of Zhao, Mudgal and Liang (2018).

A word's vector is the mean of its substrings' vectors, 3 to 6 characters long with its ends marked. They are trained to
give the table's rows back, by squared error.
"""

from itertools import accumulate, chain

import numpy as np
import torch

from oovimpute import Vectors

WORDS, EPOCHS, BATCH, RATE = 150_000, 6, 512, 0.8


def _substrings(word: str) -> list[str]:
    marked = f"<{word[:40]}>"
    return [marked[at : at + size] for size in range(3, 7) for at in range(len(marked) - size + 1)]


def bag_of_substrings(table: Vectors, words: list[str]) -> np.ndarray:
    ids: dict[str, int] = {}
    known = [[ids.setdefault(part, len(ids)) for part in _substrings(word)] for word in table.words[:WORDS]]
    targets, rows = torch.from_numpy(table.array[:WORDS].copy()), torch.zeros(len(ids), table.dim)

    def flat(bags: list[list[int]]) -> tuple[torch.Tensor, torch.Tensor]:
        return torch.tensor([*chain(*bags)], dtype=torch.long), torch.tensor([0, *accumulate(map(len, bags))])

    def embed(parts: torch.Tensor, edges: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.embedding_bag(parts, rows, edges, mode="mean", include_last_offset=True)

    rng = np.random.default_rng(0)
    for epoch in range(EPOCHS):
        for batch in np.array_split(rng.permutation(len(known)), len(known) // BATCH + 1):
            parts, edges = flat([known[at] for at in batch])
            steps = (targets[batch] - embed(parts, edges)) * RATE * (1 - epoch / EPOCHS)
            # A substring that a batch holds many times takes the mean of its steps, which keeps training stable.
            _, places, counts = parts.unique(return_inverse=True, return_counts=True)
            rows.index_add_(0, parts, steps.repeat_interleave(edges.diff(), dim=0) / counts[places, None])
    return embed(*flat([[ids[part] for part in _substrings(word) if part in ids] for word in words])).numpy()
