"""Limit BLAS's threads. The setting is global, so calls that overlap share it, and the last to leave restores it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock, get_ident

from threadpoolctl import LibController, ThreadpoolController

from oovimpute.core.forks import hold_during_forks


class _Limits:
    def __init__(self) -> None:
        self.lock, self.requests = Lock(), list[tuple[int, int]]()
        self.libraries: list[LibController] = []  # Finding them takes milliseconds.
        self._originals: dict[str, int] = {}

    def apply(self) -> None:
        self.libraries = self.libraries or ThreadpoolController().select(user_api="blas").lib_controllers
        limit = min((threads for _, threads in self.requests), default=None)
        is_inside = any(thread == get_ident() for thread, _ in self.requests)
        for library in self.libraries:
            original = self._originals.setdefault(library.filepath, now := library.get_num_threads())
            is_per_thread = library.internal_api == "mkl" or getattr(library, "threading_layer", "") == "openmp"
            wanted = original if limit is None or (is_per_thread and not is_inside) else limit
            if wanted != now:
                library.set_num_threads(wanted)
                # In newer threadpoolctl, other threads' settings are ignored until this one lets go.
                getattr(library, "clear_controlling_thread", lambda: None)()
        if limit is None:
            self._originals.clear()

    def drop_other_threads(self) -> None:
        if self.requests:
            self.requests = [request for request in self.requests if request[0] == get_ident()]
            self.apply()


_limits = _Limits()
hold_during_forks(_limits.lock)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_limits.drop_other_threads)


@contextmanager
def blas_threads(threads: int, rescan: bool = False) -> Iterator[None]:
    """Give BLAS at most this many threads. `rescan` also finds libraries that were loaded since the last call."""
    request = (get_ident(), threads)
    try:
        with _limits.lock:
            _limits.requests.append(request)
            _limits.libraries = [] if rescan else _limits.libraries
            _limits.apply()
        yield
    finally:
        with _limits.lock:
            _limits.requests.remove(request)
            _limits.apply()


# A decorator, for work that is split over our own threads. BLAS's would fight them for the cores.
serial_blas = blas_threads(1)
