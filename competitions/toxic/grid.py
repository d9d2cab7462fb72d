"""The first-level fits."""

from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from competitions.common.folds import Prediction, average, join_folds
from competitions.common.workers import Workers
from competitions.toxic.fitting import Task, network_fit
from competitions.toxic.nbsvm import nbsvm_fit
from competitions.toxic.networks import NETWORKS
from competitions.toxic.study import Study

NB_SVM, STUDENT = "NB-SVM", "RNN v2"


class Cell(NamedTuple):
    model: str
    embedding: str
    seed: int


Grid = dict[Cell, Prediction]


def make_embeddings(study: Study) -> dict[str, Path]:
    """Return each embedding's matrix, the pretrained ones first."""
    embeddings = study.embeddings(study.text.ids)
    return embeddings.all(study.vectors) | {"local": embeddings.local()}


def fit_published(study: Study, workers: Workers, matrices: dict[str, Path]) -> tuple[Grid, list[np.ndarray]]:
    """Fit NB-SVM, and every network on every embedding. Also return the networks' scores by epoch."""
    profile = study.profile
    cells = [Cell(m, e, seed) for e, seed, m in product(matrices, range(profile.seeds), NETWORKS)]
    linear = workers.run(NB_SVM, {0: nbsvm_fit(study.data.texts, study.data.labels, study.folds)})[0]
    fits = {}
    for cell, fold in product(cells, range(profile.folds)):
        task = Task(cell.model, matrices[cell.embedding], profile.recipe, fold, cell.seed)
        fits[cell, fold] = network_fit(study.rows, task, study.device)
    done = workers.run_folds("The four networks", fits, study.folds)
    grid = join_folds(study.folds, done)
    grid |= {Cell(NB_SVM, "", seed): Prediction(linear["held"], linear["test"]) for seed in range(profile.seeds)}
    return grid, [fit["history"] for fit in done.values()]


def fit_beyond(study: Study, workers: Workers, matrices: dict[str, Path], teachers: Grid) -> Grid:
    """Fit one network with pseudo-labels on the test comments, and one on disguised spellings."""
    profile, (embedding, matrix) = study.profile, next(iter(matrices.items()))
    # A fold's student learns only from that fold's teachers. The others have seen the rows that it is scored on.
    guesses, fits = average(teachers.values()).tests, {}
    for seed, fold in product(range(profile.seeds), range(profile.folds)):
        plain = (STUDENT, matrix, profile.recipe, fold, seed)
        tasks = {"pseudo-labels": Task(*plain, guesses[fold]), "disguises": Task(*plain, train_on_disguises=True)}
        for name, task in tasks.items():
            fits[Cell(f"{STUDENT} + {name}", embedding, seed), fold] = network_fit(study.rows, task, study.device)
    return join_folds(study.folds, workers.run_folds("Pseudo-labels and disguises", fits, study.folds))
