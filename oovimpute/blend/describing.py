"""Give the training words their donors and features."""

from typing import NamedTuple

import numpy as np

from oovimpute.blend.candidates import Habits, Queries, block_size, find_candidates
from oovimpute.blend.features import NAMES, Comparison, compute_features
from oovimpute.blend.lexicon import Lexicon
from oovimpute.blend.space import normalised
from oovimpute.blend.spelling.edits import EditEffects
from oovimpute.blend.spelling.index import DONORS
from oovimpute.blend.training_set import Example
from oovimpute.blend.usage import Usage
from oovimpute.core.runtime import for_spans, spans


class Described(NamedTuple):
    """Words with their donors and features, and the cosines from which the ranker learns."""

    donors: np.ndarray
    edits: np.ndarray
    features: np.ndarray
    grams: np.ndarray  # Of the donors and the context with each other,
    cosines: np.ndarray  # and with the truth.


def as_queries(usage: Usage, examples: list[Example], left_out: int) -> tuple[Queries, np.ndarray]:
    """Return the examples as queries, and their true directions."""
    words, *columns = zip(*examples, strict=True)
    targets, hidden, ranges, is_error = map(np.array, columns)
    contexts = np.empty((0, len(usage.space.centre)), np.float32)
    if usage.contexts is not None:
        # The regression has seen its training words' own vectors, which it can't have for a missing word.
        contexts = np.vstack([usage.contexts.left_out[:left_out], usage.contexts.predict(ranges[left_out:])])
    truth = np.concatenate(
        [normalised(usage.space.directions(targets[s]).sum(axis=1)) for s in spans(len(words), 1024)]
    )
    borrowed = np.where(is_error & (ranges[:, 1] > 0), targets[:, 0], -1)
    return Queries.of(list(words), ranges, contexts)._replace(hidden=hidden, borrowed=borrowed), truth


def describe_words(
    lexicon: Lexicon, usage: Usage, habits: Habits, queries: Queries, truth: np.ndarray, with_grams: int
) -> Described:
    shape = (len(truth), DONORS)
    words = Described(
        np.empty(shape, np.int64),
        np.empty(shape, np.int64),
        np.empty((*shape, len(NAMES)), np.float32),
        np.empty((with_grams, DONORS + 1, DONORS + 1), np.float32),
        np.empty((len(truth), DONORS + 1), np.float32),
    )

    def describe(span: slice) -> None:
        found = find_candidates(lexicon, usage.space, habits, part := queries.part(span))
        words.donors[span], words.edits[span] = found.matches.donors, found.matches.edits
        comparison = Comparison(lexicon, usage.space, usage.counts, usage.occurrences, part, found, np.zeros(2))
        words.features[span], directions = compute_features(comparison), found.directions[: len(words.grams[span])]
        words.grams[span] = directions @ directions.transpose(0, 2, 1)
        words.cosines[span] = (found.directions @ truth[span, :, None])[..., 0]

    for_spans(describe, len(truth), block_size(lexicon), "Calibrating")
    return words


def fill_edit_effects(words: Described, real: slice) -> EditEffects:
    """The edits' effects are learned from the real words themselves, so their two columns are filled last."""
    columns = slice(NAMES.index("edit_effect"), NAMES.index("edit_count") + 1)
    effects, words.features[real, :, columns] = EditEffects.fit(words.edits[real], words.cosines[real, :-1])
    words.features[real.stop :, :, columns] = effects.of(words.edits[real.stop :])
    return effects
