"""Run a grid of fits, each at most once."""

import os
import threading
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import ProcessPoolExecutor, as_completed
from functools import partial
from multiprocessing import get_context, parent_process
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from threadpoolctl import threadpool_limits

from competitions.common.cache import Arrays, kept, key_of, load_arrays
from competitions.common.options import say

Name = TypeVar("Name", bound=Hashable)


class Fit(NamedTuple):
    """`function(*arguments)`. Its key covers the arguments, with files by their content, and the `sources` files."""

    function: Callable[..., Arrays]
    arguments: tuple[Any, ...]
    sources: list[Path]


class Workers:
    """Separate processes: for small networks, two fits on a core each beat one fit on two."""

    def __init__(self, folder: Path, count: int | None) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self.folder, count = folder, count or min(cores, 4)
        self._pool = ProcessPoolExecutor(count, get_context("spawn"), _start, (max(1, cores // count),))

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)

    def run(self, label: str, fits: Mapping[Name, Fit]) -> dict[Name, Arrays]:
        keys = {name: key_of(fit.function.__name__, fit.arguments, fit.sources) for name, fit in fits.items()}
        new = {key: fits[name] for name, key in keys.items() if not (self.folder / f"{key}.npz").exists()}
        say(f"{label}: {len(new)} to fit, {len(fits) - len(new)} already done")
        futures = [
            self._pool.submit(kept, self.folder, key, partial(f.function, *f.arguments)) for key, f in new.items()
        ]
        for done, future in enumerate(as_completed(futures), 1):
            future.result()
            if done * 10 // len(new) > (done - 1) * 10 // len(new):
                say(f"  {done} of {len(new)}")
        return {name: load_arrays(self.folder / f"{key}.npz") for name, key in keys.items()}


def _start(threads: int) -> None:
    import torch

    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # Vanishing gradients would otherwise slow a CPU down many times.
    threadpool_limits(threads)
    threading.Thread(target=_leave_with_parent, daemon=True).start()


def _leave_with_parent() -> None:
    if parent := parent_process():
        parent.join()
        os._exit(1)
