"""Fit each stage of a blend on words whose vectors are known."""

import numpy as np

from oovimpute.blend.candidates import Queries, block_size, directions_of, find_candidates
from oovimpute.blend.confidence import expected_cosine, fit_confidence
from oovimpute.blend.correction import Correction
from oovimpute.blend.features import NAMES, Comparison, compute_features
from oovimpute.blend.lexicon import Lexicon
from oovimpute.blend.model import Blend
from oovimpute.blend.network import Layers
from oovimpute.blend.ranker import Mix, fit_ranker, mix_donors
from oovimpute.blend.space import normalised
from oovimpute.blend.spelling.edits import EditEffects
from oovimpute.blend.spelling.folding import fold
from oovimpute.blend.spelling.index import DONORS
from oovimpute.blend.training_set import make_training_set
from oovimpute.blend.usage import Usage
from oovimpute.core.blas import serial_blas
from oovimpute.core.runtime import for_spans, parallel_map, spans


@serial_blas
def fit_blend(lexicon: Lexicon, usage: Usage, rng: np.random.Generator) -> Blend:
    queries, truth = _examples(lexicon, usage, rng)
    index = lexicon.spellings
    edit_effects, ranker, mix = _fit_ranker(lexicon, usage, queries, truth, rng)
    confidence = fit_confidence(mix.summary, np.einsum("nd,nd->n", mix.direction, truth), rng)
    expected = expected_cosine(confidence, mix.summary)
    correction = Correction.fit(index, usage.space, queries.spellings, mix, expected, truth)
    return Blend(lexicon, usage.space, usage.counts, edit_effects, ranker, confidence, correction)


def _examples(lexicon: Lexicon, usage: Usage, rng: np.random.Generator) -> tuple[Queries, np.ndarray]:
    """Return the training words, and their true directions."""
    examples, contexts = make_training_set(lexicon, usage, rng), np.empty((0, lexicon.table.dim), np.float32)
    if usage.contexts is not None:
        # The regression has seen its training words' own vectors, which it can't have for a missing word.
        left_out, rest = usage.contexts.left_out[: examples.left_out], examples.ranges[examples.left_out :]
        contexts = np.vstack([left_out, usage.contexts.predict(rest)])
    parts = (usage.space.directions(examples.targets[span]) for span in spans(len(examples.words), 1024))
    truth = np.concatenate([normalised(part.sum(axis=1)) for part in parts])
    return Queries(fold(examples.words), examples.hidden, examples.ranges, contexts), truth


def _fit_ranker(
    lexicon: Lexicon, usage: Usage, queries: Queries, truth: np.ndarray, rng: np.random.Generator
) -> tuple[EditEffects, Layers, Mix]:
    count, space = len(truth), usage.space
    donors, edits = np.empty((count, DONORS), np.int64), np.empty((count, DONORS), np.int64)
    features = np.empty((count, DONORS, len(NAMES)), np.float32)
    grams, cosines = np.empty((count, DONORS + 1, DONORS + 1), np.float32), np.empty((count, DONORS + 1), np.float32)

    def describe(span: slice) -> None:
        matches, directions = found = find_candidates(lexicon, space, part := queries.part(span))
        donors[span], edits[span] = matches.donors, matches.edits
        features[span] = compute_features(
            Comparison(lexicon, space, usage.counts, usage.occurrences, part, found, np.zeros(2))
        )
        grams[span] = directions @ directions.transpose(0, 2, 1)
        cosines[span] = (directions @ truth[span, :, None])[..., 0]

    for_spans(describe, count, block_size(lexicon), "Calibrating")
    # The edits' effects are learned from these same words, so their two columns are filled last.
    edit_columns = [NAMES.index("edit_effect"), NAMES.index("edit_count")]
    edit_effects, features[..., edit_columns] = EditEffects.fit(edits, cosines[:, :-1])
    ranker = fit_ranker(features, donors >= 0, grams, cosines, rng)
    grams.resize(0, refcheck=False)

    def mix(span: slice) -> Mix:
        return mix_donors(
            ranker, donors[span], features[span], directions_of(space, donors[span], queries.contexts[span])
        )

    mixes = parallel_map(mix, spans(count, block_size(lexicon)))
    return edit_effects, ranker, Mix(*map(np.concatenate, zip(*mixes, strict=True)))
