"""Measure how good imputed vectors are.

python benchmarks/bench_quality.py VECTORS hidden train.csv --column body
python benchmarks/bench_quality.py VECTORS similarity card-660.tsv rare-words.tsv
python benchmarks/bench_quality.py VECTORS contexts crw-562.tsv crw-contexts.tsv.gz
python benchmarks/bench_quality.py VECTORS disguises
"""

import argparse
import gzip
import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from random import Random

import numpy as np
from measure import add_corpus_options, print_table, read_documents
from recipes import unit
from scipy.stats import spearmanr

import oovimpute
from oovimpute import Vectors
from oovimpute.methods import COMPARABLE

Pairs = list[tuple[str, str, float]]


def hidden(table: Vectors, arguments: argparse.Namespace) -> None:
    """Hide known corpus words, as `oovimpute evaluate` does, over several seeds."""
    corpus = oovimpute.read_corpus(read_documents(arguments.corpus, arguments.column))
    local = oovimpute.train_local(corpus)
    runs = [
        oovimpute.evaluate(table, corpus, methods=COMPARABLE, local=local, seed=seed).scores
        for seed in range(arguments.seeds)
    ]
    means = {name: np.mean([(run[name].cosine, run[name].recall) for run in runs], axis=0) for name in runs[0]}
    print_table(["method", "cosine", "recall@10"], [[name, f"{c:.3f}", f"{r:.3f}"] for name, (c, r) in means.items()])

    stated, real = (np.concatenate([getattr(run["blend"], n) for run in runs]) for n in ("confidence", "cosines"))
    fifths = np.array_split(np.argsort(stated), 5)
    print_table(
        ["stated confidence", "real cosine"], [[f"{stated[f].mean():.2f}", f"{real[f].mean():.2f}"] for f in fifths]
    )
    print(f"\nSpearman of the two, word by word: {spearmanr(stated, real).statistic:.2f}")


def read_pairs(path: Path) -> Pairs:
    rows = (line.split("\t") for line in path.read_text(encoding="utf-8").splitlines() if line)
    return [(row[0], row[1], float(row[2])) for row in rows]


def correlation(vectors: Mapping[str, np.ndarray], pairs: Pairs) -> str:
    left, right = (unit(np.array([vectors[pair[side]] for pair in pairs])) for side in (0, 1))  # type: ignore[index]
    return f"{100 * spearmanr((left * right).sum(axis=1), [pair[2] for pair in pairs]).statistic:.1f}"


def similarity(table: Vectors, arguments: argparse.Namespace) -> None:
    """Spearman x 100 with human judgements, with no corpus. Files hold word, word and score, between tabs."""
    sets, rows = [read_pairs(path) for path in arguments.pairs], []
    words = [word for pairs in sets for pair in pairs for word in pair[:2]]
    lower = [[(a.lower(), b.lower(), score) for a, b, score in pairs] for pairs in sets]
    for method in ["zeros", "spelling", "blend"]:
        # The baselines know nothing of case, so they get the words in lower case.
        own = words if method == "blend" else [word.lower() for word in words]
        vectors = oovimpute.impute(table, words=own, method=method)
        rows.append([method, *(correlation(vectors, pairs) for pairs in (sets if method == "blend" else lower))])
    print_table(["method", *(path.stem for path in arguments.pairs)], rows)


def contexts(table: Vectors, arguments: argparse.Namespace) -> None:
    """Contextual Rare Words: hide each pair's second word, and show it in 1 to 128 sentences."""
    pairs, sentences = read_pairs(arguments.pairs), defaultdict(list)
    with gzip.open(arguments.sentences, "rt", encoding="utf-8") as file:
        for word, sentence in (line.split("\t", 1) for line in file):
            sentences[word].append(sentence.split())
    rare = {pair[1] for pair in pairs}
    reduced = oovimpute.load(table, words=[word for word in table.words if word not in rare])
    words, counts = [word for pair in pairs for word in pair[:2]], [2**power for power in range(8)]
    rows = [["blend"], ["alacarte"]]
    for count in counts:
        # Other rare words leave each sentence, so that every one is seen in just `count` of them.
        corpus = [[t for t in s if t == word or t not in rare] for word in sentences for s in sentences[word][:count]]
        for row in rows:
            row.append(correlation(oovimpute.impute(reduced, corpus, words=words, method=row[0]), pairs))
    print_table(["contexts", *map(str, counts)], rows)


_KEYBOARD = ["qwertyuiop", "asdfghjkl", "zxcvbnm"]
_LOOK_ALIKES = dict(
    zip("abcegiopstxyz", ["4@а", "8", "с(", "3е€", "9", "1!|", "0о", "р", "5$", "7+", "х", "у", "2"], strict=True)
)


def _slip(word: str, rng: Random) -> str:
    """A neighbouring key hit instead or as well, a key missed, or two keys in the wrong order; anywhere."""
    at = rng.randrange(len(word))
    row = next(row for row in _KEYBOARD if word[at] in row)
    near = rng.choice([key for key in row if abs(row.index(key) - row.index(word[at])) == 1])
    swapped = word[at + 1 : at + 2] + word[at] + word[at + 2 :]
    return word[:at] + rng.choice([near + word[at + 1 :], word[at] + near + word[at + 1 :], word[at + 1 :], swapped])


def _stretch(word: str, rng: Random) -> str:
    places = rng.sample(range(len(word)), rng.randint(1, 2))
    return "".join(letter * (rng.randint(3, 9) if at in places else 1) for at, letter in enumerate(word))


def _look_alike(word: str, rng: Random) -> str:
    places = rng.sample(range(len(word)), rng.randint(1, 4))
    return "".join(rng.choice(_LOOK_ALIKES.get(c, c)) if at in places else c for at, c in enumerate(word))


def _star(word: str, rng: Random) -> str:
    places = rng.sample(range(1, len(word) - 1), rng.randint(1, 2))
    return "".join("*" if at in places else letter for at, letter in enumerate(word))


DISGUISES: dict[str, Callable[[str, Random], str]] = {
    "slips": _slip,
    "stretching": _stretch,
    "look-alikes": _look_alike,
    "stars": _star,
}


def disguises(table: Vectors, arguments: argparse.Namespace) -> None:
    """Disguise known words of five letters or more, and see how often the original is the nearest table word."""
    rng, rows = Random(arguments.seed), []
    pool = [word for word in table.words[: arguments.top] if re.fullmatch("[a-z]{5,}", word)]
    fitted = oovimpute.impute(table, words=pool[:1])
    for name, disguise in DISGUISES.items():
        pairs = [(word, disguise(word, rng)) for word in rng.sample(pool, min(len(pool), 2000))]
        originals, disguised = zip(*(pair for pair in pairs if pair[1] not in table), strict=True)
        found = oovimpute.nearest(fitted.embed(disguised), table.array)[0][:, 0] == table.rows(originals)
        rows.append([name, f"{len(found):,}", f"{found.mean():.1%}"])
    print_table(["disguise", "words", "original is nearest"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("vectors", type=Path)
    commands = parser.add_subparsers(required=True)
    subs = {}
    for function in (hidden, similarity, contexts, disguises):
        subs[function] = commands.add_parser(function.__name__, help=function.__doc__)
        subs[function].set_defaults(run=function)
    add_corpus_options(subs[hidden])
    subs[hidden].add_argument("--seeds", type=int, default=3)
    subs[similarity].add_argument("pairs", type=Path, nargs="+")
    subs[contexts].add_argument("pairs", type=Path)
    subs[contexts].add_argument("sentences", type=Path)
    subs[disguises].add_argument("--top", type=int, default=30_000, help="draw from this many first rows")
    subs[disguises].add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    arguments.run(oovimpute.load(arguments.vectors), arguments)


if __name__ == "__main__":
    main()
