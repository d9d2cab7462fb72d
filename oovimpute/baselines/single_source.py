"""Baselines that use one of the blend's two kinds of evidence, with no calibration."""

import numpy as np

from oovimpute.baselines.neighbours import softmax
from oovimpute.blend.imputing import WORDS_PER_PASS
from oovimpute.blend.lexicon import Lexicon
from oovimpute.blend.space import Space
from oovimpute.blend.spelling.folding import fold
from oovimpute.blend.spelling.likeness_kernels import Pair
from oovimpute.blend.usage import Usage
from oovimpute.core.blas import serial_blas
from oovimpute.core.errors import OovImputeError
from oovimpute.core.runtime import for_spans, spans
from oovimpute.job import Job, Outcome
from oovimpute.vectors.guesses import Evidence, Guesses

TEMPERATURE = 0.12


def spelling(job: Job) -> Outcome:
    """A softmax over the TF-IDF cosines of character n-grams, in the whole table."""
    return Outcome(mix_by_ngrams(Lexicon.of(job.table, job.corpus), job.missing))


@serial_blas
def mix_by_ngrams(lexicon: Lexicon, words: list[str]) -> Guesses:
    index, space = lexicon.spellings, Space.around(lexicon.table.array, lexicon.donors, with_axes=False)
    spellings, guesses = fold(words), Guesses.of(np.tile(lexicon.neutral, (len(words), 1)))

    def fill(span: slice) -> None:
        matches = index.match(spellings.part(span))
        found = np.flatnonzero(matches.donors[:, 0] >= 0)
        donors, cosines = matches.donors[found], matches.features[found, :, Pair.COSINE]
        weights = softmax(np.where(donors >= 0, cosines / TEMPERATURE, -np.inf))
        directions = space.sums(donors, weights)
        vectors = space.restore(directions, (weights * lexicon.lengths[donors]).sum(axis=1))
        guesses.put(span.start + found, Guesses.of(vectors, Evidence.SPELLING).crediting(donors, weights))

    for_spans(fill, len(words), 256, "Imputing")
    return guesses


def a_la_carte(job: Job) -> Outcome:
    """À la carte (Khodak et al., 2018): a linear map of the mean context vector."""
    if job.corpus is None:
        raise OovImputeError("this method needs a corpus")
    lexicon = Lexicon.of(job.table, job.corpus)
    usage = Usage(lexicon, job.corpus).fit(np.random.default_rng(job.seed), views=1)
    guesses = Guesses.of(np.tile(lexicon.neutral, (len(job.missing), 1)))
    for part in spans(len(job.missing), WORDS_PER_PASS):
        directions = usage.contexts_of(job.missing[part]).directions
        found = np.flatnonzero(directions.any(axis=1))
        vectors = usage.space.restore(directions[found], np.full(len(found), lexicon.usual_length))
        guesses.put(part.start + found, Guesses.of(vectors, Evidence.CONTEXT))
        guesses.context_weights[part.start + found] = 1
    return Outcome(guesses)
