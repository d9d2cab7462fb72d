"""Does imputation help? One network, with the missing words filled in four ways, over paired seeds.

python competitions/toxic/compare.py --data DIR --vectors glove.840B.300d.txt
"""

import sys
from itertools import product
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

import numpy as np

import oovimpute
from competitions.common.folds import out_of_fold
from competitions.common.options import markdown_table, run, say
from competitions.common.workers import Workers
from competitions.toxic.fitting import Task, network_fit
from competitions.toxic.scores import mean_auc, paired_difference
from competitions.toxic.study import Study, toxic_parser

NETWORK, FEWEST_SEEDS = "CapsuleNet", 3
ARMS = {"zeros": "zeros", "noise": "random", "nearest": "nearest", "blend": "blend"}  # The library's methods.

Logits = dict[tuple[str, str], list[np.ndarray]]  # By arm and by kind of comments, for each seed.


def fit_arms(study: Study, workers: Workers) -> Logits:
    seeds, folds, fits = range(max(study.profile.seeds, FEWEST_SEEDS)), range(study.profile.folds), {}
    for arm, method in ARMS.items():
        matrix = study.embeddings.pretrained(study.vectors[0], method)
        for seed, fold in product(seeds, folds):
            task = Task(NETWORK, matrix, study.profile.recipe, fold, seed, test_on_disguises=True)
            fits[arm, seed, fold] = network_fit(study.rows, task, study.device)
    done = workers.run("Every way to fill", fits)
    return {
        (arm, kind): [out_of_fold(study.folds, [done[arm, seed, fold][kind] for fold in folds]) for seed in seeds]
        for arm, kind in product(ARMS, ["held", "disguised"])
    }


def describe(study: Study, logits: Logits) -> str:
    labels, words = study.data.labels, study.text.words
    missing = np.append(False, oovimpute.load(study.vectors[0], words=words).rows(words) < 0)
    gapped, every = missing[study.text.tokens[: len(labels)]].any(axis=1), np.ones(len(labels), bool)
    columns = {
        "all rows": ("held", every),
        f"rows with missing words ({gapped.mean():.0%})": ("held", gapped),
        "disguised after training": ("disguised", every),
    }

    def score(arm: str, kind: str, rows: np.ndarray) -> float:
        return float(np.mean([mean_auc(labels[rows], own[rows]) for own in logits[arm, kind]]))

    def cell(arm: str, kind: str, rows: np.ndarray) -> str:
        if arm == "zeros":
            return f"{score(arm, kind, rows):.4f}"
        gain, margin = paired_difference(
            labels[rows], *([own[rows] for own in logits[a, kind]] for a in (arm, "zeros"))
        )
        return f"{score(arm, kind, rows):.4f} ({gain:+.4f} ± {margin:.4f})"

    floor = score("zeros", "disguised", every)
    lost = score("zeros", "held", every) - floor
    won = {arm: f"{(score(arm, 'disguised', every) - floor) / lost:.0%}" if lost > 0 else "" for arm in ARMS}
    rows = [[arm, *(cell(arm, *column) for column in columns.values()), won[arm]] for arm in ARMS]
    note = "In brackets: the gain over zeros, with a paired 95% interval over rows and seeds.\n"
    return markdown_table(["out-of-fold AUC", *columns, "loss won back"], rows) + "\n" + note


def main() -> None:
    study = Study(toxic_parser(__doc__).parse_args())
    if len(study.vectors) != 1:
        raise oovimpute.OovImputeError("the comparison needs one file of pretrained vectors: --vectors FILE")
    with study.workers() as workers:
        results = describe(study, fit_arms(study, workers))
    study.write("comparison.md", results)
    say(f"Wrote comparison.md to {study.out}\n\n{results}")


if __name__ == "__main__":
    run(main)
