"""Add what a word's own affixes and capitals mean and its donors' don't, such as a plural."""

from dataclasses import dataclass

import numpy as np

from oovimpute.blend.candidates import Queries
from oovimpute.blend.product_kernels import multiply
from oovimpute.blend.ranker import Mix
from oovimpute.blend.ridge import fit_ridge
from oovimpute.blend.space import Space
from oovimpute.blend.spelling.index import SpellingIndex
from oovimpute.blend.spelling.key_kernels import affix_keys
from oovimpute.core.runtime import parallel_map, spans

AFFIXES, CAPITALS = 500, np.arange(1, 4)


@dataclass(frozen=True)
class Correction:
    """A ridge regression to a mix's error."""

    columns: np.ndarray  # Of each affix key. The rare ones share the column AFFIXES, which isn't used.
    weights: np.ndarray

    @classmethod
    def fit(
        cls, index: SpellingIndex, space: Space, queries: Queries, mix: Mix, confidence: np.ndarray, truth: np.ndarray
    ) -> Correction:
        counts = np.bincount(affix_keys(*queries.spellings, np.arange(len(truth))).ravel(), minlength=2**16)
        columns = np.full(2**16, AFFIXES, np.int16)
        columns[np.argsort(-counts[1:], kind="stable")[:AFFIXES] + 1] = np.arange(AFFIXES)

        def describe(span: slice) -> np.ndarray:
            return _inputs(columns, index, space, queries.part(span), mix.part(span), confidence[span])

        inputs = np.concatenate(list(parallel_map(describe, spans(len(truth), 512))))
        return cls(columns, fit_ridge(inputs, truth - confidence[:, None] * mix.direction))

    def apply(
        self, index: SpellingIndex, space: Space, queries: Queries, mix: Mix, confidence: np.ndarray
    ) -> np.ndarray:
        inputs = _inputs(self.columns, index, space, queries, mix, confidence)
        return confidence[:, None] * mix.direction + multiply(inputs, self.weights)


def input_count(space: Space) -> int:
    return space.axes.shape[1] + AFFIXES + len(CAPITALS)


def _inputs(
    columns: np.ndarray, index: SpellingIndex, space: Space, queries: Queries, mix: Mix, confidence: np.ndarray
) -> np.ndarray:
    sure, count = confidence[:, None], len(confidence)
    words, places = np.nonzero(mix.shares[:, :-1] > 0.01)
    keys = [affix_keys(*queries.spellings, np.arange(count))]
    keys.append(affix_keys(*index.folded, index.places[mix.donors[words, places]]))
    cells = np.concatenate([np.arange(count), words])[:, None] * (AFFIXES + 1) + columns[np.concatenate(keys)]
    amounts = np.concatenate([np.ones(count), -confidence[words] * mix.shares[words, places]])
    affixes = np.bincount(cells.ravel(), amounts.repeat(cells.shape[1]), count * (AFFIXES + 1)).reshape(count, -1)
    parts = [sure * space.reduced(mix.direction), 0.4 * affixes[:, :-1], queries.capitals[:, None] == CAPITALS]
    inputs = np.concatenate(parts, axis=1, dtype=np.float32)
    # What is nearly certain is left alone. So is a word without donors, which is unlike any that this was fitted on.
    inputs *= np.minimum(1, 3 * (1 - sure)) * (mix.donors[:, :1] >= 0)
    return inputs
