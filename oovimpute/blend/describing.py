"""Give the training words their donors and features."""

from typing import NamedTuple

import numpy as np

from oovimpute.blend.candidates import Habits, Queries, block_size, find_candidates
from oovimpute.blend.context.regression import Contexts
from oovimpute.blend.direction_kernels import TRUTH
from oovimpute.blend.features import NAMES, Comparison, compute_features
from oovimpute.blend.lexicon import Lexicon
from oovimpute.blend.space import normalised
from oovimpute.blend.spelling.edits import EditEffects
from oovimpute.blend.spelling.index import DONORS
from oovimpute.blend.training_set import Example
from oovimpute.blend.usage import Usage
from oovimpute.core.runtime import for_spans


class Described(NamedTuple):
    """Training words with their donors and features, and the cosines from which the ranker learns."""

    queries: Queries
    truth: np.ndarray  # Directions.
    meant: np.ndarray  # The row of the word that an error stands for; else -1.
    real: slice  # The words that are no errors. They come first.
    donors: np.ndarray
    features: np.ndarray
    cosines: np.ndarray  # Of the donors and the context with the truth,
    grams: np.ndarray  # and, for real words, with each other.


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
    words = Described(
        queries._replace(hidden=hidden, borrowed=np.where(ranges[:, 1] > 0, meant, -1)),
        np.empty((count, lexicon.table.dim), np.float32),
        meant,
        slice(0, real),
        np.empty((count, DONORS), np.int64),
        np.empty((count, DONORS, len(NAMES)), np.float32),
        np.empty((count, DONORS + 1), np.float32),
        np.empty((real, DONORS + 1, DONORS + 1), np.float32),
    )
    edits = np.empty_like(words.donors)

    def describe(span: slice) -> None:
        words.truth[span] = normalised(usage.space.sums(targets[span], targets[span] >= 0))
        part = words.queries.part(span)
        found = find_candidates(lexicon, usage.space, habits, part, words.truth[span], words.grams[span])
        words.donors[span], edits[span] = found.matches.donors, found.matches.edits
        words.features[span] = compute_features(Comparison(lexicon, usage.counts, usage.gaps, part, found, np.zeros(2)))
        words.cosines[span] = found.cosines[TRUTH]

    for_spans(describe, count, block_size(lexicon), "Calibrating")
    # The effects come from the real words themselves, so their two columns are filled last.
    filled = slice(NAMES.index("edit_effect"), NAMES.index("edit_count") + 1)
    effects, words.features[:real, :, filled] = EditEffects.fit(edits[:real], words.cosines[:real, :-1])
    words.features[real:, :, filled] = effects.of(edits[real:])
    return words, effects
