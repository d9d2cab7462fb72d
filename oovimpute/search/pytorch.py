"""Exact search with PyTorch, on the CPU or a GPU, in chunks that fit its memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from types import ModuleType

import numpy as np

from oovimpute.core.devices import gpu_problem
from oovimpute.core.errors import OovImputeError, require
from oovimpute.core.runtime import progress_bar, spans, thread_count
from oovimpute.search.ranks import best

_one_at_a_time = Lock()  # torch's threads are a global setting, which overlapping calls would restore out of order.


def check(device: str) -> None:
    require("torch", f'backend "torch-{device}"')
    if device == "cuda" and (problem := gpu_problem()):
        raise OovImputeError(f'backend "torch-cuda" {problem}')


def search(queries: np.ndarray, donors: np.ndarray, k: int, device: str) -> np.ndarray:
    import torch

    from oovimpute.search.torch_tiles import Donors, memory_budget, upload_units

    budget = memory_budget(device)
    # A row takes 6 bytes a value, in float32 and float16. Queries and donors get a quarter of the budget each.
    step = budget // (24 * queries.shape[1])
    ranks = np.empty((len(queries), 0), np.int64)
    with (
        _one_at_a_time,
        torch.no_grad(),
        _settings(torch, device),
        progress_bar("Searching", len(queries) * len(donors), "") as advance,
    ):
        for columns in spans(len(donors), step):
            chunk = Donors(upload_units(donors, columns, "donors", device), budget)
            found = np.empty((len(queries), min(k, len(chunk.units))), np.int64)
            for rows in spans(len(queries), min(step, chunk.most_queries(k))):
                block = upload_units(queries, rows, "queries", device)
                found[rows] = (chunk.search(block, found.shape[1]) - columns.start).cpu().numpy()
                advance(len(block) * len(chunk.units))
            ranks = best(np.hstack([ranks, found]), k) if columns.start else found
    return ranks


@contextmanager
def _settings(torch: ModuleType, device: str) -> Iterator[None]:
    threads = torch.get_num_threads()
    torch.set_num_threads(int(thread_count()))
    try:
        with torch.autocast(device, enabled=False):
            yield
    finally:
        torch.set_num_threads(threads)
