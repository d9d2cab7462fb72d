"""Time the search backends, each in a fresh process, beside plain numpy, FAISS and torch.

python benchmarks/bench_impute.py --backend torch-cuda
python benchmarks/bench_impute.py --vectors glove.txt --local local.vec -k 10 --json out.json --chart out.png
"""

import argparse
import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import numpy as np
import recipes
from measure import add_threads_option, in_fresh_process, limit_child_threads, print_table

import oovimpute

PLAIN = {"plain numpy": "batched", "plain faiss": "faiss", "plain torch, on the GPU": "torch-cuda"}  # What each needs.
NEVER_SAMPLED = {"auto", "tuned", "torch-cuda", "faiss-gpu", "faiss-approx", "plain torch, on the GPU"}
NAIVE_SAMPLE, CHECKED = 200, 1000


def synthetic(arguments: argparse.Namespace) -> tuple[np.ndarray, np.ndarray]:
    """Gaussian clusters. With the default spread, two rows of one cluster have a cosine of about 0.5."""
    random = np.random.default_rng(0)
    centres = random.standard_normal((arguments.clusters, arguments.dim), np.float32)

    def draw(count: int) -> np.ndarray:
        noise = random.standard_normal((count, arguments.dim), np.float32)
        return centres[random.integers(len(centres), size=count)] + arguments.spread * noise

    return draw(arguments.queries), draw(arguments.donors)


def real(vectors: Path, local_path: Path) -> tuple[np.ndarray, np.ndarray]:
    local = oovimpute.load(local_path)
    known = oovimpute.load(vectors, words=local.words).rows(local.words) >= 0
    return local.array[~known], local.array[known]


def contestant(name: str, queries: np.ndarray, donors: np.ndarray, k: int, threads: int) -> Callable[[], Any]:
    if name == "plain torch, on the GPU":
        import torch

        left, right = (torch.nn.functional.normalize(torch.from_numpy(rows).cuda()) for rows in (queries, donors))
        return partial(recipes.gpu_search, left, right, k)
    if name in PLAIN:
        return partial(recipes.numpy_search if name == "plain numpy" else recipes.faiss_search, queries, donors, k)
    return lambda: oovimpute.nearest(queries, donors, k=k, backend=name, threads=threads)[0]


def run(name: str, folder: Path, count: int, k: int, threads: int) -> tuple[np.ndarray, float, float]:
    """Return the answers, the best time of up to three runs, and the GPU's peak megabytes."""
    queries, donors = np.load(folder / "queries.npy")[:count], np.load(folder / "donors.npy")
    search = contestant(name, queries, donors, k, threads)
    times: list[float] = []
    # Warm up: with the whole job where that is quick, and else with a small one.
    (
        search
        if name in NEVER_SAMPLED - {"faiss-approx"}
        else contestant(name, queries[:64], donors[:4096], k, threads)
    )()
    torch = sys.modules.get("torch")
    cuda = torch.cuda if torch and torch.cuda.is_initialized() else None
    while len(times) < 3 and sum(times) < 5:
        if cuda:
            cuda.synchronize()
        start = perf_counter()
        found = search()
        if cuda:
            cuda.synchronize()
        times.append(perf_counter() - start)
    found = found if isinstance(found, np.ndarray) else found.cpu().numpy()
    return found[:CHECKED], min(times), cuda.max_memory_allocated() / 2**20 if cuda else 0.0


def agreement(found: np.ndarray, truth: np.ndarray) -> float:
    """Return the share of answers that are among float64's best k, or within 1e-6 of them."""
    truth, k = truth[: len(found)], found.shape[1]
    return float(np.mean(np.take_along_axis(truth, found, axis=1) >= np.partition(truth, -k)[:, [-k]] - 1e-6))


def float32_peak() -> float:
    """Return the GFLOP/s of a large float32 product: in practice, the CPU's peak."""
    square, times = np.random.default_rng(0).random((3072, 3072), np.float32), []
    for _ in range(4):
        start = perf_counter()
        square @ square
        times.append(perf_counter() - start)
    return 2 * len(square) ** 3 / min(times) / 1e9


def draw_chart(results: list[dict[str, Any]], title: str, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 1.2 + 0.35 * len(results)), layout="constrained")
    axes = figure.subplots()
    colours = ["#999999" if row["name"] in PLAIN else "#2f6fde" for row in results]
    bars = axes.barh([row["label"] for row in results], [row["seconds"] for row in results], color=colours, log=True)
    axes.bar_label(bars, fmt="%.3g s", padding=3)
    axes.margins(x=0.12)
    axes.invert_yaxis()
    axes.set(title=title, xlabel="seconds")
    figure.savefig(path, dpi=150)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--backend", action="append", help="repeatable (default: all that can run here)")
    parser.add_argument("-k", type=int, default=1)
    parser.add_argument("--vectors", type=Path, help="pretrained vectors, whose words are the donors")
    parser.add_argument("--local", type=Path, help="local vectors, in which to search")
    for name, default in {"queries": 20_000, "donors": 30_000, "dim": 300, "clusters": 1000, "spread": 1.0}.items():
        parser.add_argument(f"--{name}", type=type(default), default=default, help=f"synthetic (default: {default})")
    parser.add_argument("--sample", type=int, help="time CPU brute force on this many queries, and scale up")
    parser.add_argument("--json", type=Path)
    parser.add_argument("--chart", type=Path)
    add_threads_option(parser)
    arguments = parser.parse_args()
    if (arguments.vectors is None) != (arguments.local is None):
        parser.error("--vectors and --local go together")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    limit_child_threads(arguments.threads)
    available = in_fresh_process(oovimpute.available_backends)[0]
    for name in set(arguments.backend or ()) - {"auto", *available}:
        oovimpute.nearest([[1]], [[1]], backend=name)  # Raises an error that says why it can't run.
    plain = [name for name, need in PLAIN.items() if need in available]
    names = list(dict.fromkeys(["naive", *plain, *(arguments.backend or [*available, "auto"])]))

    queries, donors = real(arguments.vectors, arguments.local) if arguments.local else synthetic(arguments)
    queries, k = np.random.default_rng(0).permutation(queries), min(arguments.k, len(donors))
    title = f"{len(queries):,} x {len(donors):,} x {donors.shape[1]}, k={k}, {arguments.threads} threads"
    peak, operations = in_fresh_process(float32_peak)[0], 2e-9 * queries.size * len(donors)
    print(f"{title}. The CPU's float32 peak: {peak:.0f} GFLOP/s", flush=True)
    left, right = (recipes.unit(rows.astype(np.float64)) for rows in (queries[:CHECKED], donors))
    truth, results = left @ right.T, []
    with TemporaryDirectory() as folder:
        np.save(Path(folder, "queries.npy"), queries)
        np.save(Path(folder, "donors.npy"), donors)
        for name in names:
            sample = NAIVE_SAMPLE if name == "naive" else None if name in NEVER_SAMPLED else arguments.sample
            count = min(sample or len(queries), len(queries))
            (found, seconds, gpu), _, memory = in_fresh_process(run, name, Path(folder), count, k, arguments.threads)
            label = name if count == len(queries) else f"{name} (scaled from {count:,} queries)"
            figures = {"seconds": seconds * len(queries) / count, "peak_mb": memory, "gpu_peak_mb": gpu}
            results.append({"name": name, "label": label, **figures, "agreement": agreement(found, truth)})

    reference = min(row["seconds"] for row in results if row["name"] in ("plain numpy", "plain faiss"))
    rows = [
        [
            row["label"],
            f"{row['seconds']:.3f}",
            f"{reference / row['seconds']:.2f}x",
            "" if row["gpu_peak_mb"] else f"{operations / row['seconds'] / peak:.0%}",
            f"{row['peak_mb']:.0f}" + (f" + {row['gpu_peak_mb']:.0f} GPU" if row["gpu_peak_mb"] else ""),
            f"{row['agreement']:.4f}",
        ]
        for row in results
    ]
    print_table(["search", "seconds", "speed-up", "of float32 peak", "peak MB", "agreement"], rows)
    print(f"\nSpeed-up is over the faster plain CPU search. Agreement is with float64, on up to {CHECKED:,} queries.")
    if arguments.json:
        arguments.json.write_text(json.dumps({"job": title, "peak_gflops": peak, "results": results}, indent=1))
    if arguments.chart:
        draw_chart(results, title, arguments.chart)
    if wrong := [r["name"] for r in results if r["agreement"] < 1 and r["name"] not in (*PLAIN, "faiss-approx")]:
        sys.exit(f"wrong answers from {', '.join(wrong)}")


if __name__ == "__main__":
    try:
        main()
    except oovimpute.OovImputeError as error:
        sys.exit(str(error))
