"""fastText's own answer for a word that it never saw: the mean of its n-grams' vectors."""

from oovimpute.errors import OovImputeError
from oovimpute.guesses import Evidence, Guesses, neutral_vector
from oovimpute.job import Job


def subword(job: Job) -> Guesses:
    model = job.table._fasttext
    if model is None or not job.table.has_subwords:
        raise OovImputeError('method="subword" needs a fastText .bin model with n-grams, read without normalize=')
    guesses = Guesses.of(model.vectors([word.encode(errors="replace") for word in job.missing]), Evidence.SPELLING)
    blank = ~guesses.vectors.any(axis=1)
    if blank.any():
        guesses.vectors[blank], guesses.evidence[blank] = neutral_vector(model.matrix), Evidence.NONE
    return guesses
