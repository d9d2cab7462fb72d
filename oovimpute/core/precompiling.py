"""Share a first run's compiling with other processes, which fill numba's cache. Within one, numba is serial."""

import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from time import monotonic

from oovimpute.core.runtime import thread_count

LONGEST_WAIT = 300  # Seconds. After that, or if a process fails, the kernel is compiled here.
_active: list[_Helpers] = []


class _Helpers:
    def __init__(self, scripts: Mapping[str, Sequence[str]]) -> None:
        self.waiting, self.deadline = dict(scripts), monotonic() + LONGEST_WAIT
        self.started: list[tuple[subprocess.Popen[bytes], Sequence[str]]] = []

    def start(self) -> None:
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OMP_NUM_THREADS": "1"}
        while self.waiting:
            script, modules = self.waiting.popitem()
            with suppress(OSError):
                null, command = subprocess.DEVNULL, [sys.executable, "-P", "-c", script]
                process = subprocess.Popen(command, stdin=null, stdout=null, stderr=null, env=environment)
                self.started.append((process, modules))
            self.deadline = monotonic() + LONGEST_WAIT

    def will_compile(self, module: str) -> bool:
        is_running = any(module.endswith(tuple(own)) and process.poll() is None for process, own in self.started)
        return is_running and monotonic() < self.deadline


@contextmanager
def precompiling(scripts: Mapping[str, Sequence[str]]) -> Iterator[None]:
    """If a kernel turns out not to be cached, run the `scripts`. Each compiles the kernels of the modules it lists."""
    # Where Python is embedded or frozen, its "executable" would start the user's program again.
    is_python = Path(sys.executable or "").name.lower().startswith("python") and not getattr(sys, "frozen", False)
    if _active or not is_python or thread_count() == 1:
        yield
        return
    _active.append(helpers := _Helpers(scripts))
    try:
        yield
    finally:
        _active.remove(helpers)
        for process, _ in helpers.started:
            process.kill()
            process.wait()


def start_helpers() -> None:
    for helpers in list(_active):
        helpers.start()


def is_compiled_elsewhere(module: str) -> bool:
    return any(helpers.will_compile(module) for helpers in list(_active))
