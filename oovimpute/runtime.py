"""Threads and progress bars: set once by a public function, and seen by every stage under it."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ContextDecorator, ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from functools import cached_property
from threading import Lock
from typing import TypeVar

from threadpoolctl import ThreadpoolController, threadpool_limits
from tqdm import tqdm

from oovimpute.errors import check_count

Item = TypeVar("Item")
Result = TypeVar("Result")

_threads: ContextVar[int | None] = ContextVar("threads", default=None)
_progress: ContextVar[bool] = ContextVar("progress", default=False)


@contextmanager
def configured(threads: int | None = None, progress: bool = False) -> Iterator[None]:
    """Apply the options that were given, and inherit the others."""
    with ExitStack() as stack:
        if threads is not None:
            check_count("threads", threads, most=1024)
            stack.callback(_threads.reset, _threads.set(threads))
            stack.enter_context(threadpool_limits(threads))
        if progress:
            stack.callback(_progress.reset, _progress.set(True))
        yield


def on_one_thread(function: Callable[..., Result], *arguments: object) -> Result:
    """Call a function that is one of many, each already on a thread of its own."""
    context = copy_context()
    context.run(_threads.set, 1)
    return context.run(function, *arguments)


class _SerialBlas(ContextDecorator):
    """Keep BLAS on the calling thread, for work that is split over our own threads.

    BLAS's threads would fight ours for the cores, and go on spinning after each call. The setting is global, so it
    is restored when its last user leaves.
    """

    def __init__(self) -> None:
        self._lock, self._users, self._limit = Lock(), 0, ExitStack()

    @cached_property
    def _libraries(self) -> ThreadpoolController:
        return ThreadpoolController()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit.enter_context(self._libraries.limit(limits=1, user_api="blas"))
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.close()


serial_blas = _SerialBlas()


def thread_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return _threads.get() or cores or 1


def progress_bar(label: str | None, total: int | None, unit: str) -> tqdm:
    # tqdm reads disable=None as "on a terminal only".
    disable = None if label and _progress.get() else True
    return tqdm(desc=label, total=total, unit=unit, unit_scale=True, leave=False, disable=disable)


def spans(count: int, size: int) -> list[slice]:
    size = max(size, 1)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def parallel_map(work: Callable[[Item], Result], items: Iterable[Item], most: int | None = None) -> Iterator[Result]:
    """Yield `work(item)` in order. Only a few items are in flight, which bounds memory and lets Ctrl-C through."""
    threads = min(thread_count(), most or thread_count())
    pool, wait = ThreadPoolExecutor(threads), True
    try:
        yield from in_order((pool.submit(work, item) for item in items), threads + 1)
    except KeyboardInterrupt:
        wait = False
        raise
    finally:
        pool.shutdown(wait, cancel_futures=True)


def in_order(futures: Iterable[Future[Result]], ahead: int) -> Iterator[Result]:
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
    parts = spans(count, size)
    done = parallel_map(work, parts) if len(parts) > 1 else map(work, parts)
    with progress_bar(label, count, " words") as bar:
        for _, part in zip(done, parts, strict=True):
            bar.update(part.stop - part.start)
