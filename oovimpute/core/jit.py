"""Compile kernels with numba. They take arrays, release the GIL and start no threads: their callers do."""

import gc
import hashlib
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from time import sleep
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

from oovimpute.core.errors import OovImputeError
from oovimpute.core.forks import hold_during_forks
from oovimpute.core.precompiling import is_compiled_elsewhere, start_helpers
from oovimpute.core.runtime import shows_progress

if numba.config.DISABLE_JIT:
    raise OovImputeError("NUMBA_DISABLE_JIT is set, but oovimpute's kernels only run compiled; unset it")
hold_during_forks(global_compiler_lock)


@cache
def _digest(module: str) -> str:
    """Hash a module and those of ours that it imports. numba renews a cached kernel only when its own file changes."""
    source = Path(sys.modules[module].__file__ or "").read_text(encoding="utf-8")
    imported = re.findall(r"^from (oovimpute\S+) import", source, re.MULTILINE)
    return hashlib.sha256("".join([source, *map(_digest, imported)]).encode()).hexdigest()[:8]


@cache
def _announce_compiling() -> None:
    from tqdm import tqdm

    tqdm.write("Compiling for this CPU. Only the first run takes this long.", sys.stderr, nolock=True)


class _Cache(FunctionCache):
    """numba's cache, which must never fail a job: the worst that can happen is to compile again."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        if (found := self._load(signature, context)) is None:
            start_helpers()
            if shows_progress():
                _announce_compiling()
        while found is None and is_compiled_elsewhere(self._py_func.__module__):
            sleep(0.05)
            found = self._load(signature, context)
        return found or self._load(signature, context)

    def _load(self, signature: Any, context: Any) -> Any:
        try:
            # numba's own would import all that compiling needs, in a third of a second. Loading needs only the runtime.
            rtsys.initialize(context)
            return self._load_overload(signature, context)
        except Exception:  # A damaged pickle can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments)


@contextmanager
def _without_collection() -> Iterator[None]:
    """The compiler makes millions of objects, and a sixth of its time would go to collecting them as it works."""
    with global_compiler_lock:
        was_enabled = gc.isenabled()
        gc.disable()
        try:
            yield
        finally:
            if was_enabled:
                gc.enable()


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, and cache beside the package or, if that is read-only, in the user's cache folder."""
    function.__qualname__ += f"_{_digest(function.__module__)}"
    compiled = numba.njit(function, nogil=True, no_cfunc_wrapper=True, error_model="numpy")
    compiled.compile = _without_collection()(compiled.compile)
    with suppress(RuntimeError):  # Nowhere is writable, as in some containers: compile in each process.
        compiled._cache = _Cache(function)
    return compiled


def helper(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a piece of a kernel. It can't allocate, and so pays nothing for counting references."""
    return numba.njit(
        function, error_model="numpy", forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False
    )


def subroutine(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a helper that is long or seldom run. Copying it into each caller would only slow the compiler."""
    return numba.njit(function, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False)


def view(function: Callable[..., Any]) -> Callable[..., Any]:
    """Paste a function into its callers. A helper can't return a slice of an array, but this can."""
    return numba.njit(function, inline="always")
