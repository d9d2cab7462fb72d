"""Does imputation help? Paired fits: the baselines with zeros and with the blend, or an encoder with added tokens.

python competitions/quest/compare.py --data DIR --vectors glove.840B.300d.txt
python competitions/quest/compare.py --data DIR --profile medium --add-tokens 2000
"""

import sys
from itertools import product
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).parents[2]))

import numpy as np
from scipy.stats import sem, t

import oovimpute
from competitions.common.cache import load_arrays
from competitions.common.folds import join_folds
from competitions.common.options import markdown_table, run, say
from competitions.quest.baselines import BASELINES, baseline_fit
from competitions.quest.finetuning import finetuning_fit
from competitions.quest.grid import SIDES
from competitions.quest.profiles import MINILM
from competitions.quest.scores import mean_spearman
from competitions.quest.study import Study, quest_parser

SEEDS, RESAMPLES = 3, 60


class Comparison(NamedTuple):
    file: str
    arms: list[str]
    held: dict[str, list[list[np.ndarray]]]  # Each model's out-of-fold predictions, by arm and seed.
    changed: str  # The tokens in which the arms differ.
    shares: np.ndarray  # Of those tokens in each row.


def compare(labels: np.ndarray, questions: np.ndarray, arms: list[list[np.ndarray]]) -> list[str]:
    """Return each arm's mean score and the second's gain, with a 95% interval over questions and any seeds."""

    def scores(rows: np.ndarray) -> np.ndarray:
        return np.array([[mean_spearman(labels[rows], held[rows]) for held in seeds] for seeds in arms])

    random, (_, groups) = np.random.default_rng(0), np.unique(questions, return_inverse=True)
    draws = (np.repeat(np.arange(len(groups)), random.poisson(1, groups.max() + 1)[groups]) for _ in range(RESAMPLES))
    of_rows = np.std([np.diff(scores(rows), axis=0).mean() for rows in draws], ddof=1)
    first, second = scores(np.arange(len(labels)))
    of_seeds = t.ppf(0.975, len(first) - 1) * sem(second - first) if len(first) > 1 else 0
    return [
        f"{first.mean():.4f}",
        f"{second.mean():.4f}",
        f"{(second - first).mean():+.4f} ± {np.hypot(2 * of_rows, of_seeds):.4f}",
    ]


def filled_baselines(study: Study, seeds: range) -> Comparison:
    if len(study.vectors) != 1:
        raise oovimpute.OovImputeError("the comparison needs one file of pretrained vectors: --vectors FILE")
    names = study.arguments.baseline or BASELINES[1:]
    matrices = {arm: study.embeddings.pretrained(study.vectors[0], arm) for arm in ("zeros", "blend")}
    fits = {
        ((name, arm, seed), fold): baseline_fit(
            name, study.rows, study.words, matrices[arm], study.profile, fold, seed, study.device
        )
        for name, arm, seed, fold in product(names, matrices, seeds, range(study.profile.folds))
    }
    with study.workers() as workers:
        done = join_folds(study.folds, workers.run("Zeros and the blend", fits))
    held = {name: [[done[name, arm, seed].held for seed in seeds] for arm in matrices] for name in names}
    tokens = load_arrays(study.words)["tokens"][: len(study.folds)]
    missing = (np.count_nonzero(load_arrays(matrices["zeros"])["matrix"], axis=1)[tokens] == 0) & (tokens > 0)
    shares = missing.sum(axis=1) / np.count_nonzero(tokens, axis=1).clip(min=1)
    return Comparison("comparison.md", list(matrices), held, "missing words", shares)


def extended_encoder(study: Study, seeds: range) -> Comparison:
    source, *others = study.profile.finetuned or [MINILM]
    if others:
        raise oovimpute.OovImputeError("the comparison needs one encoder: --finetune MODEL")
    encoder = study.encoder(source)
    encoders, fits = {"its own tokens": encoder, "with added tokens": study.extended(encoder)}, {}
    for (arm, own), side in product(encoders.items(), SIDES):
        tuning, encoded = study.tuning(own, side), study.encoded(own, side)
        for seed, fold in product(seeds, range(study.profile.folds)):
            fits[(arm, seed, side), fold] = finetuning_fit(tuning, study.rows, encoded, fold, seed, study.device)
    with study.workers() as workers:
        done = join_folds(study.folds, workers.run("Without and with added tokens", fits))
    held = [[np.hstack([done[arm, seed, side].held for side in SIDES]) for seed in seeds] for arm in encoders]
    tokens = load_arrays(study.encoded(encoders["with added tokens"], "answer"))["tokens"][: len(study.folds)]
    shares = (tokens > len(encoder.tokenizer())).sum(axis=1) / np.count_nonzero(tokens, axis=1)
    return Comparison("added_tokens.md", list(encoders), {Path(source).name: held}, "added tokens", shares)


def main() -> None:
    parser = quest_parser(__doc__)
    parser.add_argument("--baseline", action="append", choices=BASELINES, help="repeatable (default: Conv1D and dense)")
    study = Study(parser.parse_args())
    seeds, labels = range(study.arguments.seeds or SEEDS), study.data.labels
    found = (extended_encoder if study.arguments.add_tokens else filled_baselines)(study, seeds)
    subsets = {
        "all rows": np.arange(len(labels)),
        f"the quarter with most {found.changed}": np.argsort(-found.shares)[: len(labels) // 4],
    }
    rows = [
        [name, subset, *compare(labels[own], study.data.questions[own], [[held[own] for held in arm] for arm in arms])]
        for (name, arms), (subset, own) in product(found.held.items(), subsets.items())
    ]
    study.write(found.file, table := markdown_table(["out-of-fold Spearman, raw", "rows", *found.arms, "gain"], rows))
    say(f"Wrote {found.file} to {study.out}\n\n{table}")


if __name__ == "__main__":
    run(main)
