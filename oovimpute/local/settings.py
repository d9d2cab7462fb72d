"""What every trainer is told. The constants are fastText's defaults."""

from typing import NamedTuple

TRAINER_NAMES = ("builtin", "fasttext", "gensim")
LEARNING_RATE = 0.05
SAMPLING_THRESHOLD = 1e-4
SHORTEST_NGRAM, LONGEST_NGRAM = 3, 6


class Settings(NamedTuple):
    dim: int
    negatives: int
    epochs: int
    min_count: int
    window: int
    seed: int
