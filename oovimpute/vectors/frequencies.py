"""How frequent each of a table's words is in its language, whatever the order of its rows."""

from bisect import bisect_left
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from oovimpute.core.arrays import lengths
from oovimpute.core.runtime import for_spans

FEWEST_TO_JUDGE, SAMPLE = 1000, 50_000


def is_by_frequency(words: list[str]) -> bool:
    """Whether the words look sorted by frequency: not by spelling or by length, and the first are shorter."""
    sample = words[:: len(words) // 2000 + 1]
    if len(words) < FEWEST_TO_JUDGE:
        return len(words) < 12 or sample != sorted(sample)
    pairs = list(pairwise(sample))
    in_order = max(np.mean([a.lower() <= b.lower() for a, b in pairs]), np.mean([len(a) <= len(b) for a, b in pairs]))
    head, rest = (np.log1p([len(word) for word in part]) for part in (words[: max(len(words) // 100, 200)], sample))
    return bool(
        0.1 < in_order < 0.9 and rest.mean() - head.mean() > 5 * rest.std() * (1 / len(head) + 1 / len(rest)) ** 0.5
    )


def frequency_ranks(words: list[str], array: np.ndarray, count: Callable[[], np.ndarray]) -> tuple[np.ndarray, bool]:
    """Return each row's place in the order of falling frequency, and whether it is estimated.

    `count` gives the rows' counts in a corpus, or zeros.
    """
    if len(words) < FEWEST_TO_JUDGE:
        return _ranks(count()), False
    if is_by_frequency(words):
        return np.arange(len(words), dtype=np.int32), False
    ranks = _ranks(_estimate(words, array, count()))
    if np.corrcoef(np.log(ranks + 10), np.log(np.arange(len(words)) + 10))[0, 1] > 0.5:  # Sorted after all.
        return np.arange(len(words), dtype=np.int32), False
    return ranks, True


def _ranks(scores: np.ndarray) -> np.ndarray:
    ranks = np.empty(len(scores), np.int32)
    ranks[np.argsort(-scores, kind="stable")] = np.arange(len(scores))
    return ranks


def _estimate(words: list[str], array: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Rows encode frequency, in their lengths and along a few directions. Regressions find which, from two noisy signs
    of it: that other words start with a word, more than is usual for its length, and that the corpus has it.
    """
    order = sorted(range(len(words)), key=words.__getitem__)
    listed, sizes = [words[row] for row in order], np.fromiter(map(len, words), int).clip(max=40)
    extensions = np.zeros(len(words))
    for at, (word, following) in enumerate(pairwise(listed)):
        if following.startswith(word):
            extensions[order[at]] = np.log(bisect_left(listed, word + "\U0010ffff", at) - at)
    extensions -= (np.bincount(sizes, extensions) / np.bincount(sizes).clip(min=1))[sizes]

    norms = lengths(array) + 1e-30
    scale = np.log(norms / np.median(norms)).clip(-2, 2)
    of_row = np.column_stack([scale, scale**2, np.ones(len(words))]).astype(np.float32)
    sample = np.array(order[:: len(words) // SAMPLE + 1])

    def predict(target: np.ndarray, extras: np.ndarray) -> np.ndarray:
        inputs = np.hstack([4 * array[sample, :1024] / norms[sample, None].astype(np.float32), extras[sample]])
        weights = np.linalg.solve(inputs.T @ inputs + np.eye(inputs.shape[1]), inputs.T @ target[sample]).astype(
            np.float32
        )
        fitted, width = extras @ weights[-extras.shape[1] :], len(weights) - extras.shape[1]

        def add(span: slice) -> None:
            fitted[span] += 4 * (array[span, :width] @ weights[:width]) / norms[span]

        for_spans(add, len(words), 2**15)
        return _standard(fitted)

    score = predict(extensions, of_row) + 0.3 * _standard(extensions)
    if counts.any():
        extras = np.column_stack([of_row, np.log1p(sizes), extensions]).astype(np.float32)
        trust = min(1, np.count_nonzero(counts) / 5000)
        score += 1.5 * trust * predict((counts > 0).astype(np.float32), extras)
    return np.log(counts + 0.3) - 1.5 * np.log(_ranks(score) + 10)


def _standard(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / (values.std() + 1e-12)
