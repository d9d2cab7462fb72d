"""What every method returns: vectors for the missing words, and where each came from."""

from enum import IntEnum
from math import ceil
from typing import NamedTuple

import numpy as np

from oovimpute.core.arrays import lengths

LISTED_DONORS = 10


class Evidence(IntEnum):
    """Stored results hold these numbers, so new kinds go at the end."""

    NONE = 0  # The word got the neutral vector.
    VARIANT = 1  # The table has it under its conventions, such as in lower case.
    DISGUISE = 2  # A table word, but for look-alikes, stars, stretching or breaks.
    PARTS = 3  # Made of table words.
    SPELLING = 4
    CONTEXT = 5
    NEIGHBOURS = 6  # In the local space.
    SUBWORDS = 7  # A fastText model's n-gram vectors.
    MISSPELLING = 8
    ROLE = 9  # The mean of its kind, such as links.


class Guesses(NamedTuple):
    vectors: np.ndarray
    donors: np.ndarray  # Table rows, heaviest first, or -1.
    weights: np.ndarray
    context_weights: np.ndarray
    evidence: np.ndarray
    confidence: np.ndarray  # NaN from methods that don't estimate it.

    @classmethod
    def of(cls, vectors: np.ndarray, evidence: np.ndarray | int = Evidence.NONE) -> Guesses:
        """Return guesses that name no donors."""
        count = len(vectors)
        return cls(
            vectors.astype(np.float32, copy=False),
            np.full((count, LISTED_DONORS), -1, np.int32),
            np.zeros((count, LISTED_DONORS), np.float32),
            np.zeros(count, np.float32),
            np.broadcast_to(evidence, count).astype(np.uint8),
            np.full(count, np.nan, np.float32),
        )

    def crediting(self, donors: np.ndarray, weights: np.ndarray) -> Guesses:
        """List each word's heaviest donors, in place."""
        order = np.argsort(-(weights := weights.astype(np.float32)), axis=1, kind="stable")[:, :LISTED_DONORS]
        listed = np.take_along_axis(weights, order, axis=1)
        self.donors[:, : order.shape[1]] = np.where(listed > 0, np.take_along_axis(donors, order, axis=1), -1)
        self.weights[:, : order.shape[1]] = listed
        return self

    def put(self, places: np.ndarray | slice, other: Guesses) -> None:
        for mine, theirs in zip(self, other, strict=True):
            mine[places] = theirs


def neutral_vector(array: np.ndarray) -> np.ndarray:
    """Return the direction of the rows' mean, at their median length: like every word, and like none in particular."""
    sample = array[:: ceil(len(array) / 50_000)]
    sizes, mean = lengths(sample), sample.mean(axis=0, dtype=np.float64)
    size = np.median(sizes[sizes > 0]) if sizes.any() else 0.0
    return (mean * size / max(float(np.linalg.norm(mean)), 1e-300)).astype(np.float32)
