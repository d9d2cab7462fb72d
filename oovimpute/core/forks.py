"""Keep a forked child from inheriting a lock that another thread holds: nothing would ever release it."""

import concurrent.futures.thread  # noqa: F401  Its fork handler must be registered first, to run after ours.
import os
from contextlib import AbstractContextManager, ExitStack
from functools import cached_property
from threading import RLock
from typing import Any

_building = RLock()
_locks: list[AbstractContextManager[Any]] = [_building]
_held = ExitStack()


def hold_during_forks(lock: AbstractContextManager[Any]) -> None:
    """Make a fork wait for `lock`. Its holders must never wait for a `lazy` attribute."""
    _locks.append(lock)


class lazy[Value](cached_property[Value]):
    """A `cached_property` that is built by one thread, and never half built at a fork."""

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        with _building:
            return super().__get__(instance, owner)


def _acquire() -> None:
    for lock in _locks:
        _held.enter_context(lock)


def _release() -> None:
    _held.pop_all().close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_acquire, after_in_parent=_release, after_in_child=_release)
