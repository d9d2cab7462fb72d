"""What edits do to a word's vector, learned from the table, whatever its language."""

from typing import NamedTuple

import numpy as np

SLOTS = 2**17


class EditEffects(NamedTuple):
    """How close, on average, an edit such as a final "s" or "ie" for "ei" leaves a word to its donor.

    It is a hash table, in which the edit that was seen most often keeps a slot.
    """

    tags: np.ndarray  # Other bits of each slot's key.
    values: np.ndarray  # The effect on the cosine, and how often it was seen.

    @classmethod
    def fit(cls, edits: np.ndarray, cosines: np.ndarray) -> tuple[EditEffects, np.ndarray]:
        """Also return the values for `edits` themselves, each from the other quarters of the words."""
        words, donors = np.nonzero(edits)
        keys, numbers = np.unique(edits[words, donors], return_inverse=True)
        effects = cosines[words, donors] - cosines[words, donors].sum() / max(len(words), 1)
        cells = 4 * numbers + words % 4
        sums, counts = (np.bincount(cells, weights, 4 * len(keys)) for weights in (effects, None))
        all_sums, all_counts = sums.reshape(-1, 4).sum(axis=1), counts.reshape(-1, 4).sum(axis=1)
        held_out = np.zeros((*edits.shape, 2), np.float32)
        held_out[words, donors] = _values(all_sums[numbers] - sums[cells], all_counts[numbers] - counts[cells])

        order = np.argsort(-all_counts, kind="stable")
        slots, firsts = np.unique(keys[order] % SLOTS, return_index=True)
        fitted, kept = cls(np.zeros(SLOTS, np.uint16), np.zeros((SLOTS, 2), np.float32)), order[firsts]
        fitted.tags[slots] = _tags(keys[kept])
        fitted.values[slots] = _values(0.75 * all_sums[kept], 0.75 * all_counts[kept])
        return fitted, held_out

    def of(self, edits: np.ndarray) -> np.ndarray:
        slots = edits & (SLOTS - 1)
        return self.values.take(slots, axis=0) * (self.tags[slots] == _tags(edits))[..., None]


def _tags(keys: np.ndarray) -> np.ndarray:
    return (keys >> 32).astype(np.uint16)


def _values(effects: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return np.stack([3 * effects / (counts + 4), np.log1p(counts) / 5], axis=1)
