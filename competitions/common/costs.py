"""What fits cost, and from a trial's few steps, what the whole run will."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import perf_counter

import numpy as np
import torch

from competitions.common.cache import Arrays
from competitions.common.options import elapsed, markdown_table

_skipped: list[float] = []  # The seconds that the fit in this process has left out. A worker runs one at a time.


@contextmanager
def standing_for(times: float) -> Iterator[None]:
    """Time a sample of some work, of which the whole is `times` as much."""
    start = perf_counter()
    yield
    _skipped.append((times - 1) * (perf_counter() - start))


def with_cost(fit: Callable[[], Arrays]) -> Arrays:
    """Add `cost` to a fit's arrays: its seconds with those that it skipped, and its peak bytes on the host and GPU."""
    _skipped.clear()
    start, arrays = perf_counter(), fit()
    on_gpu = torch.cuda.max_memory_reserved() if torch.cuda.is_initialized() else 0
    return arrays | {"cost": np.array([perf_counter() - start + sum(_skipped), peak_bytes(), on_gpu])}


def peak_bytes() -> float:
    if sys.platform == "win32":
        return float("nan")
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


@dataclass
class Forecast:
    workers: int
    stages: dict[str, np.ndarray] = field(default_factory=dict)  # Each fit's `cost`.
    waited: float = 0.0  # For the workers. The rest of the trial's time is the whole run's too.

    def __str__(self) -> str:
        seconds = {label: costs[:, 0].sum() / min(self.workers, len(costs)) for label, costs in self.stages.items()}
        rows = [[label, str(len(self.stages[label])), _duration(own)] for label, own in seconds.items()]
        rows.append(["Embeddings and reports", "", _duration(rest := elapsed() - self.waited)])
        _, host, gpu = np.concatenate(list(self.stages.values())).max(axis=0) / 1e9
        memory = f"{peak_bytes() / 1e9 + self.workers * host:.1f} GB of memory"
        return (
            markdown_table(["stage", "fits", "expected time"], rows)
            + f"\nThe whole run should take {_duration(sum(seconds.values()) + rest)} with --workers {self.workers}, "
            + f"and up to {memory}{f', and {gpu:.1f} GB on the GPU for each worker' if gpu else ''}."
        )


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
