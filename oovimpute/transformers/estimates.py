"""Estimate new tokens' rows in one matrix, from spelling, contexts and their old pieces."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from oovimpute.blend.context import ContextModel
from oovimpute.blend.ridge import fit_ridge
from oovimpute.blend.setting import Setting
from oovimpute.blend.space import Space
from oovimpute.job import Job
from oovimpute.methods.single_source import spelling
from oovimpute.transformers.lessons import Lesson
from oovimpute.vectors import Vectors

FEWEST_HIDDEN, AXES = 200, 256
# These were chosen on gpt2's loss. The regression gives what a word means. But a model predicts a word as it would
# predict the word's first piece, and goes on from the word as it would from its last.
LAST_IN_READING, FIRST_IN_WRITING, MEAN_IN_WRITING, MEANING_IN_WRITING = 0.45, 0.5, 0.25, 0.2


class Estimate(NamedTuple):
    meaning: np.ndarray  # All that an encoder needs.
    reading: np.ndarray  # For the input of a model that generates,
    writing: np.ndarray  # and for its output layer.


def estimate(rows: np.ndarray, lesson: Lesson) -> Estimate:
    table = Vectors(lesson.donors, rows[list(lesson.donors.values())])
    centre, count = table.array.mean(axis=0), len(lesson.hidden_ids)
    first, last, mean = np.zeros((3, len(lesson.forms), rows.shape[1]), np.float32)
    for place, pieces in enumerate(lesson.pieces):
        if pieces:
            own = rows[pieces] - centre
            first[place], last[place], mean[place] = own[0], own[-1], own.mean(axis=0)
    meaning = mean[count:]
    if count >= FEWEST_HIDDEN and table.array.any():
        meaning = _regress(rows[lesson.hidden_ids] - centre, table, centre, lesson, [first, last, mean])
    reading = meaning + LAST_IN_READING * last[count:]
    writing = MEANING_IN_WRITING * meaning + FIRST_IN_WRITING * first[count:] + MEAN_IN_WRITING * mean[count:]
    return Estimate(centre + meaning, centre + reading, centre + writing)


def _regress(
    truth: np.ndarray, table: Vectors, centre: np.ndarray, lesson: Lesson, pieces: list[np.ndarray]
) -> np.ndarray:
    """Learn on the hidden tokens a weight for each kind of evidence, and then a linear correction."""
    count, job = len(truth), Job(table, lesson.forms, lesson.corpus, None, lesson.seed, "auto", "builtin")
    evidence = [*pieces, spelling(job).vectors - centre]
    if np.count_nonzero(table.rows(lesson.corpus.words) >= 0) >= FEWEST_HIDDEN:
        setting = Setting(table, lesson.corpus)
        assert setting.found is not None
        contexts = ContextModel(lesson.corpus, setting.found, setting.space, setting.anchors(job.random()))
        evidence.append(contexts.predict(setting.spots(lesson.forms)) * np.float32(np.median(setting.sizes)))
    flat = np.stack([own[:count].ravel() for own in evidence])
    weights = np.linalg.lstsq(flat @ flat.T, flat @ truth.ravel(), rcond=1e-6)[0]
    draft = reduce(np.add, map(np.multiply, weights, evidence))

    axes = Space.around(truth, np.flatnonzero(truth.any(axis=1))).axes[:, :AXES] / np.linalg.norm(truth, axis=1).mean()
    looks = [[1, f[0] == " ", f.strip()[:1].isupper(), f.isupper(), f.strip().isdigit()] for f in lesson.forms]
    inputs = np.hstack([*(own @ axes for own in (draft, *pieces[:2])), np.array(looks, np.float32)])
    return draft[count:] + inputs[count:] @ fit_ridge(inputs[:count], truth - draft[:count])
