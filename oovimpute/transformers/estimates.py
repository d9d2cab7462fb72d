"""Estimate new tokens' rows in one matrix, from spelling, contexts and their old pieces."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from oovimpute.baselines.single_source import mix_by_ngrams
from oovimpute.blend.lexicon import Lexicon
from oovimpute.blend.ridge import fit_ridge
from oovimpute.blend.space import Space
from oovimpute.blend.usage import Usage
from oovimpute.transformers.training_set import TrainingSet
from oovimpute.vectors.table import Vectors

FEWEST_HIDDEN, AXES = 200, 256
# These were chosen on gpt2's loss. The regression gives what a word means. But a model predicts a word as it would
# predict the word's first piece, and goes on from the word as it would from its last.
LAST_IN_READING, FIRST_IN_WRITING, MEAN_IN_WRITING, MEANING_IN_WRITING = 0.45, 0.5, 0.25, 0.2


class Estimate(NamedTuple):
    meaning: np.ndarray  # All that an encoder needs.
    reading: np.ndarray  # For the input of a model that generates,
    writing: np.ndarray  # and for its output layer.


def estimate(rows: np.ndarray, training: TrainingSet) -> Estimate:
    table = Vectors(training.donors, rows[list(training.donors.values())])
    centre, count = table.array.mean(axis=0), len(training.hidden_ids)
    first, last, mean = np.zeros((3, len(training.forms), rows.shape[1]), np.float32)
    for place, pieces in enumerate(training.pieces):
        if pieces:
            part = rows[pieces] - centre
            first[place], last[place], mean[place] = part[0], part[-1], part.mean(axis=0)
    meaning = mean[count:]
    if count >= FEWEST_HIDDEN and table.array.any():
        meaning = _regress(rows[training.hidden_ids] - centre, table, centre, training, [first, last, mean])
    reading = meaning + LAST_IN_READING * last[count:]
    writing = MEANING_IN_WRITING * meaning + FIRST_IN_WRITING * first[count:] + MEAN_IN_WRITING * mean[count:]
    return Estimate(centre + meaning, centre + reading, centre + writing)


def _regress(
    truth: np.ndarray, table: Vectors, centre: np.ndarray, training: TrainingSet, pieces: list[np.ndarray]
) -> np.ndarray:
    """Learn on the hidden tokens a weight for each kind of evidence, and then a linear correction."""
    count, lexicon = len(truth), Lexicon.of(table)
    evidence = [*pieces, mix_by_ngrams(lexicon, training.forms).vectors - centre]
    if np.count_nonzero(table.rows(training.corpus.words) >= 0) >= FEWEST_HIDDEN:
        usage = Usage(lexicon, training.corpus).fit(np.random.default_rng(training.seed), views=1)
        evidence.append(usage.contexts_of(training.forms).directions * np.float32(lexicon.usual_length))
    flat = np.stack([part[:count].ravel() for part in evidence])
    weights = np.linalg.lstsq(flat @ flat.T, flat @ truth.ravel(), rcond=1e-6)[0]
    draft = reduce(np.add, map(np.multiply, weights, evidence, strict=True))

    axes = Space.around(truth, np.flatnonzero(truth.any(axis=1))).axes[:, :AXES] / np.linalg.norm(truth, axis=1).mean()
    looks = [[1, f[0] == " ", f.strip()[:1].isupper(), f.isupper(), f.strip().isdigit()] for f in training.forms]
    inputs = np.hstack([*(part @ axes for part in (draft, *pieces[:2])), np.array(looks, np.float32)])
    return draft[count:] + inputs[count:] @ fit_ridge(inputs[:count], truth - draft[:count])
