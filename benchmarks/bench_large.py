"""Time the blend on a large corpus, on this machine or on a local Dask cluster.

python benchmarks/bench_large.py glove.txt corpus/ [--workers 2]
"""

import argparse
from contextlib import nullcontext
from pathlib import Path

from measure import in_fresh_process, print_table


def job(vectors: Path, corpus: Path, workers: int | None) -> tuple[int, int, int]:
    import oovimpute

    if workers:
        from distributed import Client

    with (
        Client(n_workers=workers, threads_per_worker=1, dashboard_address=None) if workers else nullcontext() as client
    ):
        result = oovimpute.impute(vectors, corpus, client=client)
    return int(result.counts.sum()), len(result), len(result.missing)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vectors", type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    counts, seconds, peak = in_fresh_process(job, arguments.vectors, arguments.corpus, arguments.workers)
    cells = [f"{value:,.0f}" for value in (*counts, seconds, counts[0] / seconds, peak)]
    print_table(["tokens", "words", "missing", "seconds", "tokens a second", "peak MB of the calling process"], [cells])
