"""gensim's KeyedVectors, answering for any word."""

from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from oovimpute.vectors.handover import Table


def to_gensim(table: Table) -> KeyedVectors:
    keyed = ImputingVectors(table) if table._answers_any_word() else KeyedVectors(table.dim)
    keyed.add_vectors(list(table.words), table.array)
    return keyed


class ImputingVectors(KeyedVectors):
    """Its own keys are the result's words. As with gensim's fastText vectors, any other is `in` it too."""

    def __init__(self, result: Table) -> None:
        super().__init__(result.dim)
        self.result = result

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) or super().__contains__(key)

    def get_vector(self, key: Any, norm: bool = False) -> np.ndarray:
        if not isinstance(key, str) or key in self.key_to_index:
            return super().get_vector(key, norm)
        vector = self.result.embed([key])[0]
        return vector / (np.linalg.norm(vector) or 1) if norm else vector

    def most_similar(
        self, positive: Any = None, negative: Any = None, topn: Any = 10, *more: Any, **options: Any
    ) -> Any:
        """Search the whole pretrained table, where imputed words would mostly find each other.

        The options that speak of this object's own rows, such as `restrict_vocab` or `topn=None`, search those.
        """
        if not topn or topn < 1 or any(more) or any(options.values()):
            return super().most_similar(positive, negative, topn, *more, **options)
        items = [(item, sign) for side, sign in ((positive, 1.0), (negative, -1.0)) for item in _listed(side)]
        keys, weights = zip(*(pair[0] if isinstance(pair[0], tuple | list) else pair for pair in items), strict=True)
        mean = self.get_mean_vector(keys, list(weights), post_normalize=True, ignore_missing=False)
        given = {self.index_to_key[k] if isinstance(k, int | np.integer) else k for k in keys if np.ndim(k) == 0}
        return self.result._most_similar(mean, topn, given)


def _listed(side: Any) -> list[Any]:
    is_one = isinstance(side, str | int | np.integer) or getattr(side, "ndim", 0) == 1
    return [side] if is_one else [] if side is None else list(side)
