"""Finished work on disk, under a key made of everything that went into it.

Not joblib's cache, which unpickles what it finds and knows a file only by its name.
"""

import hashlib
from collections.abc import Callable
from dataclasses import asdict, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from oovimpute.core.outputs import replacing

Arrays = dict[str, np.ndarray]


def key_of(*inputs: Any) -> str:
    """Hash arrays, files (by content), dataclasses, containers and plain values."""
    digest = hashlib.sha256()
    for value in inputs:
        if isinstance(value, np.ndarray):
            value = (value.dtype.str, value.shape, hashlib.sha256(np.ascontiguousarray(value).data).hexdigest())
        elif isinstance(value, Path):
            status = value.stat()
            value = _file_digest(value.resolve(), status.st_size, status.st_ctime_ns)
        elif is_dataclass(value) and not isinstance(value, type):
            value = key_of(asdict(value))
        elif isinstance(value, dict | list | tuple):
            value = key_of(*(value.items() if isinstance(value, dict) else value))
        digest.update(f"{value!r},".encode())
    return digest.hexdigest()[:32]


@cache
def _file_digest(path: Path, *_version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def save_arrays(path: Path, arrays: dict[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, **arrays)


def load_arrays(path: Path) -> Arrays:
    with np.load(path, allow_pickle=False) as file:
        return dict(file)


def kept(folder: Path, key: str, make: Callable[[], Arrays]) -> Path:
    """Return the file that holds `make()`, which is called only if there is none yet."""
    path = folder / f"{key}.npz"
    if not path.exists():
        save_arrays(path, make())
    return path
