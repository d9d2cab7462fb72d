"""Score misspellings that people wrote, beside a spelling corrector and a trained character model.

python benchmarks/bench_misspellings.py VECTORS PAIRS... [--rival symspell --rival substrings]

Each file has the word as written, the word meant and perhaps the sentence, between tabs. 2,000 real words leave the
table and are imputed in the same call: a method that takes every word for a misspelling sinks those.
"""

import argparse
from pathlib import Path

import numpy as np
from measure import print_table
from recipes import unit

import oovimpute
from oovimpute import Vectors
from oovimpute.baselines.symspell import symspell
from oovimpute.corpus.corrections import read_corrections
from oovimpute.job import Job


def rival_vectors(name: str, table: Vectors, words: list[str]) -> np.ndarray:
    if name == "symspell":
        return symspell(Job(table, words)).guesses.vectors
    from substrings import bag_of_substrings

    return bag_of_substrings(table, words if any(map(str.istitle, table.words[:999])) else [w.lower() for w in words])


def score(table: Vectors, path: Path, rivals: list[str]) -> list[list[str]]:
    pairs, sentences = read_corrections(path, "utf-8")
    pairs = [(typo, word) for typo, word in pairs if word in table and not {typo, typo.lower()} & table.keys()]
    written, meant = map(list, zip(*pairs, strict=True))
    documents = [sentence.split() for sentence in sentences]
    spared = set(meant).union(*documents)
    pool = [word for word in table.words[20_000:150_000] if word.isalpha() and word.islower() and word not in spared]
    real = np.random.default_rng(0).permutation(pool)[:2000].tolist()
    reduced = oovimpute.load(table, words=table.keys() - set(real))
    answers = {"blend": oovimpute.impute(reduced, documents or None, words=written + real).matrix(written + real)}
    answers |= {name: rival_vectors(name, reduced, written + real) for name in rivals}

    centre, rows = unit(table.array[::10]).mean(axis=0), []
    for name, vectors in answers.items():
        cosines = (unit(unit(vectors) - centre) * unit(unit(table.matrix(meant + real)) - centre)).sum(axis=1)
        cosines *= (answered := np.count_nonzero(vectors, axis=1) > 0)
        closest = oovimpute.nearest(vectors[: len(meant)], table.array)[0][:, 0]
        right = answered[: len(meant)] & [
            table.words[r].lower() == w.lower() for r, w in zip(closest, meant, strict=True)
        ]
        figures = [right.mean(), cosines[: len(meant)].mean(), cosines[len(meant) :].mean()]
        rows.append([path.stem, f"{len(meant):,}", name, *(f"{figure:.3f}" for figure in figures)])
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("vectors", type=Path)
    parser.add_argument("pairs", type=Path, nargs="+")
    parser.add_argument("--rival", action="append", default=[], choices=["symspell", "substrings"])
    arguments = parser.parse_args()
    vectors = oovimpute.load(arguments.vectors)
    rows = [row for path in arguments.pairs for row in score(vectors, path, arguments.rival)]
    print_table(["set", "pairs", "method", "right", "cosine", "real words"], rows)
