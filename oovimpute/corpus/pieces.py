"""Runs of whole documents, as numbers."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from oovimpute.core.arrays import offsets


class Tokens(NamedTuple):
    words: list[str]
    places: np.ndarray  # Of each token, among the words.
    lengths: np.ndarray  # Of each document, in tokens.
    clauses: np.ndarray | None = None  # Which tokens are runs of several words with no spaces, if any are.


class Piece(NamedTuple):
    """Whole documents, in a `Vocabulary`'s numbers."""

    ids: np.ndarray
    bounds: np.ndarray

    @classmethod
    def joining(cls, pieces: Iterable[Piece]) -> Piece:
        listed = [cls(np.empty(0, np.int32), np.zeros(1, np.int64)), *pieces]
        return cls(
            np.concatenate([p.ids for p in listed]), offsets(np.concatenate([np.diff(p.bounds) for p in listed]))
        )
