"""A fastText model's n-gram vectors, as further evidence.

Their weight can't be calibrated on hidden words as the others' is: a known word's n-grams were trained on that very
word, and give it away. So they get a fixed share of whatever the blend is unsure of.
"""

import numpy as np

from oovimpute.blend.space import Space
from oovimpute.core.arrays import lengths
from oovimpute.core.runtime import spans
from oovimpute.formats.ngrams import Model
from oovimpute.vectors.guesses import Evidence, Guesses

SHARE_OF_DOUBT = 1.0


def add_subwords(guesses: Guesses, words: list[str], ngrams: Model, space: Space) -> None:
    for span in spans(len(words), 2**15):
        rows = ngrams.unseen(words[span])
        unsure = np.flatnonzero(rows.any(axis=1) & (guesses.confidence[span] < 1) & guesses.vectors[span].any(axis=1))
        places = span.start + unsure
        sure = guesses.confidence[places, None]
        shares = SHARE_OF_DOUBT * (1 - sure) / (sure + SHARE_OF_DOUBT * (1 - sure))
        blended, other = space.direction_of(guesses.vectors[places]), space.direction_of(rows[unsure])
        guesses.vectors[places] = space.restore(
            (1 - shares) * blended + shares * other, lengths(guesses.vectors[places])
        )
        guesses.weights[places] *= 1 - shares
        guesses.context_weights[places] *= 1 - shares[:, 0]
        guesses.evidence[places[shares[:, 0] > 0.5]] = Evidence.SUBWORDS
