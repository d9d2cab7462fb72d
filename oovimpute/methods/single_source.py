"""Baselines that use one of the blend's two kinds of evidence, with no calibration."""

import numpy as np

from oovimpute.blas import serial_blas
from oovimpute.blend.context import ContextModel
from oovimpute.blend.setting import Setting
from oovimpute.blend.spelling import SpellingIndex, fold
from oovimpute.errors import OovImputeError
from oovimpute.guesses import Evidence, Guesses, neutral_vector
from oovimpute.job import Job
from oovimpute.kernels.likeness import Pair
from oovimpute.methods.neighbours import softmax
from oovimpute.runtime import for_spans

TEMPERATURE = 0.12


@serial_blas
def spelling(job: Job) -> Guesses:
    """A softmax over the TF-IDF cosines of character n-grams, in the whole table."""
    setting, words = Setting(job.table, None, with_axes=False), fold(job.missing)
    index, guesses = SpellingIndex(job.table.words, setting.sizes > 0), _neutral(job)

    def fill(span: slice) -> None:
        donors, features, _, _ = index.match(words.part(span), np.full(span.stop - span.start, -1))
        found = np.flatnonzero(donors[:, 0] >= 0)
        donors, cosines = donors[found], features[found, :, Pair.COSINE]
        weights = softmax(np.where(donors >= 0, cosines / TEMPERATURE, -np.inf))
        directions = (weights[:, None] @ setting.space.directions(donors))[:, 0]
        vectors = setting.space.restore(directions, (weights * setting.sizes[donors]).sum(axis=1))
        guesses.put(span.start + found, Guesses.of(vectors, Evidence.SPELLING).crediting(donors, weights))

    for_spans(fill, len(job.missing), 256, "Imputing")
    return guesses


def a_la_carte(job: Job) -> Guesses:
    """À la carte (Khodak et al., 2018): a linear map of the mean context vector."""
    setting, guesses = Setting(job.table, job.corpus), _neutral(job)
    if setting.found is None or job.corpus is None:
        raise OovImputeError("this method needs a corpus")
    anchors, spots = setting.anchors(job.random()), setting.spots(job.missing)
    directions = ContextModel(job.corpus, setting.found, setting.space, anchors, view_count=1).predict(spots)
    found = np.flatnonzero(directions.any(axis=1))
    vectors = setting.space.restore(directions[found], np.median(setting.sizes[setting.usable]))
    guesses.put(found, Guesses.of(vectors, Evidence.CONTEXT))
    guesses.context_weights[found] = 1
    return guesses


def _neutral(job: Job) -> Guesses:
    return Guesses.of(np.tile(neutral_vector(job.table.array), (len(job.missing), 1)))
