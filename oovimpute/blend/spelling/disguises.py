"""Which words people disguise. That decides between `fuck` and `from` for `f***`."""

import re

import numpy as np

from oovimpute.blend.lexicon import Lexicon
from oovimpute.blend.space import Space, normalised
from oovimpute.blend.spelling.folding import fold
from oovimpute.blend.spelling.index import COMMON
from oovimpute.blend.spelling.likeness_kernels import Pair
from oovimpute.core.runtime import for_spans

_DISGUISED = re.compile(r"[^\W\d_]+(?:\*+|\$\$|[!@])[^\W\d_]{1,8}|[^\W\d_]{1,4}(?:\*\*+|\$\$)")
MOST_FORMS, TOPIC_WEIGHT, FORM_WEIGHT, ROUNDS = 2000, 16.0, 2.0, 3


def learn_disguised(lexicon: Lexicon, space: Space, missing: list[str]) -> np.ndarray:
    """Return how much likelier than others each word of the spelling index is to be disguised, as a log.

    A word scores by its own disguised forms, and by its likeness to the words that all the forms stand for. Those are
    found by EM, starting from the rows of any forms that the table has.
    """
    index, scores = lexicon.spellings, np.zeros(len(lexicon.donors), np.float32)
    known = np.array([row for row in lexicon.marked_rows.tolist() if _DISGUISED.fullmatch(lexicon.words[row])], int)[
        :MOST_FORMS
    ]
    forms = [lexicon.words[row] for row in known] + list(
        filter(_DISGUISED.fullmatch, dict.fromkeys(map(str.lower, missing)))
    )[:MOST_FORMS]
    if not forms:
        return scores
    spellings, hidden = fold(forms), np.pad(known, (0, len(forms) - len(known)), constant_values=-1)
    common, topic = lexicon.donors[:COMMON], space.directions(known).sum(axis=0) / (len(known) + 2)
    likeness, uses = np.zeros(len(scores), np.float32), np.zeros(len(scores) + 1)

    def compare(span: slice) -> None:
        likeness[span] = lexicon.table.array[common[span]] @ axis / lexicon.lengths[common[span]] - space.centre @ axis

    for turn in range(ROUNDS + 1):
        axis = normalised(topic) * min(1, 2.5 * np.linalg.norm(topic))
        for_spans(compare, len(common), 8192)
        scores = (TOPIC_WEIGHT * likeness.clip(0, 0.5) + FORM_WEIGHT * np.log1p(uses[:-1])).astype(np.float32)
        if turn < ROUNDS:
            matches = index.match(spellings, hidden, scores)
            places, fits = (
                index.places[matches.donors],
                matches.features[..., Pair.DISGUISE] > matches.features[..., Pair.EQUAL],
            )
            fits &= np.array([lexicon.words[row].isalpha() for row in matches.donors.ravel().tolist()]).reshape(
                fits.shape
            )
            odds = fits * np.exp(scores[places]) / (places + 100)
            shares = (odds / (odds.sum(axis=1, keepdims=True) + 1e-4)) ** 2  # Only forms that leave little doubt count.
            uses = np.bincount(places.ravel() % len(uses), shares.ravel(), len(uses)).astype(float)
            meant = np.flatnonzero(uses[:-1] > 0.2)
            weights = np.sqrt(uses[meant]).astype(np.float32)
            topic = (weights @ space.directions(lexicon.donors[meant]) + space.directions(known).sum(axis=0)) / (
                weights.sum() + len(known) + 2
            )
    return scores
