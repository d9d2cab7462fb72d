"""Calibrate a blend on words whose vectors are known, and impute the missing ones."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from oovimpute.blas import serial_blas
from oovimpute.blend.context import SPOTS_PER_PASS, ContextModel
from oovimpute.blend.evidence import EDIT_COLUMNS, WIDTH, Queries, Witness
from oovimpute.blend.examples import Examples, make_examples
from oovimpute.blend.model import VALUES_PER_BLOCK, Blend, Draft, correction_inputs, draft, expected_cosine
from oovimpute.blend.morphology import EditWorth, common_affixes
from oovimpute.blend.network import Layers
from oovimpute.blend.occurrences import Occurrences
from oovimpute.blend.ranker import fit_judge, fit_ranker
from oovimpute.blend.ridge import fit_ridge
from oovimpute.blend.setting import Setting
from oovimpute.blend.space import normalised
from oovimpute.blend.spelling import DONORS, fold
from oovimpute.blend.subwords import add_subwords
from oovimpute.guesses import Guesses
from oovimpute.job import Job
from oovimpute.runtime import for_spans, parallel_map, progress_bar, spans
from oovimpute.vectors import Vectors

WORDS_PER_TASK = 2**13


@serial_blas
def fit_blend(job: Job) -> tuple[Guesses, Blend]:
    # Without its n-grams, which would make the blend gigabytes larger to send or to pickle.
    setting, random = Setting(Vectors._sharing(job.table), job.corpus), job.random()
    table, found, space = setting.table, setting.found, setting.space
    anchors = setting.anchors(random)
    examples = make_examples(table, setting.usable, found, anchors, random)
    contexts, known = None, np.empty((0, table.dim), np.float32)
    if found is not None and job.corpus is not None:
        contexts = ContextModel(job.corpus, found, space, anchors)
        # The regression has seen the anchors' own vectors, which it can't have for a missing word.
        known = np.vstack([contexts.left_out[: examples.anchors], contexts.predict(examples.spots[examples.anchors :])])
        del contexts.left_out

    witness = Witness(table, space, setting.sizes, setting.counts)
    blend = _calibrate(
        witness, found, examples, Queries(fold(examples.words), examples.hidden, examples.spots, known), random
    )
    del known
    guesses = _impute(job, partial(blend.guess, found=found), setting.spots(job.missing), contexts)
    if job.table.has_subwords:
        add_subwords(guesses, job, space)
    return guesses, blend


def _impute(job: Job, guess: Callable[..., Guesses], spots: np.ndarray, contexts: ContextModel | None) -> Guesses:
    """Go through the missing words a part at a time, so that only the result grows with their number."""

    def calls() -> Iterator[tuple[list[str], np.ndarray, np.ndarray | None]]:
        for part in spans(len(spots), SPOTS_PER_PASS):
            predicted = None if contexts is None else contexts.predict(spots[part])
            for span in spans(part.stop - part.start, WORDS_PER_TASK):
                words = job.missing[part.start + span.start : part.start + span.stop]
                yield words, spots[part][span], None if predicted is None else predicted[span]

    guesses, done = Guesses.of(np.empty((len(spots), job.table.dim), np.float32)), 0
    with job.sharing(guess) as starmap, progress_bar("Imputing", len(spots), " words") as advance:
        for part in starmap(calls()):
            guesses.put(slice(done, done := done + len(part.vectors)), part)
            advance(len(part.vectors))
    return guesses


def _calibrate(
    witness: Witness, found: Occurrences | None, examples: Examples, queries: Queries, random: np.random.Generator
) -> Blend:
    truth = np.concatenate(
        [
            normalised(witness.space.directions(examples.targets[span]).sum(axis=1))
            for span in spans(len(queries.hidden), 1024)
        ]
    )
    edit_worth, ranker, donors, rough = _learn_weights(witness, found, queries, truth, random)
    judge = fit_judge(rough.summary, np.einsum("nd,nd->n", rough.direction, truth), random)
    confidence, affixes = expected_cosine(judge, rough), common_affixes(queries.spellings)
    inputs = np.empty((len(truth), witness.space.axes.shape[1] + len(affixes)), np.float32)

    def describe(span: slice) -> None:
        part = Draft(*(values[span] for values in rough))
        inputs[span] = correction_inputs(
            witness, affixes, queries.spellings.part(span), donors[span], part, confidence[span]
        )

    for_spans(describe, len(truth), 512)
    correction = fit_ridge(inputs, truth - confidence[:, None] * rough.direction)
    return Blend(witness, edit_worth, ranker, judge, affixes, correction)


def _learn_weights(
    witness: Witness, found: Occurrences | None, queries: Queries, truth: np.ndarray, random: np.random.Generator
) -> tuple[EditWorth, Layers, np.ndarray, Draft]:
    count, block = len(truth), min(256, VALUES_PER_BLOCK // truth.shape[1])
    donors, edits = np.empty((count, DONORS), np.int64), np.empty((count, DONORS), np.int64)
    features = np.empty((count, DONORS, WIDTH), np.float32)
    grams, cosines = np.empty((count, DONORS + 1, DONORS + 1), np.float32), np.empty((count, DONORS + 1), np.float32)

    def gather(span: slice) -> None:
        donors[span], edits[span], features[span], directions = witness.gather(queries.part(span), found)
        grams[span] = directions @ directions.transpose(0, 2, 1)
        cosines[span] = (directions @ truth[span, :, None])[..., 0]

    for_spans(gather, count, block, "Calibrating")
    edit_worth, features[..., EDIT_COLUMNS] = EditWorth.fit(edits, cosines[:, :-1])
    ranker = fit_ranker(features, donors >= 0, grams, cosines, random)
    grams.resize(0, refcheck=False)

    def weigh_span(span: slice) -> Draft:
        return draft(ranker, donors[span], features[span], witness.directions(donors[span], queries.contexts[span]))

    drafts = parallel_map(weigh_span, spans(count, block))
    return edit_worth, ranker, donors, Draft(*map(np.concatenate, zip(*drafts, strict=True)))
