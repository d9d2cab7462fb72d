"""The `.oov` format: a safetensors file of named arrays, with a version. docs/formats.md lists the arrays."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING

import numpy as np

from oovimpute.arrays import check_array, first_bad_row
from oovimpute.errors import DamagedFileError, OovImputeError, word_list
from oovimpute.formats.tensors import ERRORS, map_tensors, write_tensors
from oovimpute.guesses import LISTED_DONORS, Evidence, Guesses
from oovimpute.result import Imputed
from oovimpute.vectors import Vectors

if TYPE_CHECKING:
    from oovimpute.blend.model import Blend

VERSION = 1
_RECORDS = Guesses._fields[1:]  # All but the vectors, which are the result's own rows.


def write_native(vectors: Vectors, path: Path) -> None:
    arrays = _table_arrays(vectors, "")
    if isinstance(vectors, Imputed):
        arrays |= {
            "method": _json_array(vectors.method),
            "counts": vectors.counts,
            "missing": vectors.rows(vectors.missing),
        }
        arrays |= {f"guesses.{name}": getattr(vectors._guesses, name) for name in _RECORDS}
        if vectors._blend is None:
            arrays["table.words"] = _json_array(vectors._donor_words)
        else:
            from oovimpute.blend.storage import blend_arrays

            arrays |= _table_arrays(vectors._blend.table, "table.")
            arrays |= {f"blend.{name}": array for name, array in blend_arrays(vectors._blend).items()}
    with path.open("wb") as file:
        write_tensors(file, {"oovimpute": str(VERSION)}, arrays)


def read_native(path: Path, file: IO[bytes]) -> Vectors:
    """Map the file. Rows are read from the disk when they are first used, and so is a stored blend."""
    with _checking(path):
        metadata, arrays = map_tensors(file, replaceable=True)
        version = metadata.get("oovimpute")
    if version is None:
        raise OovImputeError(f"{path}: it is a safetensors file that oovimpute didn't write; pass its model's folder")
    if version != str(VERSION):
        raise OovImputeError(f"{path}: it has format version {version}, and this release reads {VERSION}; upgrade")
    with _checking(path):
        table = _table(_words(arrays["words"]), arrays["array"])
        return _result(path, table, arrays) if arrays.keys() - {"words", "array"} else table


@contextmanager
def _checking(path: Path) -> Iterator[None]:
    try:
        yield
    except ERRORS as error:
        raise DamagedFileError(f"{path}: the file is damaged or cut short ({error})") from error


def _words(array: np.ndarray) -> list[str]:
    return word_list(json.loads(array.tobytes()))


def _table(words: list[str], array: np.ndarray) -> Vectors:
    index = dict(zip(words, range(len(words)), strict=True))
    if len(index) != len(words):
        raise ValueError("a word is repeated")
    return Vectors._checked(index, check_array(array, np.float32, len(index), array.shape[1]))


def _result(path: Path, table: Vectors, arrays: dict[str, np.ndarray]) -> Imputed:
    donor_words, count = _words(arrays["table.words"]), len(arrays["missing"])
    records = [arrays[f"guesses.{name}"] for name in _RECORDS]
    for stored, model in zip(records, Guesses.of(table.array[:0])[1:], strict=True):
        check_array(stored, model.dtype, count, *[LISTED_DONORS][: model.ndim - 1])
    guesses = Guesses(table.array[:0], *records)
    if guesses.donors.max(initial=-1) >= len(donor_words) or guesses.evidence.max(initial=0) >= len(Evidence):
        raise ValueError("an explanation is out of range")
    missing, method = [table.words[row] for row in arrays["missing"].tolist()], json.loads(arrays["method"].tobytes())
    blend = partial(_blend, path, donor_words, arrays, table.dim) if "table.array" in arrays else None
    return Imputed(
        table, check_array(arrays["counts"], np.int64, len(table)), method, missing, guesses, donor_words, blend
    )


def _blend(path: Path, words: list[str], arrays: dict[str, np.ndarray], dim: int) -> "Blend":
    from oovimpute.blend.storage import restore_blend

    with _checking(path):
        own = {name.removeprefix("blend."): array for name, array in arrays.items() if name.startswith("blend.")}
        table = _table(words, check_array(arrays["table.array"], np.float32, len(words), dim))
        if any(first_bad_row(array.reshape(1, -1)) is not None for array in [table.array, *own.values()]):
            raise ValueError("a value isn't finite")
        return restore_blend(table, own)


def _table_arrays(vectors: Vectors, prefix: str) -> dict[str, np.ndarray]:
    return {f"{prefix}words": _json_array(vectors.words), f"{prefix}array": vectors.array}


def _json_array(value: object) -> np.ndarray:
    return np.frombuffer(json.dumps(value).encode(), np.uint8)
