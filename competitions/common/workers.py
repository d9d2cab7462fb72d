"""Run a grid of fits, each at most once."""

import os
import threading
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import Executor, ProcessPoolExecutor, as_completed
from contextlib import ExitStack
from functools import partial
from multiprocessing import get_context, parent_process
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from threadpoolctl import threadpool_limits

from competitions.common.cache import Arrays, kept, key_of, load_arrays
from competitions.common.options import say
from oovimpute import OovImputeError
from oovimpute.core.runtime import thread_count

Name = TypeVar("Name", bound=Hashable)


class Fit(NamedTuple):
    """`function(*arguments)`. Its key covers the arguments, with files by their content, and the `sources` files."""

    function: Callable[..., Arrays]
    arguments: tuple[Any, ...]
    sources: list[Path]


class Workers:
    """Separate processes: for small networks, two fits on a core each beat one fit on two.

    Not joblib's pool, whose workers outlive a killed run by minutes.
    """

    def __init__(self, folder: Path, count: int | None, scheduler: str | None = None) -> None:
        self.folder, self._stack, self._pool = folder, ExitStack(), Executor()
        if scheduler is None:
            count = count or min(thread_count(), 4)
            self._pool = ProcessPoolExecutor(count, get_context("spawn"), _start, (max(1, thread_count() // count),))
            self._stack.callback(self._pool.shutdown, cancel_futures=True)
            return
        from oovimpute.core.cluster import connect

        client = self._stack.enter_context(connect(scheduler))
        if max(client.nthreads().values(), default=1) > 1:  # torch has one random generator for a whole process.
            raise OovImputeError("start the Dask workers with --nthreads 1, or their fits won't be repeatable")
        self._pool = client.get_executor(pure=False)

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def run(self, label: str, fits: Mapping[Name, Fit]) -> dict[Name, Arrays]:
        return {name: load_arrays(path) for name, path in self.files(label, fits).items()}

    def files(self, label: str, fits: Mapping[Name, Fit]) -> dict[Name, Path]:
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
        return {name: self.folder / f"{key}.npz" for name, key in keys.items()}


def _start(threads: int) -> None:
    import torch

    torch.set_num_threads(threads)
    threadpool_limits(threads)
    threading.Thread(target=_leave_with_parent, daemon=True).start()


def _leave_with_parent() -> None:
    if parent := parent_process():
        parent.join()
        os._exit(1)
