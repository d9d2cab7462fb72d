"""Write a file whole, or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

from oovimpute.errors import naming_file

_open_drafts: set[Path] = set()


def discard_drafts() -> None:
    """For a process that is about to exit without unwinding."""
    for draft in list(_open_drafts):
        with suppress(OSError):
            draft.unlink()


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[Path]:
    """Yield a draft file that takes the place of `path` in one step, once it is complete and on disk."""
    with naming_file(path, "write"):
        target = Path(path).expanduser().resolve()
        draft = target.with_name(f".{secrets.token_hex(8)}.part")
        try:
            _open_drafts.add(draft)
            draft.touch(exist_ok=False)
            mode = (target if target.exists() else draft).stat().st_mode
            draft.chmod(0o600)
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            draft.chmod(mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
            _open_drafts.discard(draft)
