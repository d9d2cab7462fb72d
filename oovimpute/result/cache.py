"""Rows that were imputed before, for words that come again."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress

import numpy as np

MOST_BYTES, ENTRY_BYTES = 2**24, 400
LONGEST_KEPT = 200  # Characters of a word.

Key = tuple[str, Hashable]  # A word, and whatever else its row depends on.


class RowCache:
    """The oldest rows leave first. It has no lock for a fork to inherit: a race only costs a row's work again."""

    def __init__(self, dim: int) -> None:
        self._dim, self._rows = dim, OrderedDict[Key, bytes]()

    def __reduce__(self) -> tuple[object, ...]:
        return RowCache, (self._dim,)

    def rows(self, keys: Sequence[Key], make: Callable[[list[int]], np.ndarray]) -> np.ndarray:
        """`make` returns the rows for some places among the keys."""
        found = list(map(self._rows.get, keys))
        if absent := [at for at, row in enumerate(found) if row is None]:
            for at, row in zip(absent, make(absent), strict=True):
                found[at] = data = row.tobytes()
                if len(keys[at][0]) <= LONGEST_KEPT:
                    self._rows[keys[at]] = data
            with suppress(KeyError):
                while len(self._rows) > MOST_BYTES // (4 * self._dim + ENTRY_BYTES):
                    self._rows.popitem(last=False)
        return np.frombuffer(b"".join(found), np.float32).reshape(len(keys), self._dim)  # type: ignore[arg-type]
