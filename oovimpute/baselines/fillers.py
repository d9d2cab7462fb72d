"""What people do today: rows that ignore the word, or fastText's own answer."""

import numpy as np

from oovimpute.core.errors import OovImputeError
from oovimpute.job import Job, Outcome
from oovimpute.vectors.guesses import Evidence, Guesses, neutral_vector


def zeros(job: Job) -> Outcome:
    return Outcome(Guesses.of(np.zeros((len(job.missing), job.table.dim), np.float32)))


def mean(job: Job) -> Outcome:
    return Outcome(Guesses.of(np.tile(job.table.array.mean(axis=0, dtype=np.float64), (len(job.missing), 1))))


def random(job: Job) -> Outcome:
    """Normal noise with each dimension's mean and spread."""
    sample, rng = job.table.array[:: len(job.table) // 50_000 + 1].astype(np.float64), np.random.default_rng(job.seed)
    return Outcome(Guesses.of(rng.normal(sample.mean(axis=0), sample.std(axis=0), (len(job.missing), job.table.dim))))


def subword(job: Job) -> Outcome:
    """The mean of the word's n-gram vectors in a fastText model."""
    if (model := job.table._fasttext) is None or not job.table.has_subwords:
        raise OovImputeError('method="subword" needs a fastText .bin model with n-grams, read without normalize=')
    guesses = Guesses.of(model.unseen(job.missing), Evidence.SUBWORDS)
    if (blank := ~guesses.vectors.any(axis=1)).any():
        guesses.vectors[blank], guesses.evidence[blank] = neutral_vector(model.matrix[:10_000]), Evidence.NONE
    return Outcome(guesses)
