"""Give the training words their donors and features."""

from typing import NamedTuple

import numpy as np

from oovimpute.blend.candidates import Habits, Queries, block_size, find_candidates
from oovimpute.blend.context.regression import Contexts
from oovimpute.blend.corrector import SHORTLIST, Shortlist
from oovimpute.blend.direction_kernels import TRUTH
from oovimpute.blend.features import FEATURE_LIMIT, NAMES, Comparison, compute_features
from oovimpute.blend.fixed_point import FixedPoint
from oovimpute.blend.lexicon import Lexicon
from oovimpute.blend.space import normalised
from oovimpute.blend.spelling.edits import EditEffects
from oovimpute.blend.spelling.index import DONORS
from oovimpute.blend.training_set import Example
from oovimpute.blend.usage import Usage
from oovimpute.core.runtime import for_spans

_SHORTLIST_FIELDS = ((SHORTLIST, np.int64), (SHORTLIST, np.int64), (0, np.float32), (SHORTLIST, np.float32))


class Described(NamedTuple):
    """Training words with their donors and features, and the cosines from which the ranker learns."""

    queries: Queries
    truth: np.ndarray  # Directions.
    meant: np.ndarray  # The row of the word that an error stands for; else -1.
    real: slice  # The words that are no errors. They come first.
    donors: np.ndarray
    shortlist: Shortlist  # Without its features, which `shortlisted` gives.
    features: FixedPoint
    cosines: np.ndarray  # Of the donors and the context with the truth,
    grams: FixedPoint  # and, for real words, with each other.

    def shortlisted(self, rows: np.ndarray, column: int | slice = slice(None)) -> np.ndarray:
        """Return the features of some words' shortlists."""
        return self.features[rows[:, None], self.shortlist.places[rows], column]


def describe_examples(
    lexicon: Lexicon, usage: Usage, habits: Habits, examples: list[Example], left_out: int
) -> tuple[Described, EditEffects]:
    """Also return the edits' effects, which are learned on the way."""
    texts, *columns = zip(*examples, strict=True)
    targets, hidden, ranges, is_error = map(np.array, columns)
    # The regression has seen its training words' own vectors, which it can't have for a missing word.
    contexts = usage.left_out.part(slice(left_out)), usage.contexts(ranges[left_out:])
    meant, count, real = np.where(is_error, targets[:, 0], -1), len(examples), int((~is_error).sum())
    queries = Queries.of(list(texts), Contexts(*map(np.concatenate, zip(*contexts, strict=True))))
    del contexts
    words = Described(
        queries._replace(hidden=hidden, borrowed=np.where(ranges[:, 1] > 0, meant, -1)),
        np.empty((count, lexicon.table.dim), np.float32),
        meant,
        slice(0, real),
        np.empty((count, DONORS), np.int64),
        Shortlist(*(np.empty((count, width), kind) for width, kind in _SHORTLIST_FIELDS)),
        FixedPoint((count, DONORS, len(NAMES)), FEATURE_LIMIT),
        np.empty((count, DONORS + 1), np.float32),
        FixedPoint((real, DONORS + 1, DONORS + 1), 2),
    )
    edits = np.empty_like(words.donors)

    def describe(span: slice) -> None:
        words.truth[span] = normalised(usage.space.sums(targets[span], targets[span] >= 0))
        part, of_real = words.queries.part(span), slice(min(span.start, real), min(span.stop, real))
        grams = np.empty((of_real.stop - of_real.start, DONORS + 1, DONORS + 1), np.float32)
        found = find_candidates(lexicon, usage.space, habits, part, words.truth[span], grams)
        words.donors[span], edits[span] = found.matches.donors, found.matches.edits
        features = compute_features(Comparison(lexicon, usage.counts, usage.gaps, part, found, np.zeros(2)))
        words.features[span], short = features, words.shortlist
        short.places[span], short.donors[span], _, short.priors[span] = Shortlist.of(found.matches.donors, features)
        words.cosines[span], words.grams[of_real] = found.cosines[TRUTH], grams

    for_spans(describe, count, block_size(lexicon), "Calibrating")
    # The effects come from the real words themselves, so their two columns are filled last.
    filled = slice(NAMES.index("edit_effect"), NAMES.index("edit_count") + 1)
    effects, words.features[:real, :, filled] = EditEffects.fit(edits[:real], words.cosines[:real, :-1])
    words.features[real:, :, filled] = effects.of(edits[real:])
    return words, effects
