"""Calibrate a blend on words whose vectors are known, and impute the missing ones."""

import numpy as np

from oovimpute.blend.context import Occurrences, predict_from_contexts
from oovimpute.blend.evidence import EDIT_COLUMNS, WIDTH, Queries, Witness
from oovimpute.blend.examples import Examples, make_examples
from oovimpute.blend.model import VALUES_PER_BLOCK, Blend, Draft, correction_inputs, draft, expected_cosine
from oovimpute.blend.morphology import EditWorth, common_affixes
from oovimpute.blend.network import Layers
from oovimpute.blend.ranker import fit_judge, fit_ranker
from oovimpute.blend.ridge import fit_ridge
from oovimpute.blend.setting import Setting
from oovimpute.blend.space import normalised
from oovimpute.blend.spelling import DONORS, fold
from oovimpute.guesses import Guesses
from oovimpute.job import Job
from oovimpute.runtime import for_spans, parallel_map, serial_blas, spans


@serial_blas
def fit_blend(job: Job) -> tuple[Guesses, Blend]:
    setting, missing, random = Setting(job.table, job.corpus), job.missing, job.random()
    table, found, space = setting.table, setting.found, setting.space
    anchors = setting.anchors(random)
    examples = make_examples(table, setting.usable, found, anchors, random)
    spots = setting.spots(missing)
    known_contexts = contexts = np.empty((0, table.dim), np.float32)
    if found is not None:
        left_out, predicted = predict_from_contexts(found, space, anchors, np.concatenate([examples.spots, spots]))
        known_contexts, contexts = predicted[: len(examples.words)], predicted[len(examples.words) :]
        # The regression has seen the anchors' own vectors, which it can't have for a missing word.
        known_contexts[: examples.anchors] = left_out[: examples.anchors]
        del left_out

    witness = Witness(table, space, setting.sizes, setting.counts)
    queries = Queries(fold(examples.words), examples.hidden, examples.spots, known_contexts)
    blend = _calibrate(witness, found, examples, queries, random)
    return blend.guess(missing, found, spots, contexts), blend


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
