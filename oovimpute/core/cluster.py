"""Share work out on a Dask cluster."""

import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from oovimpute.core.errors import OovImputeError, require
from oovimpute.core.runtime import in_order, on_one_thread

distributed = require("distributed", "running on a cluster", '"dask[distributed]"')
Call = tuple[Any, ...]


def connect(address: str) -> Any:
    """Return a client of the Dask scheduler at `address`."""
    try:
        return distributed.Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise OovImputeError(f"{address}: can't reach a Dask scheduler there: {error}") from error


def tasks_ahead(client: Any) -> int:
    return 2 * sum(client.nthreads().values()) + 2


class _Shared(distributed.WorkerPlugin):  # type: ignore[name-defined]
    """Dask sends a plugin once to each worker, and to any that joins or restarts. Scattered data can be lost."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function


def _call_shared(name: str, *arguments: Any) -> Any:
    return on_one_thread(distributed.get_worker().plugins[name].function, *arguments)


@contextmanager
def sharing[Result](
    client: Any, function: Callable[..., Result]
) -> Iterator[Callable[[Iterable[Call]], Iterator[Result]]]:
    """Send a function that holds much data to the workers, and yield a `starmap` over it."""
    name = f"oovimpute-{secrets.token_hex(8)}"
    client.register_plugin(_Shared(function), name=name)

    def starmap(calls: Iterable[Call]) -> Iterator[Result]:
        # Bound, so that Dask doesn't search each list of words for its own tasks.
        futures = (client.submit(partial(_call_shared, name, *call), pure=False) for call in calls)
        return in_order(futures, tasks_ahead(client))

    try:
        yield starmap
    finally:
        client.unregister_worker_plugin(name)
