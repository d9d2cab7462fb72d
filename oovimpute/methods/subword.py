"""fastText's own answer for a word that it never saw: the mean of its n-grams' vectors."""

import numpy as np

from oovimpute.errors import OovImputeError
from oovimpute.guesses import Evidence, Guesses, neutral_vector
from oovimpute.job import Job
from oovimpute.vectors import Vectors


def subword_rows(table: Vectors, words: list[str]) -> np.ndarray:
    if table._fasttext is None or not table.has_subwords:
        raise OovImputeError('method="subword" needs a fastText .bin model with n-grams, read without normalize=')
    return table._fasttext.vectors([word.encode(table._fasttext.encoding, "replace") for word in words])


def subword(job: Job) -> Guesses:
    guesses = Guesses.of(subword_rows(job.table, job.missing), Evidence.SUBWORDS)
    blank = ~guesses.vectors.any(axis=1)
    if blank.any() and job.table._fasttext is not None:
        sample = job.table._fasttext.matrix[:10_000]
        guesses.vectors[blank], guesses.evidence[blank] = neutral_vector(sample), Evidence.NONE
    return guesses
