"""Time each network's training with batches grouped by length, and with every batch padded to 250 words."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

import torch

from competitions.common import training
from competitions.common.options import markdown_table, run
from competitions.toxic.networks import NETWORKS, Classifier
from competitions.toxic.study import Study, toxic_parser
from competitions.toxic.text import encode

COMMENTS, PADDED, DIM = 2048, 250, 300


def main() -> None:
    study = Study(toxic_parser(__doc__).parse_args())
    recipe, labels, text = study.profile.recipe, study.data.labels, encode(study.data.texts, PADDED)
    batch = recipe.schedule.batch
    groups = training.typical_batches(text.tokens[: len(labels)], batch, COMMENTS // batch)
    padded = [((text.tokens[rows],), labels[rows]) for rows in groups]
    grouped = [(training.take((text.tokens,), rows), labels[rows]) for rows in groups]
    matrix, rows = 0.35 * torch.randn(len(text.ids) + 1, DIM), []
    for name in NETWORKS:
        network = Classifier(name, matrix, recipe.width).to(study.device)
        step = training.Stepper(network, training.nadam(network, 1e-3))
        fast, slow = training.rows_per_second(step, grouped), training.rows_per_second(step, [*padded])
        rows.append([name, f"{fast:,.0f}", f"{slow:,.0f}", f"{fast / slow:.1f}x"])
    print(markdown_table(["comments a second", "grouped", f"padded to {PADDED}", "ratio"], rows))


if __name__ == "__main__":
    run(main)
