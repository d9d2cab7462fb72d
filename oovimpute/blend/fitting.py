"""Fit each stage of a blend on words whose vectors are known."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from oovimpute.blend.candidates import Habits
from oovimpute.blend.confidence import expected_cosine, fit_confidence
from oovimpute.blend.correction import Correction
from oovimpute.blend.corrector import BANDS, Shortlist, band_of
from oovimpute.blend.corrector_fitting import boldest_shift, error_shares, fit_corrector, odds_of
from oovimpute.blend.describing import Described, describe_examples
from oovimpute.blend.imputing import impute_missing
from oovimpute.blend.lexicon import Lexicon
from oovimpute.blend.model import Blend, combine
from oovimpute.blend.network import Layers
from oovimpute.blend.ranker import Mix, fit_ranker, mix_donors
from oovimpute.blend.roles import ROLES, fit_role_means
from oovimpute.blend.space import Space, dots
from oovimpute.blend.spelling.disguises import learn_disguised
from oovimpute.blend.spelling.errors import Errors, learn_errors
from oovimpute.blend.training_set import make_training_set
from oovimpute.blend.usage import Usage
from oovimpute.core.blas import serial_blas
from oovimpute.core.runtime import parallel_map, spans, together

FEWEST_IN_BAND, BLOCK = 300, 256
# A joined word's target is the sum of its parts, and a real compound is only about this close to that.
JOINED_COSINE = 0.75


@serial_blas
def fit_blend(lexicon: Lexicon, usage: Usage, missing: list[str], rng: np.random.Generator) -> Blend:
    space, unsure = usage.space, list(compress(missing, (lexicon.rows(missing) < 0).tolist()))
    one_rng, other_rng = rng.spawn(2)

    def learn_spelling() -> tuple[Errors, np.ndarray]:
        return learn_errors(lexicon, space, unsure, one_rng), learn_disguised(lexicon, space, unsure)

    if usage.corpus is None:
        errors, disguised = learn_spelling()
    else:
        (errors, disguised), _ = together(learn_spelling, partial(usage.fit, other_rng))
    examples = make_training_set(lexicon, usage, errors.edits, disguised, rng)
    words, edit_effects = describe_examples(lexicon, usage, Habits(errors.held_out, disguised), *examples)

    real = words.real
    ranker, (corrector, trained_share) = together(
        lambda: fit_ranker(words.features, words.donors >= 0, words.grams, words.cosines, one_rng),
        lambda: fit_corrector(lexicon, words, other_rng),
    )
    words.grams.keep([])  # These and the features are most of the memory.
    mix = _mix(space, ranker, words)
    words.features.keep((np.arange(len(words.donors))[:, None], words.shortlist.places))
    mix_confidence = fit_confidence(mix.summary[real], dots(mix.direction, words.truth)[real], rng)
    sureness = expected_cosine(mix_confidence, mix.summary)
    correction = Correction.fit(
        lexicon.spellings, space, words.queries.part(real), mix.part(real), sureness[real], words.truth[real]
    )

    stages = (Habits(errors.model, disguised), edit_effects, ranker, mix_confidence, correction, corrector)
    no_means = np.zeros((len(ROLES), lexicon.table.dim), np.float32)
    blend = Blend(lexicon, space, usage.counts, usage.model, *stages, confidence=(), role_means=no_means)
    shares = error_shares(blend, usage, unsure, trained_share, rng)
    blend = _join_stages(blend, words, mix, sureness, shares, trained_share, rng)
    return replace(blend, role_means=fit_role_means(lexicon, space, unsure, partial(impute_missing, blend, usage)))


def fit_on_table(lexicon: Lexicon, seed: int = 0) -> Blend:
    """Fit with no corpus and no missing words to learn from, which is done once for each table."""
    if (blend := lexicon.reusable.get(seed)) is None:
        rng = np.random.default_rng(seed)
        blend = fit_blend(lexicon, Usage(lexicon, None), [], rng)
        lexicon.reusable = {seed: blend}
    return blend  # type: ignore[return-value]


def _in_blocks(work: Callable[[slice], Sequence[np.ndarray]], words: Described) -> list[np.ndarray]:
    """Join each of the arrays that `work` gives for some words. A block's temporaries stay in the cache."""
    return list(map(np.concatenate, zip(*parallel_map(work, spans(len(words.donors), BLOCK)), strict=True)))


def _mix(space: Space, ranker: Layers, words: Described) -> Mix:
    def mix(span: slice) -> Mix:
        contexts = words.queries.contexts.directions[span]
        return mix_donors(ranker, space, words.donors[span], words.features[span], contexts)

    return Mix(*_in_blocks(mix, words))


def _join_stages(
    blend: Blend,
    words: Described,
    mix: Mix,
    sureness: np.ndarray,
    shares: np.ndarray,
    trained_share: float,
    rng: np.random.Generator,
) -> Blend:
    """Set the corrector's boldness for the run's `shares` of errors, and fit the confidence of the joint answer."""
    ranges, is_error, truth = words.queries.contexts.ranges, words.meant >= 0, words.truth

    def shortlist(span: slice) -> Shortlist:
        places, donors, _, priors = (values[span] for values in words.shortlist)
        return Shortlist(places, donors, words.features[span], priors)  # Only the shortlists' features are left.

    def correct(span: slice) -> tuple[np.ndarray, np.ndarray]:
        chances = blend.corrector.chances(own := shortlist(span), ranges[span])
        return chances, blend.space.sums(own.donors, chances)

    (chances, meant), expected = _in_blocks(correct, words), mix.direction * sureness[:, None]
    error, bands = chances.sum(axis=1), band_of(ranges)
    shifts = np.zeros(BANDS, np.float32)
    for band, share in enumerate(shares):
        like = group if (group := ~is_error & (bands == band)).sum() > FEWEST_IN_BAND else words.real
        shifts[band] = boldest_shift(share, trained_share, error[like], meant[like], expected[like], truth[like])
    scale = (np.exp(shifts[bands]) / (1 + np.expm1(shifts[bands]) * error))[:, None]

    def answer(s: slice) -> tuple[np.ndarray, np.ndarray]:
        joint = combine(mix.part(s), expected[s], shortlist(s), chances[s] * scale[s], meant[s] * scale[s])
        return joint.summary, dots(joint.direction, truth[s])

    summaries, cosines = _in_blocks(answer, words)
    kept = ~is_error | (rng.random(len(is_error)) < odds_of(shares[bands]) / odds_of(trained_share))
    is_joined = ~is_error & (words.queries.hidden < 0)
    cosines *= np.where(is_joined, np.float32(JOINED_COSINE), 1)
    confidence = fit_confidence(summaries[kept], cosines[kept], rng)
    corrector = blend.corrector._replace(shifts=blend.corrector.shifts + shifts)
    return replace(blend, corrector=corrector, confidence=confidence)
