"""Time the whole job and each stage beside the recipes that people use, each in a fresh process.

python benchmarks/bench_pipeline.py glove.txt train.csv --column title --column body

VECTORS is GloVe text. The peers need `pip install ".[bench]"` and take minutes.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import recipes
from measure import (
    add_corpus_options,
    add_threads_option,
    in_fresh_process,
    limit_child_threads,
    print_table,
    read_documents,
    stage,
)

import oovimpute

TRAINERS = {"fasttext": recipes.train_fasttext, "gensim": recipes.train_gensim}
STAGES = ["train", "load", "search", "save"]


def published_job(trainer: str, vectors: Path, folder: Path, threads: int) -> dict[str, float]:
    import numpy as np

    times: dict[str, float] = {}
    with stage(times, "train"):
        words, local = TRAINERS[trainer](folder / "text.txt", threads)
    with stage(times, "load"):
        table = recipes.dict_loader(vectors)
    with stage(times, "search"):
        known = np.array([word in table for word in words])
        donors = np.arange(len(words))
        donors[~known] = donors[known][recipes.numpy_search(local[~known], local[known], 1)[:, 0]]
    with stage(times, "save"):
        recipes.save_text(folder / "out.vec", words, np.array([table[words[donor]] for donor in donors]))
    with stage(times, "aside"):
        oovimpute.Vectors(words, local).save(folder / f"{trainer}.bin")
    return times


def our_job(method: str, vectors: Path, folder: Path, threads: int) -> dict[str, float]:
    oovimpute.impute(vectors, folder / "text.txt", method=method, threads=threads).save(folder / "out.vec")
    return {}


def our_stages(vectors: Path, folder: Path, threads: int) -> dict[str, float]:
    times: dict[str, float] = {}
    with stage(times, "train"):
        local = oovimpute.train_local(folder / "text.txt", threads=threads)
    with stage(times, "load"):
        table = oovimpute.load(vectors, words=local.words, threads=threads)
    with stage(times, "search"):
        result = oovimpute.impute(table, local=local, threads=threads)
    with stage(times, "save"):
        result.save(folder / "out.vec")
    local.save(folder / "builtin.bin")
    return times


def our_loader(path: Path, words: list[str] | None, threads: int) -> oovimpute.Vectors:
    return oovimpute.load(path, words=words, threads=threads)


def count_rows(loader: Callable[..., Any], *arguments: Any) -> int:
    return len(loader(*arguments))


def compare_loaders(vectors: Path, folder: Path, threads: int, with_gensim: bool) -> None:
    binary, words = folder / "table.bin", oovimpute.read_corpus(folder / "text.txt").words
    oovimpute.load(vectors).save(binary)
    contestants: dict[str, tuple[Any, ...]] = {
        "text: oovimpute": (our_loader, vectors, None, threads),
        "text: the dict loader": (recipes.dict_loader, vectors),
        "text: gensim": (recipes.gensim_loader, vectors, False),
        "text, the corpus's words: oovimpute": (our_loader, vectors, words, threads),
        "binary: oovimpute": (our_loader, binary, None, threads),
        "binary: gensim": (recipes.gensim_loader, binary, True),
    }
    rows = []
    for name, call in contestants.items():
        if with_gensim or "gensim" not in name:
            runs = [in_fresh_process(count_rows, *call)]
            while len(runs) < 3 and runs[0][1] < 10:  # Short runs are noisy: the best of three.
                runs.append(in_fresh_process(count_rows, *call))
            count, seconds, peak = min(runs)
            rows.append([name, f"{count:,}", f"{seconds:.2f}", f"{peak:.0f}"])
    print_table(["load", "words", "seconds", "peak MB"], rows)


def compare_jobs(vectors: Path, folder: Path, threads: int, peers: list[str]) -> None:
    job = (vectors, folder, threads)
    in_fresh_process(our_job, "blend", *job)  # Compiles, and brings the files into the page cache for everyone.
    in_fresh_process(our_job, "nearest", *job)
    results = {
        "oovimpute, nearest": (in_fresh_process(our_stages, *job)[0], *in_fresh_process(our_job, "nearest", *job)[1:]),
        "oovimpute, blend": in_fresh_process(our_job, "blend", *job),
        **{f"recipe with {peer}": in_fresh_process(published_job, peer, *job) for peer in peers},
    }
    rows, ours = [], results["oovimpute, nearest"][1]
    for name, (times, seconds, peak) in results.items():
        total = seconds - times.get("aside", 0)
        stages = [f"{times[part]:.2f}" if times else "" for part in STAGES]
        rows.append([name, *stages, f"{total:.1f}", f"{total / ours:.1f}x", f"{peak:.0f}"])
    print_table(["job, in seconds", *STAGES, "whole", "ratio", "peak MB"], rows)


def compare_quality(vectors: Path, folder: Path, peers: list[str]) -> None:
    job, rows = (oovimpute.load(vectors), oovimpute.read_corpus(folder / "text.txt")), []
    for trainer in ["builtin", *peers]:
        local = oovimpute.load(folder / f"{trainer}.bin")
        scores = [oovimpute.evaluate(*job, methods="nearest", local=local, seed=seed)["nearest"] for seed in range(3)]
        rows.append([trainer, f"{sum(s.cosine for s in scores) / 3:.3f}", f"{sum(s.recall for s in scores) / 3:.3f}"])
    print_table(["nearest, by trainer", "cosine", "recall@10"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("vectors", type=Path)
    add_corpus_options(parser)
    parser.add_argument("--peers", nargs="*", choices=TRAINERS, default=list(TRAINERS))
    add_threads_option(parser)
    arguments = parser.parse_args()
    limit_child_threads(arguments.threads)
    with TemporaryDirectory() as name:
        folder = Path(name)
        with (folder / "text.txt").open("w", encoding="utf-8") as file:
            file.writelines(" ".join(tokens) + "\n" for tokens in read_documents(arguments.corpus, arguments.column))
        print(oovimpute.read_corpus(folder / "text.txt"), f"on {arguments.threads} threads", flush=True)
        compare_jobs(arguments.vectors, folder, arguments.threads, arguments.peers)
        compare_loaders(arguments.vectors, folder, arguments.threads, "gensim" in arguments.peers)
        compare_quality(arguments.vectors, folder, arguments.peers)


if __name__ == "__main__":
    main()
