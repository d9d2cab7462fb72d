"""Run a grid of fits, each at most once."""

import os
import threading
from collections.abc import Callable, Hashable, Mapping, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, as_completed
from contextlib import ExitStack
from functools import partial
from multiprocessing import get_context, parent_process
from multiprocessing.queues import SimpleQueue
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from competitions.common.cache import Arrays, kept, key_of, load_arrays
from competitions.common.costs import Forecast, with_cost
from competitions.common.options import say
from oovimpute import OovImputeError
from oovimpute.core.runtime import thread_count

_COSTS = Path(__file__).with_stem("costs")


class Fit(NamedTuple):
    """`function(*arguments)`. Its key covers the arguments, with files by their content, and the `sources` files."""

    function: Callable[..., Arrays]
    arguments: tuple[Any, ...]
    sources: list[Path]
    model: Hashable = None  # Fits of one model differ only in fold and seed. In a trial, the first stands for all.


class Workers:
    """Separate processes: for small networks, two fits on a core each beat one fit on two.

    Not joblib's pool, whose workers outlive a killed run by minutes.
    """

    def __init__(
        self,
        folder: Path,
        count: int | None,
        scheduler: str | None = None,
        gpus: Sequence[int] = (),
        is_trial: bool = False,
    ) -> None:
        self.folder, self.is_trial, self._stack, self._pool = folder, is_trial, ExitStack(), Executor()
        if scheduler is None:
            context, count = get_context("spawn"), count or len(gpus) or min(thread_count(), 4)
            self.forecast, places = Forecast(count), context.SimpleQueue()
            for worker in range(count):
                places.put(gpus[worker % len(gpus)] if gpus else None)
            self._pool = ProcessPoolExecutor(count, context, _start, (max(1, thread_count() // count), places))
            self._stack.callback(self._pool.shutdown, cancel_futures=True)
            return
        from oovimpute.core.cluster import connect

        client = self._stack.enter_context(connect(scheduler))
        if max(client.nthreads().values(), default=1) > 1:  # torch has one random generator for a whole process.
            raise OovImputeError("start the Dask workers with --nthreads 1, or their fits won't be repeatable")
        self._pool, self.forecast = client.get_executor(pure=False), Forecast(max(len(client.nthreads()), 1))

    def __enter__(self) -> Workers:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def run[Name](self, label: str, fits: Mapping[Name, Fit]) -> dict[Name, Arrays]:
        return {name: load_arrays(path) for name, path in self.files(label, fits).items()}

    def run_folds[Name](
        self, label: str, fits: Mapping[tuple[Name, int], Fit], folds: np.ndarray
    ) -> dict[tuple[Name, int], Arrays]:
        """Run the fit of each (name, fold), whose `held` has a row for each of the fold's."""
        done = self.run(label, fits)
        for (_, fold), fit in done.items() if self.is_trial else ():
            fit["held"] = np.resize(fit["held"], (np.count_nonzero(folds == fold), fit["held"].shape[1]))
        return done

    def files[Name](self, label: str, fits: Mapping[Name, Fit]) -> dict[Name, Path]:
        start, firsts = perf_counter(), dict[Hashable, Fit]()
        if self.is_trial:
            fits = {name: firsts.setdefault(fit.model, fit) if fit.model else fit for name, fit in fits.items()}
        keys = {name: key_of(fit.function.__name__, fit.arguments, fit.sources, _COSTS) for name, fit in fits.items()}
        new = {key: fits[name] for name, key in keys.items() if not (self.folder / f"{key}.npz").exists()}
        say(f"{label}: {len(new)} to fit, {len(set(keys.values())) - len(new)} already done")
        futures = [
            self._pool.submit(kept, self.folder, key, partial(with_cost, partial(fit.function, *fit.arguments)))
            for key, fit in new.items()
        ]
        for done, future in enumerate(as_completed(futures), 1):
            future.result()
            if done * 10 // len(new) > (done - 1) * 10 // len(new):
                say(f"  {done} of {len(new)}")
        paths = {name: self.folder / f"{key}.npz" for name, key in keys.items()}
        if self.is_trial:
            self.forecast.stages[label] = np.array([_cost(path) for path in paths.values()])
            self.forecast.waited += perf_counter() - start
        return paths


def _cost(path: Path) -> np.ndarray:
    with np.load(path) as file:
        return file["cost"]


def _start(threads: int, gpus: SimpleQueue[int | None]) -> None:
    if (gpu := gpus.get()) is not None:
        torch.cuda.set_device(gpu)
    torch.set_num_threads(threads)
    threadpool_limits(threads)
    threading.Thread(target=_leave_with_parent, daemon=True).start()


def _leave_with_parent() -> None:
    if parent := parent_process():
        parent.join()
        os._exit(1)
