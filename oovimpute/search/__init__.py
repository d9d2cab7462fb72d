"""Nearest neighbours by cosine. Each backend is a module with `check()` and `search(queries, donors, k)`."""

import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from oovimpute.core.arrays import as_rows
from oovimpute.core.errors import OovImputeError, check_choice, check_count
from oovimpute.core.runtime import configured, spans, thread_count
from oovimpute.search.ranks import unpack


class Backend(NamedTuple):
    module: str
    options: dict[str, object]


BACKENDS = {
    "naive": Backend("naive", {}),
    "batched": Backend("batched", {}),
    "tuned": Backend("tuned", {}),
    "torch-cpu": Backend("pytorch", {"device": "cpu"}),
    "torch-cuda": Backend("pytorch", {"device": "cuda"}),
    "faiss": Backend("faiss_flat", {"gpu": False}),
    "faiss-gpu": Backend("faiss_flat", {"gpu": True}),
    "faiss-approx": Backend("faiss_approx", {}),
}
MAX_RESULTS = 2**27
RESULTS_AT_A_TIME = 2**24

# Rough costs, for `auto`: multiply-adds a second on one core, and seconds to start.
_BATCHED_RATE, _TUNED_RATE = 3e10, 1.5e11
_START_NUMBA, _START_TORCH, _START_CUDA = 0.6, 4.0, 2.0
_FEWEST_TUNED_QUERIES = 256  # Fewer don't repay quantising the donors.


def nearest(
    queries: ArrayLike,
    donors: ArrayLike,
    *,
    k: int = 1,
    backend: str = "auto",
    threads: int | None = None,
    progress: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """Find each query's `k` nearest donors by cosine.

    Every backend but "faiss-approx" is exact: it answers as float64 brute force does, unless two cosines are within
    1e-6. Equal cosines go to the lower index. A zero row has a cosine of 0 with everything.

    Parameters
    ----------
    queries : array of shape (n, dim)
    donors : array of shape (m, dim)
    k : int
    backend : str
        "auto", or one of `available_backends()`.
    threads, progress
        As in `impute`.

    Returns
    -------
    indices, cosines : int64 and float32 arrays of shape (n, min(k, m)), best first

    Examples
    --------
    >>> nearest([[0, 2]], [[1, 0], [0, 5]], k=2)
    (array([[1, 0]]), array([[1., 0.]], dtype=float32))
    """
    check_count("k", k)
    check_backend(backend)
    queries, donors = as_rows(queries, "queries"), as_rows(donors, "donors")
    if queries.shape[1] != donors.shape[1]:
        raise OovImputeError(f"queries have {queries.shape[1]} dimensions, but donors have {donors.shape[1]}")
    k = min(int(k), len(donors))
    check_count("the number of queries times k", len(queries) * k, least=0, most=MAX_RESULTS)
    if k == 0 or len(queries) == 0:
        return unpack(np.empty((len(queries), k), np.int64))
    with configured(threads, progress):
        name = choose_backend(len(queries), len(donors), donors.shape[1], k) if backend == "auto" else backend
        parts, search = spans(len(queries), RESULTS_AT_A_TIME // k), _function(name, "search")
        if len(parts) == 1:
            return unpack(search(queries, donors, k))
        indices, cosines = np.empty((len(queries), k), np.int64), np.empty((len(queries), k), np.float32)
        for part in parts:
            indices[part], cosines[part] = unpack(search(queries[part], donors, k))
        return indices, cosines


def check_backend(name: str) -> None:
    """Raise an error that says why this backend can't run here, if it can't."""
    check_choice("backend", name, ["auto", *BACKENDS])
    if name != "auto":
        _function(name, "check")()


def available_backends() -> list[str]:
    """Return the backends that can run here. To find out, it imports torch and faiss if they are installed.

    Returns
    -------
    list of str

    Examples
    --------
    >>> "batched" in available_backends()
    True
    """
    return [name for name in BACKENDS if _can_run(name)]


def choose_backend(queries: int, donors: int, dim: int, k: int) -> str:
    """Return the exact backend that should finish first, counting what it has yet to import and start."""
    work = queries * donors * (dim + (20 if k == 1 else 200)) / thread_count()
    start_tuned = 0.002 if "numba" in sys.modules else _START_NUMBA
    tuned_seconds, seconds = start_tuned + work / _TUNED_RATE, work / _BATCHED_RATE
    use_tuned = tuned_seconds < seconds and queries >= _FEWEST_TUNED_QUERIES

    torch = sys.modules.get("torch")
    start_cuda = _START_TORCH + _START_CUDA if torch is None else 0.02 if torch.cuda.is_initialized() else _START_CUDA
    if start_cuda < min(seconds, tuned_seconds) and _may_have_gpu() and _can_run("torch-cuda"):
        return "torch-cuda"
    return "tuned" if use_tuned and _can_run("tuned") else "batched"


def _may_have_gpu() -> bool:
    """Rule out a GPU without the seconds that importing torch takes."""
    drivers = ("/dev/nvidiactl", "/dev/dxg", "C:/Windows/System32/nvcuda.dll")
    return "torch" in sys.modules or any(Path(driver).exists() for driver in drivers)


def _function(name: str, function: str) -> Callable:
    module, options = BACKENDS[name]
    return partial(getattr(import_module(f"oovimpute.search.{module}"), function), **options)


def _can_run(name: str) -> bool:
    try:
        check_backend(name)
    except OovImputeError:
        return False
    return True
