"""FAISS's flat index, on the CPU or a GPU, made exact."""

from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

import numpy as np

from oovimpute.core.arrays import unit_rows
from oovimpute.core.errors import OovImputeError, require
from oovimpute.core.runtime import thread_count
from oovimpute.search.ranks import certify

MAX_GPU_K = 2045  # FAISS selects at most 2,048 on a GPU, and three are spares.


def check(gpu: bool) -> None:
    if not gpu:
        require("faiss", 'backend "faiss"', "faiss-cpu")
        return
    faiss = require("faiss", 'backend "faiss-gpu"', "faiss-gpu")
    if not hasattr(faiss, "StandardGpuResources"):
        raise OovImputeError('backend "faiss-gpu" needs a GPU build of faiss: pip install faiss-gpu, not faiss-cpu')
    if faiss.get_num_gpus() == 0:
        raise OovImputeError('backend "faiss-gpu" found no GPU')


@contextmanager
def threaded_faiss() -> Iterator[ModuleType]:
    import faiss

    before = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(int(thread_count()))
    try:
        yield faiss
    finally:
        faiss.omp_set_num_threads(before)


def search(queries: np.ndarray, donors: np.ndarray, k: int, gpu: bool) -> np.ndarray:
    if gpu and k > MAX_GPU_K:
        raise OovImputeError(f'k is {k:,}, above the limit of {MAX_GPU_K:,} for backend "faiss-gpu"; use "torch-cuda"')
    return search_units(unit_rows(queries, "queries"), unit_rows(donors, "donors"), k, gpu)


def search_units(queries: np.ndarray, donors: np.ndarray, k: int, gpu: bool) -> np.ndarray:
    with threaded_faiss() as faiss:
        if gpu:
            resources = faiss.StandardGpuResources()
            index = faiss.GpuIndexFlatIP(resources, donors.shape[1])
        else:
            index = faiss.IndexFlatIP(donors.shape[1])
        index.add(donors)

        def shortlist(block: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
            scores, indices = index.search(block, width + 1)
            return indices[:, :width], scores[:, width].clip(min=-2)

        return certify(queries, donors, k, shortlist)
