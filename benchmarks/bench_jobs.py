"""Time the default job in the ways that people meet it, beside another checkout of the library if one is given.

python benchmarks/bench_jobs.py glove.txt train.csv --column title --column body --baseline ../0.2.0 --large big.txt
"""

import argparse
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

from measure import add_corpus_options, in_fresh_process, print_table


def library(checkout: Path) -> Any:
    sys.path.insert(0, str(checkout))
    import oovimpute

    return oovimpute


def from_files(checkout: Path, vectors: Path, corpus: Path, columns: list[str] | None, out: Path | None) -> None:
    result = library(checkout).impute(vectors, corpus, columns=columns)
    if out:
        result.save(out)


def in_memory(checkout: Path, vectors: Path, corpus: Path, columns: list[str] | None, out: Path) -> dict[str, float]:
    """Each is the best of two, on a table that no job has used unless that is the point."""
    ours, times = library(checkout), dict[str, float]()
    loaded = ours.load(vectors)
    text = ours.read_corpus(corpus, columns=columns)
    known = [[word for word in document if word in loaded] for document in text]

    def run(name: str, function: Any, *arguments: Any, **options: Any) -> Any:
        start, result = perf_counter(), function(*arguments, **options)
        times[name] = min(times.get(name, 1e9), perf_counter() - start)
        return result

    def fresh() -> Any:
        return ours.Vectors(loaded.words, loaded.array)

    for _ in range(2):
        run("the corpus, with the table in memory", ours.impute, fresh(), corpus, columns=columns)
        run("one word", ours.impute, table := fresh(), words=["stoopidd"])
        run("a second word", ours.impute, table, words=["recieeve"])
        run("no missing word, from files to file", lambda: ours.impute(vectors, known).save(out))
        run("only reading and saving those", read_and_save, ours, vectors, known, out)
    run("the corpus, on one thread", ours.impute, fresh(), corpus, columns=columns, threads=1)
    for threads in (1, None, 1, None):
        run(f"`train_local`{', on one thread' * (threads == 1)}", ours.train_local, text, threads=threads)
    return times


def read_and_save(ours: Any, vectors: Path, documents: list[list[str]], out: Path) -> None:
    words = ours.read_corpus(documents).words
    ours.Vectors(words, ours.load(vectors).matrix(words)).save(out)


def measure(checkout: Path, arguments: argparse.Namespace) -> dict[str, str]:
    with TemporaryDirectory() as folder:
        os.environ["NUMBA_CACHE_DIR"] = folder
        job = (checkout, arguments.vectors, arguments.corpus, arguments.column or None, Path(folder, "out.vec"))
        (_, first, _), (_, seconds, peak) = (in_fresh_process(from_files, *job) for _ in range(2))
        cells = {
            "from files to file": f"{seconds:.1f} s, {peak:,.0f} MB",
            "a first run adds": f"{first - seconds:.1f} s",
        }
        cells |= {name: f"{own:.3g} s" for name, own in in_fresh_process(in_memory, *job)[0].items()}
        if arguments.large:
            _, seconds, peak = in_fresh_process(from_files, checkout, arguments.vectors, arguments.large, None, None)
            cells["the large corpus"] = f"{seconds:.0f} s, {peak:,.0f} MB"
    return cells


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("vectors", type=Path)
    add_corpus_options(parser)
    parser.add_argument("--baseline", type=Path, action="append", default=[], metavar="DIR")
    parser.add_argument("--large", type=Path, metavar="CORPUS")
    arguments = parser.parse_args()
    checkouts = [Path(__file__).resolve().parents[1], *arguments.baseline]
    columns = [measure(checkout.resolve(), arguments) for checkout in checkouts]
    print_table(
        ["", *(own.name for own in checkouts)], [[name, *(own[name] for own in columns)] for name in columns[0]]
    )
