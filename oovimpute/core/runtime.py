"""Threads and progress bars: set once by a public function, and seen by every stage under it."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from functools import partial
from threading import RLock, Thread
from typing import Any

from threadpoolctl import ThreadpoolController

from oovimpute.core.blas import blas_threads
from oovimpute.core.errors import check_count

MOST_THREADS = 1024

_threads: ContextVar[int | None] = ContextVar("threads", default=None)
_progress: ContextVar[bool] = ContextVar("progress", default=False)


@contextmanager
def configured(threads: int | None = None, progress: bool = False, uses_blas: bool = True) -> Iterator[None]:
    """Apply the options that were given, and inherit the others."""
    with ExitStack() as stack:
        if threads is None and uses_blas and thread_count() < (os.cpu_count() or 1):
            stack.enter_context(blas_threads(thread_count()))  # BLAS counts the host's cores, whatever the quota.
        if threads is not None:
            check_count("threads", threads, most=MOST_THREADS)
            stack.callback(_threads.reset, _threads.set(threads))
            stack.enter_context(blas_threads(threads, rescan=True))
            stack.enter_context(ThreadpoolController().select(user_api="openmp").limit(limits=threads))
        if progress:
            stack.callback(_progress.reset, _progress.set(True))
        yield


def on_one_thread[Result](function: Callable[..., Result], *arguments: object) -> Result:
    """Call a function that is one of many, each already on a thread of its own."""
    return copy_context().run(_with_threads, 1, function, *arguments)


def _with_threads[Result](threads: int, function: Callable[..., Result], *arguments: object) -> Result:
    _threads.set(threads)
    return function(*arguments)


def thread_count() -> int:
    """Return the threads that were asked for: by `threads=`, by OMP_NUM_THREADS, or else by the CPU quota."""
    variable = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if chosen := _threads.get() or (variable.isdecimal() and min(int(variable), MOST_THREADS)):
        return chosen
    from joblib import cpu_count  # By need: opening a stored result starts no threads.

    return cpu_count()


@contextmanager
def progress_bar(label: str | None, total: int | None, unit: str) -> Iterator[Callable[[int], object]]:
    """Yield a function that advances a bar, if one was asked for and stderr is a terminal."""
    if not (label and shows_progress()):
        yield lambda _: None
        return
    from tqdm import tqdm

    class Bar(tqdm):
        monitor_interval = 0

    Bar.set_lock(RLock())  # tqdm's own is shared with forked workers, and stays held if one of them is killed.
    with Bar(desc=label, total=total, unit=unit, unit_scale=True, leave=False) as bar:
        yield bar.update


def shows_progress() -> bool:
    return bool(_progress.get() and sys.stderr and sys.stderr.isatty())


def spans(count: int, size: int) -> list[slice]:
    size = max(size, 1)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def parallel_map[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], most: int | None = None
) -> Iterator[Result]:
    """Yield `work(item)` in order. Only a few items are in flight, which bounds memory and lets Ctrl-C through."""
    threads = min(thread_count(), most or thread_count())
    pool, wait = ThreadPoolExecutor(threads), True
    try:
        yield from in_order((pool.submit(copy_context().run, work, item) for item in items), threads + 1)
    except KeyboardInterrupt:
        wait = False
        raise
    finally:
        pool.shutdown(wait, cancel_futures=True)


def together(*tasks: Callable[[], Any]) -> list[Any]:
    """Run tasks side by side, and return their results. They share the threads out among them."""
    share = max(thread_count() // len(tasks), 1)
    return list(parallel_map(partial(_with_threads, share), tasks))


def in_background[Result](task: Callable[[], Result]) -> Future[Result]:
    """Start a task that nothing waits for at exit, as a pool's would be after an error or Ctrl-C."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(task())
        except BaseException as error:
            future.set_exception(error)

    Thread(target=copy_context().run, args=(run,), daemon=True).start()
    return future


def in_order[Result](futures: Iterable[Future[Result]], ahead: int) -> Iterator[Result]:
    """Yield the results of futures that are made as they are drawn, keeping `ahead` of them at work."""
    pending: deque[Future[Result]] = deque()
    for future in futures:
        pending.append(future)
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def for_spans(work: Callable[[slice], object], count: int, size: int, label: str | None = None) -> None:
    """Call `work` on slices that cover `range(count)`, on all threads."""
    if 0 < count <= size and label is None:  # Serving makes many such calls.
        work(slice(0, count))
        return
    parts = spans(count, size)
    done = parallel_map(work, parts) if len(parts) > 1 else map(work, parts)
    with progress_bar(label, count, " words") as advance:
        for _, part in zip(done, parts, strict=True):
            advance(part.stop - part.start)
