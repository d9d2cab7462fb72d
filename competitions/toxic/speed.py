"""Time each network's training with batches grouped by length, and with every batch padded to 250 words."""

import sys
from pathlib import Path
from time import perf_counter

sys.path.insert(0, str(Path(__file__).parents[2]))

import numpy as np
import torch

from competitions.common import training
from competitions.common.options import markdown_table, run
from competitions.toxic.networks import NETWORKS, Classifier
from competitions.toxic.study import Study, parse_arguments
from competitions.toxic.text import encode

COMMENTS, PADDED, DIM = 2048, 250, 300


def comments_per_second(network: Classifier, steps: list[tuple[np.ndarray, np.ndarray]]) -> float:
    step = training.Stepper(network)
    step(*steps[0], 1e-3)
    start = perf_counter()
    for tokens, targets in steps:
        step(tokens, targets, 1e-3)
    next(network.parameters()).sum().item()  # Waits for a GPU.
    return sum(len(tokens) for tokens, _ in steps) / (perf_counter() - start)


def main() -> None:
    study, random = Study(parse_arguments(__doc__)), np.random.default_rng(0)
    recipe, labels, text = study.profile.recipe, study.data.labels, encode(study.data.texts, PADDED)
    groups = training.batches(text.tokens[: len(labels)], recipe.schedule.batch, random)
    # Evenly over the lengths, so that the sample costs what an epoch does.
    groups.sort(key=lambda rows: np.count_nonzero(text.tokens[rows]))
    stride = max(1, len(labels) // COMMENTS)
    padded = [(text.tokens[rows], labels[rows]) for rows in groups[stride // 2 :: stride]]
    grouped = [(training.trimmed(tokens), targets) for tokens, targets in padded]
    matrix, rows = 0.35 * torch.randn(len(text.words) + 1, DIM), []
    torch.set_flush_denormal(True)
    for name in NETWORKS:
        network = Classifier(name, matrix, recipe.width).to(training.device_name())
        fast, slow = (comments_per_second(network, steps) for steps in (grouped, padded))
        rows.append([name, f"{fast:,.0f}", f"{slow:,.0f}", f"{fast / slow:.1f}x"])
    print(markdown_table(["comments a second", "grouped", f"padded to {PADDED}", "ratio"], rows))


if __name__ == "__main__":
    run(main)
