"""Decide whether a word is an error, a misspelling or a disguise, and for which donor.

A network scores the likeliest donors against "it is a word of its own", by softmax. The ranker answers only for that
last case, so a misspelling is never averaged away among other misspellings.
"""

from typing import NamedTuple

import numpy as np

from oovimpute.blend.features import NAMES
from oovimpute.blend.network import Layers, forward
from oovimpute.blend.spelling.likeness_kernels import Pair

SHORTLIST, BANDS = 10, 3


class Shortlist(NamedTuple):
    places: np.ndarray  # Among each word's donors.
    donors: np.ndarray
    features: np.ndarray
    priors: np.ndarray  # Log odds.

    @classmethod
    def of(cls, donors: np.ndarray, features: np.ndarray) -> Shortlist:
        # Three more letters at one end make another word, unless they only stretch it.
        is_part = (features[..., Pair.SHORTER] > 0.7) & (features[..., Pair.INSIDE] > features[..., Pair.ONE_SLIP])
        # A stretched word that is a table word once it is shrunk means no other.
        is_shrunk = features[..., Pair.DISGUISE] * features[..., NAMES.index("stretched")] > 0
        is_possible = (donors >= 0) & ~is_part & (is_shrunk == is_shrunk.any(axis=1, keepdims=True))
        scores = np.where(is_possible, 10 * features[..., NAMES.index("correction_odds")], -99)
        places = np.argsort(-scores, axis=1, kind="stable")[:, :SHORTLIST]
        words = np.arange(len(places))[:, None]
        return cls(places, donors[words, places], features[words, places], scores[words, places])


class Corrector(NamedTuple):
    layers: Layers
    shifts: np.ndarray  # Of the log odds, by band of counts: errors aren't as common in a run as in the training set.

    def chances(self, shortlist: Shortlist, ranges: np.ndarray) -> np.ndarray:
        """Return the chance that each donor of the shortlist was meant. The rest is that of a word of its own."""
        return softmax_chances(self.layers, shortlist.features, shortlist.priors, self.shifts[band_of(ranges), None])


def band_of(ranges: np.ndarray) -> np.ndarray:
    """Return 0 for words that the corpus lacks, 1 for those that it has once, and 2 for the rest."""
    return np.minimum(ranges[:, 1] - ranges[:, 0], BANDS - 1)


def softmax_chances(layers: Layers, features: np.ndarray, priors: np.ndarray, shift: np.ndarray | float) -> np.ndarray:
    logs = 0.5 * priors + forward(layers, features) + shift
    odds = np.exp(np.maximum(np.minimum(logs, 30), -50)) * (priors > -99)
    return odds / (1 + odds.sum(axis=1, keepdims=True))
