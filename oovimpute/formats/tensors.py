"""Map and write safetensors files. The format's own library copies what it reads, and writes through a second draft."""

import json
import mmap
import sys
from math import prod
from typing import IO

import numpy as np

from oovimpute.core.runtime import spans

MAX_HEADER_BYTES = 100_000_000  # The format's own limit.
ERRORS = (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError)  # Of a damaged header.
BFLOAT16 = np.dtype([("upper_half", "<u2")])
_KINDS = {"F": "f", "I": "i", "U": "u"}


def map_tensors(file: IO[bytes], replaceable: bool = False) -> tuple[dict[str, str], dict[str, np.ndarray]]:
    """Return the metadata and read-only arrays, which stay valid when the file is closed or replaced."""
    file.seek(0)
    # Windows can't replace a file that is mapped, as load(path).save(path) must.
    data = (
        file.read() if sys.platform == "win32" and replaceable else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    )
    start = 8 + int.from_bytes(data[:8], "little")
    if start > min(len(data), MAX_HEADER_BYTES):
        raise ValueError("its header is too long")
    entries, arrays = json.loads(data[8:start]), {}
    metadata = entries.pop("__metadata__", None) or {}
    for name, entry in entries.items():
        (first, last), kind = entry["data_offsets"], entry["dtype"]
        if not 0 <= first <= last <= len(data) - start:
            raise ValueError(f"{name!r} ends past the file's end")
        if kind == "BF16" or (kind[0] in _KINDS and kind[1:] in ("8", "16", "32", "64")):
            dtype = BFLOAT16 if kind == "BF16" else np.dtype(f"<{_KINDS[kind[0]]}{int(kind[1:]) // 8}")
            if prod(map(int, entry["shape"])) * dtype.itemsize != last - first:
                raise ValueError(f"{name!r} hasn't the size of its shape")
            arrays[name] = np.ndarray(entry["shape"], dtype, data, start + first)
    return metadata, arrays


def write_tensors(file: IO[bytes], metadata: dict[str, str], arrays: dict[str, np.ndarray]) -> None:
    # The widest types come first, which aligns every array.
    arrays = dict(sorted(arrays.items(), key=lambda item: -item[1].itemsize))
    entries, end = dict[str, object](__metadata__=metadata), 0
    for name, array in arrays.items():
        kind, extent = f"{array.dtype.kind.upper()}{8 * array.itemsize}", [end, end := end + array.nbytes]
        entries[name] = {"dtype": kind, "shape": array.shape, "data_offsets": extent}
    header = json.dumps(entries).encode()
    header += b" " * (-(8 + len(header)) % 64)
    file.write(len(header).to_bytes(8, "little") + header)
    for array in arrays.values():
        data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        for span in spans(len(data), 2**24):  # In pieces, so that signals get through.
            file.write(data[span].data)


def release(part: np.ndarray, margin: int = 0) -> None:
    """Let the system take back the memory behind a part of a mapped file. It is read again if it is needed."""
    owner: object = part
    while isinstance(owner, np.ndarray | memoryview):
        owner = owner.base if isinstance(owner, np.ndarray) else owner.obj
    if isinstance(owner, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED") and memoryview(owner).readonly and part.size:
        at = part.ctypes.data - np.frombuffer(owner, np.uint8).ctypes.data
        start = max(0, at - margin) // mmap.PAGESIZE * mmap.PAGESIZE
        owner.madvise(mmap.MADV_DONTNEED, start, at - start + part.nbytes + margin)


def as_float32(array: np.ndarray) -> np.ndarray:
    if array.dtype == BFLOAT16:
        return (array.view("<u2").astype(np.uint32) << 16).view(np.float32)
    return array.astype(np.float32, copy=False)
