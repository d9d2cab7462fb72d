"""Add what a word's own affixes mean and its donors' don't, such as a plural."""

from typing import NamedTuple

import numpy as np

from oovimpute.blend.ranker import Mix
from oovimpute.blend.ridge import fit_ridge
from oovimpute.blend.space import Space
from oovimpute.blend.spelling.edits import find_sorted
from oovimpute.blend.spelling.index import SpellingIndex
from oovimpute.blend.spelling.key_kernels import affix_keys
from oovimpute.core.codes import Packed
from oovimpute.core.runtime import for_spans

AFFIXES = 600


class Correction(NamedTuple):
    """A ridge regression from a mix and its word's affixes to the mix's error."""

    affixes: np.ndarray  # Sorted keys.
    weights: np.ndarray

    @classmethod
    def fit(
        cls, index: SpellingIndex, space: Space, words: Packed, mix: Mix, confidence: np.ndarray, truth: np.ndarray
    ) -> "Correction":
        keys, counts = np.unique(affix_keys(*words, np.arange(len(truth))), return_counts=True)
        affixes = np.sort(keys[np.argsort(-counts, kind="stable")[:AFFIXES]])
        inputs = np.empty((len(truth), space.axes.shape[1] + len(affixes)), np.float32)

        def describe(span: slice) -> None:
            inputs[span] = _inputs(affixes, index, space, words.part(span), mix.part(span), confidence[span])

        for_spans(describe, len(truth), 512)
        return cls(affixes, fit_ridge(inputs, truth - confidence[:, None] * mix.direction))

    def apply(self, index: SpellingIndex, space: Space, words: Packed, mix: Mix, confidence: np.ndarray) -> np.ndarray:
        inputs = _inputs(self.affixes, index, space, words, mix, confidence)
        return confidence[:, None] * mix.direction + inputs @ self.weights


def _inputs(
    affixes: np.ndarray, index: SpellingIndex, space: Space, words: Packed, mix: Mix, confidence: np.ndarray
) -> np.ndarray:
    sure, count = confidence[:, None], len(confidence)
    of_word = _affix_shares(affixes, words, np.arange(count)[:, None], np.ones((count, 1)))
    borrowed = _affix_shares(affixes, index.folded, index.places[mix.donors], mix.shares[:, :-1])
    inputs = np.hstack([sure * mix.direction @ space.axes, 0.4 * (of_word - sure * borrowed)])
    # What is nearly certain is left alone. So is a word without donors, which is unlike any that this was fitted on.
    return inputs * np.minimum(1, 3 * (1 - sure)) * (mix.donors >= 0).any(axis=1, keepdims=True)


def _affix_shares(affixes: np.ndarray, words: Packed, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each line of `rows` of `words`, return the summed weights of the words that have each affix."""
    lines, places = np.nonzero(weights > 0.01)
    columns = find_sorted(affixes, affix_keys(*words, rows[lines, places]))
    cells, values = lines[:, None] * len(affixes) + columns, weights[lines, places][:, None] * (columns >= 0)
    sums = np.bincount(cells.clip(min=0).ravel(), values.ravel(), len(rows) * len(affixes))
    return sums.reshape(len(rows), -1).astype(np.float32)
