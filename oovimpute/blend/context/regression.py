"""Context evidence: a regression from the pretrained vectors around a word to its own."""

from typing import NamedTuple

import numpy as np

from oovimpute.blend.context.sums import RARE_BANDS
from oovimpute.blend.context.window_kernels import centre_views
from oovimpute.blend.product_kernels import multiply
from oovimpute.blend.ridge import fit_ridge_leaving_out
from oovimpute.blend.space import Space
from oovimpute.core.runtime import for_spans

BANDS = 7  # Of counts: 1, 2 to 3, 4 to 7, and so on.
PRIOR_SHARE = 0.2  # Of the plain mean of the context. It is all there is if a corpus is too small to learn from.


class Contexts(NamedTuple):
    """What a text says of some words."""

    ranges: np.ndarray  # Of each word's occurrences.
    directions: np.ndarray  # That those predict. The length says how sure they are.

    @classmethod
    def none(cls, count: int, dim: int) -> Contexts:
        return cls(np.zeros((count, 2), np.int64), np.zeros((count, dim), np.float32))

    @property
    def counts(self) -> np.ndarray:
        return self.ranges[:, 1:] - self.ranges[:, :1]

    def part(self, span: slice | np.ndarray) -> Contexts:
        return Contexts(*(values[span] for values in self))


class ContextModel(NamedTuple):
    """It works in the `sums` and the `truth` that it is given, which are large."""

    edges: np.ndarray  # Of the views' columns.
    means: np.ndarray  # Of the views, by band. The more contexts a word has, the more of their sum is that mean.
    weights: np.ndarray

    @classmethod
    def fit(
        cls, space: Space, edges: np.ndarray, ranges: np.ndarray, sums: np.ndarray, truth: np.ndarray, left_out: int
    ) -> tuple[ContextModel, Contexts]:
        """Learn from known words. Also return the contexts of the first `left_out`, each as the others predict it."""
        model = cls(edges, np.zeros((BANDS, edges[-1]), np.float32), np.empty(0))
        bands, topic = _band(ranges[:, 1] - ranges[:, 0]), slice(edges[1])
        for_spans(lambda span: centre_views(sums[span], edges, model.means, bands[span]), len(bands), 2048)
        marks = ((bands == np.arange(BANDS)[:, None]) & sums[:, topic].any(axis=1)).astype(np.float32)
        model.means[:] = marks @ sums[:, : edges[-1]] / (marks.sum(axis=1, keepdims=True) + 5)

        inputs = sums
        for_spans(lambda span: model._to_inputs(ranges[span], inputs[span]), len(ranges), 2048)
        is_reduced = edges[1] < len(space.centre)
        prior = PRIOR_SHARE * (space.axes.T if is_reduced else np.eye(edges[1], dtype=np.float32))
        priors = inputs[:, topic] @ prior if is_reduced else PRIOR_SHARE * inputs[:, topic]
        truth -= priors
        weights, predicted = fit_ridge_leaving_out(inputs, truth, left_out)
        weights[topic] += prior
        return model._replace(weights=weights), Contexts(ranges[:left_out], predicted + priors[:left_out])

    def predict(self, ranges: np.ndarray, sums: np.ndarray) -> Contexts:
        directions = np.empty((len(ranges), self.weights.shape[1]), np.float32)

        def apply(span: slice) -> None:
            self._to_inputs(ranges[span], sums[span])
            directions[span] = multiply(sums[span], self.weights)

        for_spans(apply, len(ranges), 256)
        return Contexts(ranges, directions)

    def _to_inputs(self, ranges: np.ndarray, sums: np.ndarray) -> None:
        """Only the rare bands are marked: a frequent known word is common, but a frequent missing one isn't."""
        bands = _band(ranges[:, 1] - ranges[:, 0])
        is_seen = sums[:, : self.edges[1]].any(axis=1, keepdims=True)
        sums[:, self.edges[-1] :] = (bands[:, None] == np.arange(RARE_BANDS)) & is_seen
        centre_views(sums, self.edges, self.means, bands)


def _band(counts: np.ndarray) -> np.ndarray:
    return np.minimum(np.log2(np.maximum(counts, 1)).astype(int), BANDS - 1)


def draw_like_missing(counts: np.ndarray, known: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return the known words in an order whose beginning is as rare in the corpus as the missing words are."""
    bands = _band(counts)
    present, absent = (np.bincount(bands[side], minlength=BANDS) for side in (known, ~known))
    # Every band keeps a share, so that no count is new to what is learned.
    chances = ((absent + 0.01 * absent.sum() + 1) / present.clip(min=1))[bands[known]]
    return np.flatnonzero(known)[np.argsort(rng.exponential(1 / chances), kind="stable")]
