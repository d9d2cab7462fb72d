"""What edits do to a word's vector, learned from the table, whatever its language."""

from typing import NamedTuple

import numpy as np


class EditEffects(NamedTuple):
    """How close, on average, an edit such as a final "s" or "ie" for "ei" leaves a word to its donor."""

    keys: np.ndarray  # Sorted.
    values: np.ndarray  # For each key, its effect on the cosine and how often it was seen.

    @classmethod
    def fit(cls, edits: np.ndarray, cosines: np.ndarray) -> tuple["EditEffects", np.ndarray]:
        """Also return the values for `edits` themselves, each from the other quarters of the words."""
        keys, numbers = np.unique(edits, return_inverse=True)
        seen = (edits != 0).astype(np.float32)
        effects = seen * (cosines - (seen * cosines).sum() / max(seen.sum(), 1))
        quarters = [
            np.stack([np.bincount(numbers[q::4].ravel(), x[q::4].ravel(), len(keys)) for x in (effects, seen)])
            for q in range(4)
        ]
        totals = np.sum(quarters, axis=0)

        def values(effect: np.ndarray, count: np.ndarray) -> np.ndarray:
            return np.stack([3 * effect / (count + 4), np.log1p(count) / 5], axis=1).astype(np.float32)

        held_out = np.empty((*edits.shape, 2), np.float32)
        for q, quarter in enumerate(quarters):
            held_out[q::4] = values(*(totals - quarter))[numbers[q::4]]
        return cls(keys, values(*(0.75 * totals))), held_out

    def of(self, edits: np.ndarray) -> np.ndarray:
        places = find_sorted(self.keys, edits)
        return self.values[places] * (places >= 0)[..., None]


def find_sorted(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Return each wanted value's place in the sorted `keys`, or -1."""
    places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return np.where(keys[places] == wanted, places, -1)
