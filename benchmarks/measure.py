"""What the benchmarks share: a fresh process for each measurement, peak memory, tables and the corpus options."""

import argparse
import csv
import html
import os
import re
import resource
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter
from typing import Any


def peak_megabytes() -> float:
    status = Path("/proc/self/status")
    if status.exists() and (peak := re.search(r"VmHWM:\s*(\d+)", status.read_text())):
        return int(peak[1]) / 1024  # On Linux, ru_maxrss would start from the parent's peak.
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 1024)


def _measured(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float, float]:
    start = perf_counter()
    result = function(*arguments)
    return result, perf_counter() - start, peak_megabytes()


def in_fresh_process(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float, float]:
    """Return the result, the seconds (with whatever the function imports) and the process's peak megabytes."""
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(_measured, function, *arguments).result()


@contextmanager
def stage(times: dict[str, float], name: str) -> Iterator[None]:
    start = perf_counter()
    yield
    times[name] = perf_counter() - start


def add_threads_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--threads", type=int, default=os.cpu_count(), help="for every contestant (default: all cores)")


def limit_child_threads(threads: int) -> None:
    os.environ.update(dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], str(threads)))


def add_corpus_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", type=Path, help="a text file, or a CSV file with --column")
    parser.add_argument("--column", action="append", default=[])


def read_texts(path: Path, columns: Sequence[str]) -> list[str]:
    """Return the distinct texts."""
    csv.field_size_limit(2**30)
    with path.open(encoding="utf-8", newline="") as file:
        return list(dict.fromkeys((row[n] for row in csv.DictReader(file) for n in columns) if columns else file))


def read_documents(path: Path, columns: Sequence[str]) -> Iterator[list[str]]:
    """Yield the texts as lower-case runs of word characters: the same tokens for every contestant."""
    return (re.findall(r"\w+", html.unescape(text).lower()) for text in read_texts(path, columns))


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    from tabulate import tabulate  # Here, so that no peer's process pays for the import.

    print("\n" + tabulate(rows, header, "github", disable_numparse=True), flush=True)
