"""Does imputation help? The baselines with missing words as zeros, and as the blend makes them, over paired seeds.

python competitions/quest/compare.py --data DIR --vectors glove.840B.300d.txt
"""

import sys
from itertools import product
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

import numpy as np
from scipy.stats import t

import oovimpute
from competitions.common.cache import load_arrays
from competitions.common.folds import join_folds
from competitions.common.options import markdown_table, run, say
from competitions.quest.baselines import BASELINES, baseline_fit
from competitions.quest.scores import mean_spearman
from competitions.quest.study import Study, quest_parser

ARMS, FEWEST_SEEDS, RESAMPLES = ("zeros", "blend"), 3, 60


def compare(labels: np.ndarray, questions: np.ndarray, arms: list[list[np.ndarray]]) -> list[str]:
    """Return each arm's mean score and the second's gain, with a 95% interval over questions and seeds."""

    def scores(rows: np.ndarray) -> np.ndarray:
        return np.array([[mean_spearman(labels[rows], held[rows]) for held in seeds] for seeds in arms])

    random, (_, groups) = np.random.default_rng(0), np.unique(questions, return_inverse=True)
    draws = (np.repeat(np.arange(len(groups)), random.poisson(1, groups.max() + 1)[groups]) for _ in range(RESAMPLES))
    of_rows = np.std([np.diff(scores(rows), axis=0).mean() for rows in draws], ddof=1)
    first, second = scores(np.arange(len(labels)))
    of_seeds = t.ppf(0.975, len(first) - 1) * np.std(second - first, ddof=1) / np.sqrt(len(first))
    return [
        f"{first.mean():.4f}",
        f"{second.mean():.4f}",
        f"{(second - first).mean():+.4f} ± {np.hypot(2 * of_rows, of_seeds):.4f}",
    ]


def main() -> None:
    parser = quest_parser(__doc__)
    parser.add_argument("--baseline", action="append", choices=BASELINES, help="repeatable (default: Conv1D and dense)")
    study = Study(parser.parse_args())
    if len(study.vectors) != 1:
        raise oovimpute.OovImputeError("the comparison needs one file of pretrained vectors: --vectors FILE")
    names, seeds = study.arguments.baseline or BASELINES[1:], range(max(study.profile.seeds, FEWEST_SEEDS))
    matrices = {
        "zeros": study.embeddings.pretrained(study.vectors[0], "zeros"),
        "blend": study.embeddings.pretrained(study.vectors[0], "blend"),
    }
    fits = {
        ((name, arm, seed), fold): baseline_fit(
            name, study.rows, study.words, matrices[arm], study.profile, fold, seed, study.device
        )
        for name, arm, seed, fold in product(names, ARMS, seeds, range(study.profile.folds))
    }
    with study.workers() as workers:
        done = join_folds(study.folds, workers.run("Zeros and the blend", fits))

    labels = study.data.labels
    tokens = load_arrays(study.words)["tokens"][: len(labels)]
    missing = (np.count_nonzero(load_arrays(matrices["zeros"])["matrix"], axis=1)[tokens] == 0) & (tokens > 0)
    shares = missing.sum(axis=1) / np.count_nonzero(tokens, axis=1).clip(min=1)
    subsets = {
        "all rows": np.arange(len(labels)),
        "the quarter with most missing words": np.argsort(-shares)[: len(labels) // 4],
    }
    rows = [
        [
            name,
            subset,
            *compare(
                labels[own], study.data.questions[own], [[done[name, arm, s].held[own] for s in seeds] for arm in ARMS]
            ),
        ]
        for name, (subset, own) in product(names, subsets.items())
    ]
    study.write("comparison.md", table := markdown_table(["out-of-fold Spearman, raw", "rows", *ARMS, "gain"], rows))
    say(f"Wrote comparison.md to {study.out}\n\n{table}")


if __name__ == "__main__":
    run(main)
