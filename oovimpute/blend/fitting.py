"""Fit each stage of a blend on words whose vectors are known."""

from dataclasses import replace
from functools import partial

import numpy as np

from oovimpute.blend.candidates import Habits, Queries, block_size, directions_of
from oovimpute.blend.confidence import expected_cosine, fit_confidence
from oovimpute.blend.correction import Correction
from oovimpute.blend.corrector import BANDS, Shortlist, band_of
from oovimpute.blend.corrector_fitting import boldest_shift, error_shares, fit_corrector, may_be_errors, odds_of
from oovimpute.blend.describing import Described, as_queries, describe_words, fill_edit_effects
from oovimpute.blend.imputing import impute_missing
from oovimpute.blend.lexicon import Lexicon
from oovimpute.blend.model import Blend, combine
from oovimpute.blend.network import Layers
from oovimpute.blend.ranker import Mix, fit_ranker, mix_donors
from oovimpute.blend.roles import ROLES, fit_role_means
from oovimpute.blend.spelling.disguises import learn_disguised
from oovimpute.blend.spelling.errors import learn_errors
from oovimpute.blend.training_set import make_training_set
from oovimpute.blend.usage import Usage
from oovimpute.core.blas import serial_blas
from oovimpute.core.runtime import parallel_map, spans

FEWEST_IN_BAND = 300


@serial_blas
def fit_blend(lexicon: Lexicon, usage: Usage, missing: list[str], rng: np.random.Generator) -> Blend:
    index, space = lexicon.spellings, usage.space
    unsure = [word for word, row in zip(missing, lexicon.rows(missing).tolist(), strict=True) if row < 0]
    errors, disguised = learn_errors(lexicon, space, unsure, rng), learn_disguised(lexicon, space, unsure)
    examples, left_out = make_training_set(lexicon, usage, errors.edits, disguised, rng)
    queries, truth = as_queries(usage, examples, left_out)
    is_error = np.array([example.is_error for example in examples])
    real = slice(0, int((~is_error).sum()))
    words = describe_words(lexicon, usage, Habits(errors.held_out, disguised), queries, truth, real.stop)
    edit_effects = fill_edit_effects(words, real)

    # For words of their own.
    ranker = fit_ranker(words.features[real], words.donors[real] >= 0, words.grams, words.cosines[real], rng)
    words.grams.resize(0, refcheck=False)
    mix = _mix(lexicon, usage, ranker, words, queries)
    mix_confidence = fit_confidence(mix.summary[real], _dots(mix.direction, truth)[real], rng)
    sureness = expected_cosine(mix_confidence, mix.summary)
    correction = Correction.fit(index, space, queries.spellings.part(real), mix.part(real), sureness[real], truth[real])

    # For errors.
    shortlist = Shortlist.of(words.donors, words.features)
    donors, cosines = (np.take_along_axis(values, shortlist.places, axis=1) for values in (words.donors, words.cosines))
    del words
    is_meant = (donors == np.array([example.targets[0] for example in examples])[:, None]) & is_error[:, None]
    usable = np.where(is_error, is_meant.any(axis=1), ~may_be_errors(lexicon, queries, shortlist, donors, cosines))
    corrector, trained_share = fit_corrector(shortlist, is_meant, usable, rng), is_meant.sum() / max(usable.sum(), 1)

    # For both together.
    habits, no_means = Habits(errors.model, disguised), np.zeros((len(ROLES), lexicon.table.dim), np.float32)
    blend = Blend(
        lexicon, space, usage.counts, habits, edit_effects, ranker, mix_confidence, correction, corrector, [], no_means
    )
    shares, bands = error_shares(blend, usage, unsure, trained_share, rng), band_of(queries.ranges)
    chances, expected = corrector.chances(shortlist, queries.ranges), mix.direction * sureness[:, None]
    parts = parallel_map(lambda s: (chances[s, None] @ space.directions(donors[s]))[:, 0], spans(len(donors), 512))
    meant, error, shifts = np.concatenate(list(parts)), chances.sum(axis=1), np.zeros(BANDS, np.float32)
    for band, share in enumerate(shares):
        like = group if (group := ~is_error & (bands == band)).sum() > FEWEST_IN_BAND else real
        shifts[band] = boldest_shift(share, trained_share, error[like], meant[like], expected[like], truth[like])
    scale = (np.exp(shifts[bands]) / (1 + np.expm1(shifts[bands]) * error))[:, None]
    answer = combine(mix, expected, shortlist, chances * scale, meant * scale)
    kept = ~is_error | (rng.random(len(is_error)) < odds_of(shares[bands]) / odds_of(trained_share))
    confidence = fit_confidence(answer.summary[kept], _dots(answer.direction, truth)[kept], rng)
    blend = replace(blend, corrector=corrector._replace(shifts=corrector.shifts + shifts), confidence=confidence)
    return replace(blend, role_means=fit_role_means(lexicon, space, unsure, partial(impute_missing, blend, usage)))


def _mix(lexicon: Lexicon, usage: Usage, ranker: Layers, words: Described, queries: Queries) -> Mix:
    def mix(span: slice) -> Mix:
        directions = directions_of(usage.space, words.donors[span], queries.contexts[span])
        return mix_donors(ranker, words.donors[span], words.features[span], directions)

    mixes = parallel_map(mix, spans(len(words.donors), block_size(lexicon)))
    return Mix(*map(np.concatenate, zip(*mixes, strict=True)))


def _dots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("nd,nd->n", left, right)
