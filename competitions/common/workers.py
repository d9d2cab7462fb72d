"""Run a grid of fits, each at most once."""

from collections.abc import Callable, Hashable, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from joblib import Parallel, delayed, parallel_config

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
    """Separate processes: for small networks, two fits on a core each beat one fit on two."""

    def __init__(self, folder: Path, count: int | None, scheduler: str | None = None) -> None:
        self.folder, self._stack, count = folder, ExitStack(), count or min(thread_count(), 4)
        self._backend = {"backend": "loky", "n_jobs": count, "inner_max_num_threads": max(1, thread_count() // count)}
        if scheduler is not None:
            from oovimpute.core.cluster import connect

            client = self._stack.enter_context(connect(scheduler))
            if max(client.nthreads().values(), default=1) > 1:  # torch has one random generator for a whole process.
                raise OovImputeError("start the Dask workers with --nthreads 1, or their fits won't be repeatable")
            self._backend = {"backend": "dask", "n_jobs": -1, "client": client}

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
        tasks = (delayed(kept)(self.folder, key, partial(f.function, *f.arguments)) for key, f in new.items())
        with parallel_config(**self._backend):
            for done, _ in enumerate(
                Parallel(return_as="generator_unordered", batch_size=1, max_nbytes=None)(tasks), 1
            ):
                if done * 10 // len(new) > (done - 1) * 10 // len(new):
                    say(f"  {done} of {len(new)}")
        return {name: self.folder / f"{key}.npz" for name, key in keys.items()}
