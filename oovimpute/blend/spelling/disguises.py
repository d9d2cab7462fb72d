"""Which words people disguise. That decides between `fuck` and `from` for `f***`."""

import re

import numpy as np

from oovimpute.blend.lexicon import Lexicon
from oovimpute.blend.space import Space, normalised
from oovimpute.blend.spelling.folding import fold
from oovimpute.blend.spelling.index import COMMON
from oovimpute.blend.spelling.likeness_kernels import Pair
from oovimpute.core.codes import Packed
from oovimpute.core.runtime import for_spans

_DISGUISED = re.compile(r"[^\W\d_]+(?:\*+|\$\$|[!@])[^\W\d_]{1,8}|[^\W\d_]{1,4}(?:\*\*+|\$\$)")
MOST_FORMS, TOPIC_WEIGHT, FORM_WEIGHT, ROUNDS = 2000, 16.0, 2.0, 3


def learn_disguised(lexicon: Lexicon, space: Space, missing: list[str]) -> np.ndarray:
    """Return how much likelier than others each word of the spelling index is to be disguised, as a log.

    A word scores by its own disguised forms, and by its likeness to the words that all the forms stand for. Those are
    found by EM, starting from the rows of any forms that the table has.
    """
    rows = [row for row in lexicon.marked_rows.tolist() if _DISGUISED.fullmatch(lexicon.words[row])][:MOST_FORMS]
    others = [word for word in dict.fromkeys(map(str.lower, missing)) if _DISGUISED.fullmatch(word)][:MOST_FORMS]
    uses = np.zeros(len(lexicon.donors))
    if not rows and not others:
        return uses.astype(np.float32)
    forms, hidden = fold([*(lexicon.words[row] for row in rows), *others]), np.array(rows + [-1] * len(others))
    of_table = space.directions(np.array(rows, int)).sum(axis=0)
    scores = _scores(lexicon, space, of_table / (len(rows) + 2), uses)
    for _ in range(ROUNDS):
        uses = _count_uses(lexicon, forms, hidden, scores)
        meant = np.flatnonzero(uses > 0.2)
        weights = np.sqrt(uses[meant]).astype(np.float32)
        topic = (weights @ space.directions(lexicon.donors[meant]) + of_table) / (weights.sum() + len(rows) + 2)
        scores = _scores(lexicon, space, topic, uses)
    return scores


def _scores(lexicon: Lexicon, space: Space, topic: np.ndarray, uses: np.ndarray) -> np.ndarray:
    axis, common = normalised(topic) * min(1, 2.5 * np.linalg.norm(topic)), lexicon.donors[:COMMON]
    likeness = np.zeros(len(uses), np.float32)

    def compare(span: slice) -> None:
        likeness[span] = lexicon.table.array[common[span]] @ axis / lexicon.lengths[common[span]] - space.centre @ axis

    for_spans(compare, len(common), 8192)
    return (TOPIC_WEIGHT * likeness.clip(0, 0.5) + FORM_WEIGHT * np.log1p(uses)).astype(np.float32)


def _count_uses(lexicon: Lexicon, forms: Packed, hidden: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Share each form out among the plain words that it may stand for."""
    matches = lexicon.spellings.match(forms, hidden, scores)
    places = lexicon.spellings.places[matches.donors]
    fits = matches.features[..., Pair.DISGUISE] > matches.features[..., Pair.EQUAL]
    odds = (fits & ~np.isin(matches.donors, lexicon.marked_rows)) * np.exp(scores[places]) / (places + 100)
    shares = (odds / (odds.sum(axis=1, keepdims=True) + 1e-4)) ** 2  # Only forms that leave little doubt count.
    return np.bincount(places.ravel() + 1, shares.ravel(), len(scores) + 1)[1:]
