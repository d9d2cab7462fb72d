"""A hash table from words to row numbers that is used as it lies in a file, so opening builds nothing."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from oovimpute.core.arrays import check_array, offsets

_PARTS = ("text", "bounds", "slots")


class WordIndex(Mapping[str, int]):
    """Word `i` is text[bounds[i] : bounds[i + 1]], in UTF-8. A slot holds a row or -1, by linear probing."""

    def __init__(self, text: np.ndarray, bounds: np.ndarray, slots: np.ndarray) -> None:
        self._arrays = (text, bounds, slots)
        self._text, self._bounds, self._slots = (memoryview(array.view(np.uint8)) for array in self._arrays)
        self._bounds, self._slots = self._bounds.cast("I"), self._slots.cast("i")

    def __reduce__(self) -> tuple[object, ...]:
        return WordIndex, self._arrays

    @classmethod
    def of(cls, index: Mapping[str, int]) -> WordIndex:
        if isinstance(index, WordIndex):
            return index
        encoded = [word.encode("utf-8", "surrogatepass") for word in index]
        slots, waiting = np.full(len(encoded) * 3 // 2 + 1, -1, np.int32), np.arange(len(encoded))
        wanted = (np.fromiter(map(xxh3_64_intdigest, encoded), np.uint64) % len(slots)).astype(np.int64)
        while len(waiting):  # In each round a free slot goes to the first word that wants it, and the rest move on.
            is_free = slots[wanted] < 0
            taken, firsts = np.unique(wanted[is_free], return_index=True)
            slots[taken] = waiting[is_free][firsts]
            is_left = slots[wanted] != waiting
            waiting, wanted = waiting[is_left], (wanted[is_left] + 1) % len(slots)
        bounds = offsets(np.fromiter(map(len, encoded), np.int64)).astype(np.uint32)
        return cls(np.frombuffer(b"".join(encoded), np.uint8), bounds, slots)

    @classmethod
    def read(cls, arrays: Mapping[str, np.ndarray], prefix: str) -> WordIndex:
        text, bounds, slots = (arrays[prefix + name] for name in _PARTS)
        check_array(bounds, np.uint32, len(bounds)), check_array(slots, np.int32, len(slots))
        if slots.min() != -1 or slots.max() >= len(bounds) - 1:
            raise ValueError("its index of words is out of range")
        return cls(check_array(text, np.uint8, int(bounds[-1])), bounds, slots)

    def arrays(self, prefix: str) -> dict[str, np.ndarray]:
        return {prefix + name: array for name, array in zip(_PARTS, self._arrays, strict=True)}

    def get(self, word: Any, default: Any = None) -> Any:
        if not isinstance(word, str):
            return default
        wanted, slots, bounds = word.encode("utf-8", "surrogatepass"), self._slots, self._bounds
        slot = xxh3_64_intdigest(wanted) % len(slots)
        while (row := slots[slot]) >= 0:
            if self._text[bounds[row] : bounds[row + 1]] == wanted:
                return row
            slot = (slot + 1) % len(slots)
        return default

    def __getitem__(self, word: str) -> int:
        if (row := self.get(word)) is None:
            raise KeyError(word)
        return row

    def __contains__(self, word: object) -> bool:
        return self.get(word) is not None

    def __iter__(self) -> Iterator[str]:
        text = self._text.tobytes()
        return (text[start:end].decode("utf-8", "surrogatepass") for start, end in pairwise(self._bounds))

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def word(self, row: int) -> str:
        return str(self._text[self._bounds[row] : self._bounds[row + 1]], "utf-8", "surrogatepass")
