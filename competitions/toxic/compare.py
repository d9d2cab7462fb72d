"""Does imputation help? One network, with the missing words filled in four ways, over paired seeds.

python competitions/toxic/compare.py --data DIR --vectors glove.840B.300d.txt --disguises pairs.tsv
"""

import sys
from itertools import product
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

import numpy as np

import oovimpute
from competitions.common.cache import Arrays
from competitions.common.folds import out_of_fold
from competitions.common.options import markdown_table, run, say
from competitions.toxic import text
from competitions.toxic.fitting import Task, network_fit
from competitions.toxic.scores import mean_auc, paired_difference
from competitions.toxic.study import Study, toxic_parser
from oovimpute.corpus.corrections import read_corrections

NETWORK, FEWEST_SEEDS = "CapsuleNet", 3
ARMS = {"zeros": "zeros", "noise": "random", "nearest": "nearest", "blend": "blend"}  # The library's methods.
DISGUISED = 0.5  # The share of the words that get a generated disguise.

Logits = dict[tuple[str, str], list[np.ndarray]]  # By arm and by kind of comments, for each seed.


def disguise(study: Study, pairs: list[tuple[str, str]]) -> tuple[dict[str, int], Arrays]:
    """Return the ids of all the words, and the training comments in each kind of disguise."""
    count, ids = len(study.data.labels), dict(study.text.ids)
    unseen, random = study.text.spellings[:, text.SPELLINGS // 2 :], np.random.default_rng(0)
    variants = {"generated disguises": text.disguised(study.text.tokens[:count], unseen, DISGUISED, random)}
    if pairs:
        rewritten = text.rewritten(study.data.texts[:count], pairs)
        variants["people's disguises"] = text.rows_of_ids(rewritten, ids, study.profile.max_words)[1]
    return ids, variants


def fit_arms(study: Study, ids: dict[str, int], variants: Arrays) -> Logits:
    seeds, folds, fits = range(max(study.profile.seeds, FEWEST_SEEDS)), range(study.profile.folds), {}
    embeddings, kept = study.embeddings(ids), study.keep(variants)
    for arm, method in ARMS.items():
        matrix = embeddings.pretrained(study.vectors[0], method)
        for seed, fold in product(seeds, folds):
            task = Task(NETWORK, matrix, study.profile.recipe, fold, seed, variants=kept)
            fits[arm, seed, fold] = network_fit(study.rows, task, study.device)
    with study.workers() as workers:
        done = workers.run("Every way to fill", fits)
    return {
        (arm, kind): [out_of_fold(study.folds, [done[arm, seed, fold][kind] for fold in folds]) for seed in seeds]
        for arm, kind in product(ARMS, ["held", *variants])
    }


def describe(study: Study, logits: Logits) -> str:
    labels, words = study.data.labels, list(study.text.ids)
    missing = np.append(False, oovimpute.load(study.vectors[0], words=words).rows(words) < 0)
    gapped, every = missing[study.text.tokens[: len(labels)]].any(axis=1), np.ones(len(labels), bool)
    cases = {"as written": ("held", every), f"those with missing words ({gapped.mean():.0%})": ("held", gapped)}
    cases |= {kind: (kind, every) for _, kind in logits if kind != "held"}

    def cell(arm: str, kind: str, rows: np.ndarray) -> str:
        ours, zeros = ([own[rows] for own in logits[name, kind]] for name in (arm, "zeros"))
        score = f"{np.mean([mean_auc(labels[rows], own) for own in ours]):.4f}"
        if arm == "zeros":
            return score
        gain, margin = paired_difference(labels[rows], ours, zeros)
        return f"{score} ({gain:+.4f} ± {margin:.4f})"

    rows = [[name, *(cell(arm, *case) for arm in ARMS)] for name, case in cases.items()]
    note = "In brackets: the gain over zeros, with a paired 95% interval over rows and seeds.\n"
    return markdown_table(["out-of-fold AUC", *ARMS], rows) + "\n" + note


def main() -> None:
    parser = toxic_parser(__doc__)
    parser.add_argument("--disguises", type=Path, metavar="FILE", help="pairs of a disguise and its word, to score too")
    arguments = parser.parse_args()
    pairs = read_corrections(arguments.disguises, "utf-8")[0] if arguments.disguises else []
    study = Study(arguments)
    if len(study.vectors) != 1:
        raise oovimpute.OovImputeError("the comparison needs one file of pretrained vectors: --vectors FILE")
    results = describe(study, fit_arms(study, *disguise(study, pairs)))
    study.write("comparison.md", results)
    say(f"Wrote comparison.md to {study.out}\n\n{results}")


if __name__ == "__main__":
    run(main)
