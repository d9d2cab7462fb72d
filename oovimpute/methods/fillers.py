"""What people do today: rows that ignore the word."""

import numpy as np

from oovimpute.guesses import Guesses
from oovimpute.job import Job


def zeros(job: Job) -> Guesses:
    return Guesses.of(np.zeros((len(job.missing), job.table.dim), np.float32))


def mean(job: Job) -> Guesses:
    return Guesses.of(np.tile(job.table.array.mean(axis=0, dtype=np.float64), (len(job.missing), 1)))


def random(job: Job) -> Guesses:
    """Normal noise with each dimension's mean and spread."""
    sample = job.table.array[:: len(job.table) // 50_000 + 1].astype(np.float64)
    return Guesses.of(job.random().normal(sample.mean(axis=0), sample.std(axis=0), (len(job.missing), job.table.dim)))
