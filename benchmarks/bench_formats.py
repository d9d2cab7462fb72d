"""Time the formats that are mapped into memory.

python benchmarks/bench_formats.py cc.en.300.bin train.csv --column comment_text    # 50,000 of a corpus's words
python benchmarks/bench_formats.py cc.en.300.bin    # 50,000 of its own
python benchmarks/bench_formats.py vectors.oov
"""

import argparse
from importlib import import_module
from itertools import chain
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from measure import in_fresh_process, print_table, read_documents

WORDS = 50_000


def with_oovimpute(path: Path, words: list[str]) -> Any:
    return import_module("oovimpute").impute(path, words=words, method="subword").array


def loading(path: Path, words: list[str]) -> Any:
    return import_module("oovimpute").load(path, words=words).array


def with_gensim(path: Path, words: list[str]) -> Any:
    return import_module("gensim.models.fasttext").load_facebook_vectors(str(path))[words]


def with_fasttext(path: Path, words: list[str]) -> Any:
    model = import_module("fasttext").load_model(str(path))
    return np.array([model.get_word_vector(word) for word in words])


def twice(function: Any, *arguments: Any) -> tuple[Any, float, float]:
    """Return some of the rows, and the seconds with whatever must first be imported and set up, and without."""
    times = []
    for _ in range(2):
        start = perf_counter()
        sample = function(*arguments)[::50].copy()
        times.append(perf_counter() - start)
    return sample, times[0], times[1]


def opening(path: Path) -> Any:
    return import_module("oovimpute").load(path).array[:1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vectors", type=Path)
    parser.add_argument("corpus", type=Path, nargs="?")
    parser.add_argument("--column", action="append", default=[])
    arguments = parser.parse_args()
    jobs: dict[str, tuple[Any, ...]] = {"oovimpute": (opening, arguments.vectors)}
    if arguments.vectors.suffix != ".oov":
        if arguments.corpus:
            words = list(dict.fromkeys(chain.from_iterable(read_documents(arguments.corpus, arguments.column))))[:WORDS]
        else:
            words = import_module("oovimpute").load(arguments.vectors, limit=2 * WORDS).words[::2]
        readers = {
            "oovimpute": with_oovimpute if arguments.corpus else loading,
            "fasttext": with_fasttext,
            "gensim": with_gensim,
        }
        jobs = {name: (reader, arguments.vectors, words) for name, reader in readers.items()}
    in_fresh_process(twice, *jobs["oovimpute"])  # Fills the system's file cache for all, and compiles.
    results, rows = {name: in_fresh_process(twice, *job) for name, job in jobs.items()}, []
    for name, ((sample, first, second), _, peak) in results.items():
        np.testing.assert_allclose(sample, results["oovimpute"][0][0], atol=1e-5)
        rows.append([name, f"{first:.2f}", f"{second:.2f}", f"{peak:,.0f}"])
    print_table(["", "seconds, with imports", "a second call", "peak MB"], rows)


if __name__ == "__main__":
    main()
