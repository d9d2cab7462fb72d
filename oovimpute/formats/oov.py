"""The `.oov` container: a safetensors file of named arrays, with a version and a checksum for each array."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from xxhash import xxh3_64

from oovimpute.core.arrays import check_array
from oovimpute.core.errors import DamagedFileError, OovImputeError, word_list
from oovimpute.core.protocols import Rows
from oovimpute.core.runtime import spans
from oovimpute.formats.rounding import Rounded, Shared
from oovimpute.formats.tensors import ERRORS, map_tensors, release, write_tensors
from oovimpute.formats.word_index import WordIndex

VERSION = 2


def write_oov(file: IO[bytes], arrays: Mapping[str, np.ndarray]) -> None:
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    checksums = {name: _checksum(array) for name, array in arrays.items()}
    write_tensors(file, {"oovimpute": str(VERSION), "checksums": json.dumps(checksums)}, arrays)


class Stored(Mapping[str, np.ndarray]):
    """The arrays of a mapped file. Each is checked when it is first asked for, so opening reads little."""

    def __init__(self, path: Path, file: IO[bytes]) -> None:
        self.path = path
        with self.checking():
            metadata, self._arrays = map_tensors(file, replaceable=True)
            if "oovimpute" not in metadata and "checksums" not in metadata:
                raise _Refusal(f"{path}: it is a safetensors file that oovimpute didn't write; pass its model's folder")
            self.version = int(metadata["oovimpute"])
            if self.version > VERSION:
                raise _Refusal(
                    f"{path}: it has format version {self.version}, and this release reads up to {VERSION}; upgrade"
                )
            has_checksums = self.version != 1 or "checksums" in metadata
            self._unchecked = json.loads(metadata["checksums"]) if has_checksums else {}
            if has_checksums and (self.version != VERSION or self._unchecked.keys() != self._arrays.keys()):
                raise ValueError("its header doesn't agree with itself")

    def __getitem__(self, name: str) -> np.ndarray:
        if (expected := self._unchecked.get(name)) is not None:
            if _checksum(self._arrays[name]) != expected:
                raise DamagedFileError(f"{self.path}: the file is damaged ({name!r} doesn't match its checksum)")
            self._unchecked.pop(name, None)
        return self._arrays[name]

    def __contains__(self, name: object) -> bool:
        return name in self._arrays

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)

    def json(self, name: str) -> Any:
        return json.loads(self[name].tobytes())

    def index(self, prefix: str = "") -> Mapping[str, int]:
        """Return each word's row number."""
        with self.checking():
            if f"{prefix}words" not in self:
                return WordIndex.read(self, f"{prefix}words.")
            words = word_list(self.json(f"{prefix}words"))
            index = dict(zip(words, range(len(words)), strict=True))
            if len(index) != len(words):
                raise ValueError("a word is repeated")
            return index

    def table(self, prefix: str = "") -> tuple[Mapping[str, int], Rows]:
        """Return the index and the rows."""
        index = self.index(prefix)
        with self.checking():
            if f"{prefix}array" in self:
                array = self[f"{prefix}array"]
                return index, check_array(array, np.float32, len(index), max(array.shape[1], 1))
            rows = Shared.read(self) if f"{prefix}places" in self else Rounded.read(self, f"{prefix}rounded.")
            if rows.shape[0] != len(index):
                raise ValueError("its words and rows don't agree")
            return index, rows

    @contextmanager
    def checking(self) -> Iterator[None]:
        """Report whatever goes wrong in reading the arrays as damage."""
        try:
            yield
        except DamagedFileError, _Refusal:
            raise
        except ERRORS as error:
            raise DamagedFileError(f"{self.path}: the file is damaged or cut short ({error})") from error


class _Refusal(OovImputeError):
    """The file is sound, but not one that we read."""


def table_arrays(index: Mapping[str, int], rows: Rows | None, compact: bool, prefix: str = "") -> dict[str, np.ndarray]:
    """Return what `Stored.table` reads or, without `rows`, `Stored.index`."""
    if compact:
        arrays = WordIndex.of(index).arrays(f"{prefix}words.")
        return arrays if rows is None else arrays | Rounded.of(rows).arrays(f"{prefix}rounded.")
    return {f"{prefix}words": json_array(list(index))} | ({} if rows is None else {f"{prefix}array": rows[:]})


def json_array(value: object) -> np.ndarray:
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def _checksum(array: np.ndarray) -> str:
    digest, data = xxh3_64(f"{array.dtype.str}{array.shape}".encode()), array.reshape(-1).view(np.uint8)
    for span in spans(len(data), 2**24):
        digest.update(data[span].data)
        release(data[span])
    return digest.hexdigest()
