"""The GRU, Conv1D and dense networks over word vectors."""

from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

import oovimpute
from competitions.common import training
from competitions.common.cache import Arrays, load_arrays
from competitions.common.gru import BiGRU
from competitions.common.layers import Conv, max_pool
from competitions.common.workers import Fit
from competitions.quest.data import TEXTS
from competitions.quest.fitting import FEATURE_SCALE, fit_fold, sources, split
from competitions.quest.heads import Output
from competitions.quest.profiles import Profile
from competitions.quest.truncation import head_and_tail, padded, share_out

BASELINES = ("GRU", "Conv1D", "dense")


def encode_words(frame: pd.DataFrame, max_words: int) -> tuple[oovimpute.Corpus, Arrays]:
    """Return the distinct texts, and each row's title, body and answer in one sequence, with each word's text."""
    places, texts = pd.factorize(frame[TEXTS].to_numpy().ravel())
    corpus = oovimpute.read_corpus(texts, lowercase=True)
    ids = np.split(corpus.ids + 1, corpus.bounds[1:-1])
    rows = [
        [*share_out([ids[title], ids[body]], max_words), head_and_tail(ids[answer], max_words)]
        for title, body, answer in places.reshape(-1, 3)
    ]
    tokens = padded([[number for part in row for number in part] for row in rows], 2 * max_words)
    owners = padded([[own for own, part in enumerate(row, 1) for _ in part] for row in rows], 2 * max_words)
    return corpus, {"tokens": tokens, "owners": owners.astype(np.int8)}


class Baseline(nn.Module):
    """A frozen embedding and one layer over the sequence, pooled for each of the three texts, and a dense layer."""

    def __init__(self, name: str, matrix: Tensor, units: int, features: int, targets: np.ndarray) -> None:
        super().__init__()
        self.register_buffer("matrix", matrix, persistent=False)
        dim = matrix.shape[1]
        self.layer = BiGRU(dim, units) if name == "GRU" else Conv(dim, 2 * units, 2) if name == "Conv1D" else None
        width = len(TEXTS) * (dim if self.layer is None else 4 * units) + features
        self.hidden = nn.Sequential(nn.Dropout(0.1), nn.Linear(width, 4 * units), nn.ELU())
        self.output = Output(4 * units, targets)

    def forward(self, tokens: Tensor, owners: Tensor, features: Tensor) -> Tensor:
        mask, values = (tokens > 0)[..., None], nn.functional.embedding(tokens, self.matrix)
        mask[:, 0] = True
        inside = owners[:, None, : tokens.shape[1]] == torch.arange(1, len(TEXTS) + 1, device=tokens.device)[:, None]
        if self.layer is not None:
            values = self.layer(
                values * nn.functional.dropout(torch.ones_like(values[:, :1]), 0.2, self.training), mask
            )
        pooled = [((inside / inside.sum(dim=2, keepdim=True).clamp(min=1)) @ values).flatten(1)]
        if self.layer is not None:
            pooled += [max_pool(values, own[..., None]).clamp(min=-1) for own in inside.unbind(1)]
        return self.output(self.hidden(torch.cat([*pooled, FEATURE_SCALE * features], dim=1)))


def baseline_fit(
    name: str, rows: Path, words: Path, matrix: Path, profile: Profile, fold: int, seed: int, device: str
) -> Fit:
    arguments = (name, rows, words, matrix, profile.units, profile.baselines, fold, seed, device)
    return Fit(fit_baseline, arguments, sources("baselines"), (name, matrix))


def fit_baseline(
    name: str,
    rows: Path,
    words: Path,
    matrix: Path,
    units: int,
    schedule: training.Schedule,
    fold: int,
    seed: int,
    device: str,
) -> Arrays:
    data, random = load_arrays(rows) | load_arrays(words), training.seeded(seed, fold)
    held, examples = split(data, fold)
    network = Baseline(name, training.load_matrix(matrix, device), units, data["features"].shape[1], examples[1]).to(
        device
    )
    return fit_fold(network, (data["tokens"], data["owners"], data["features"]), held, examples, schedule, random)
