"""The `.oov` format: a safetensors file of named arrays, with a version. docs/formats.md lists the arrays."""

import json
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from oovimpute.errors import OovImputeError
from oovimpute.guesses import Guesses
from oovimpute.result import Imputed
from oovimpute.vectors import Vectors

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
    try:
        save_file({name: np.ascontiguousarray(a) for name, a in arrays.items()}, path, {"oovimpute": str(VERSION)})
    except SafetensorError as error:  # How it reports a full disk.
        raise OSError(str(error)) from error


def read_native(path: Path) -> Vectors:
    try:
        with safe_open(path, "numpy") as file:
            version = file.metadata().get("oovimpute")
            if version != str(VERSION):
                raise OovImputeError(
                    f"it has format version {version}, and this release reads {VERSION}; upgrade oovimpute"
                    if version
                    else "it is a safetensors file that oovimpute didn't write"
                )
            return _restore({name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118
    except OovImputeError as error:
        raise OovImputeError(f"{path}: {error}") from error
    except (SafetensorError, LookupError, TypeError, ValueError) as error:
        raise OovImputeError(f"{path}: the file is damaged or cut short ({error})") from error


def _restore(arrays: dict[str, np.ndarray]) -> Vectors:
    words = json.loads(arrays["words"].tobytes())
    if "method" not in arrays:
        return Vectors(words, arrays["array"])
    donor_words, blend = json.loads(arrays["table.words"].tobytes()), None
    if "table.array" in arrays:
        from oovimpute.blend.storage import restore_blend

        own = {name.removeprefix("blend."): array for name, array in arrays.items() if name.startswith("blend.")}
        blend = restore_blend(Vectors(donor_words, arrays["table.array"]), own)
    guesses = Guesses(arrays["array"][arrays["missing"]], *(arrays[f"guesses.{name}"] for name in _RECORDS))
    missing, method = [words[row] for row in arrays["missing"].tolist()], json.loads(arrays["method"].tobytes())
    return Imputed(words, arrays["array"], arrays["counts"], method, missing, guesses, donor_words, blend)


def _table_arrays(vectors: Vectors, prefix: str) -> dict[str, np.ndarray]:
    return {f"{prefix}words": _json_array(vectors.words), f"{prefix}array": vectors.array}


def _json_array(value: object) -> np.ndarray:
    return np.frombuffer(json.dumps(value).encode(), np.uint8)
