"""The command line of a competition, and its output."""

import argparse
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from time import perf_counter

from tabulate import tabulate

from oovimpute import OovImputeError

_START = perf_counter()


def make_parser(description: str | None, home: Path, profiles: Iterable[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, default=home / "data", metavar="DIR", help="Kaggle's files")
    parser.add_argument("--vectors", action="append", default=[], metavar="FILE", help="repeatable")
    parser.add_argument("--out", type=Path, default=home / "out", metavar="DIR", help="results, and finished fits")
    parser.add_argument("--profile", choices=list(profiles), default="quick")
    parser.add_argument("--seeds", type=positive, help="how many (default: the profile's)")
    parser.add_argument("--workers", type=positive, help="fits at a time (default: one for each GPU, or core up to 4)")
    parser.add_argument("--device", default="auto", help="cpu, cuda or cuda:N (default: every GPU that works, or cpu)")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="fit on this Dask scheduler's workers")
    return parser


def with_trial(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser.add_argument("--trial", action="store_true", help="train a few steps, and forecast the time and memory")
    return parser


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def run(main: Callable[[], None]) -> None:
    try:
        main()
    except (OovImputeError, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("Stopped. The same command resumes from the finished fits.")


def elapsed() -> float:
    return perf_counter() - _START


def say(message: str) -> None:
    minutes, seconds = divmod(int(elapsed()), 60)
    print(f"[{minutes:2}:{seconds:02}] {message}", flush=True)


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return tabulate(rows, header, "github", disable_numparse=True) + "\n"
