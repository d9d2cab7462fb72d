"""Decide whether an output is safe and writable, and write it whole or not at all."""

import os
import secrets
import shutil
import signal
import stat
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

from oovimpute.core.errors import OovImputeError, naming_file

_STOPS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_open_drafts: set[Path] = set()


def check_output(path: str | PathLike[str], inputs: Iterable[str | PathLike[str]] = (), folder: bool = False) -> Path:
    """Refuse an output that can't be written or that would destroy something. Return its real path."""
    if "\0" in str(path):
        raise OovImputeError(f"{str(path)!r}: can't write it: no path holds a NUL")
    target = Path(os.path.realpath(Path(path).expanduser()))
    with naming_file(path, "write"):
        try:
            status = Path(path).expanduser().stat()
        except FileNotFoundError:
            status = None
        if status is None:
            fault = None if target.parent.is_dir() else "can't write it: its folder doesn't exist"
        elif folder:
            fault = "it isn't empty; choose another folder" if any(target.iterdir()) else None
        elif any(os.path.samestat(status, other) for source in inputs for other in _files_behind(source)):
            fault = "it is one of the inputs; choose another name"
        elif not stat.S_ISREG(status.st_mode):
            fault = f"can't write it: it is {'a directory' if target.is_dir() else 'a pipe or a device'}, not a file"
        else:
            fault = None if status.st_mode & 0o222 and os.access(target, os.W_OK) else "can't write it: it is read-only"
        if fault:
            raise OovImputeError(f"{path}: {fault}")
        with _draft_in(target if folder and status else target.parent) as draft:
            draft.touch()
    return target


def _files_behind(source: str | PathLike[str]) -> Iterator[os.stat_result]:
    """Yield each file that reading `source` may open: standard input's, an archive, or a folder's."""
    path = Path(source).expanduser()
    with suppress(OSError, ValueError):  # What can't be read is reported by its reader.
        if str(source) == "-":
            yield os.fstat(0)
        for file in path.rglob("*") if path.is_dir() else [path, *path.parents]:
            with suppress(OSError):
                yield file.stat()


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[Path]:
    """Yield a draft file that takes the place of `path` in one step, once it is complete and on disk."""
    target = check_output(path)
    with naming_file(path, "write"), _draft_in(target.parent) as draft:
        draft.touch(exist_ok=False)
        mode = (target if target.exists() else draft).stat().st_mode
        draft.chmod(0o600)
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.chmod(mode)
        draft.replace(target)


@contextmanager
def filling(path: str | PathLike[str]) -> Iterator[Path]:
    """Yield a draft folder, whose files appear in the new or empty folder `path` once all are complete."""
    target = check_output(path, folder=True)
    exists = target.exists()
    with naming_file(path, "write"), _draft_in(target if exists else target.parent) as draft:
        draft.mkdir()
        yield draft
        # A folder can't be replaced on Windows, nor anywhere if it is a mount point.
        for file in list(draft.iterdir()) if exists else [draft]:
            file.rename(target / file.relative_to(draft))


@contextmanager
def _draft_in(folder: Path) -> Iterator[Path]:
    """Yield a hidden name, and remove what has it afterwards, or when the process is told to stop."""
    draft = folder / f".{secrets.token_hex(8)}.part"
    is_main = threading.current_thread() is threading.main_thread()
    taken = [stop for stop in _STOPS if is_main and signal.getsignal(stop) == signal.SIG_DFL]
    try:
        _open_drafts.add(draft)
        for stop in taken:
            signal.signal(stop, _stop)
        yield draft
    finally:
        _remove(draft)
        _open_drafts.discard(draft)
        for stop in taken:
            signal.signal(stop, signal.SIG_DFL)


def _stop(number: int, _: object) -> None:
    discard_drafts()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # A container's first process ignores signals that it doesn't handle.


def discard_drafts() -> None:
    """For a process that is about to exit without unwinding."""
    for draft in list(_open_drafts):
        _remove(draft)


def _remove(draft: Path) -> None:
    shutil.rmtree(draft, ignore_errors=True)
    with suppress(OSError):
        draft.unlink()


if hasattr(os, "register_at_fork"):  # A worker that is told to stop must leave its parent's drafts alone.
    os.register_at_fork(after_in_child=_open_drafts.clear)
