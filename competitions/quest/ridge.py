"""Kernel ridge regression over a frozen encoder's features, TF-IDF and the row's own features."""

from pathlib import Path

import numpy as np
import torch
from sklearn.feature_extraction.text import TfidfVectorizer

from competitions.common.cache import Arrays, load_arrays
from competitions.common.workers import Fit
from competitions.quest.data import PARTS

PENALTIES = (0.25, 0.7, 2.0, 6.0, 20.0)
# How much each pooled vector, and each text's TF-IDF, counts for the two kinds of target.
POOL_WEIGHTS = {"question": (1.0, 1.0, 0.7, 0.3, 0.1), "answer": (0.4, 0.3, 0.1, 1.5, 0.5)}
TEXT_WEIGHTS = {"question": (1.0, 1.0, 0.1, 0.1), "answer": (0.3, 0.2, 1.0, 0.5)}
WORDS_SHARE, FEATURES_SHARE = 0.6, 0.25


def ridge_fit(rows: Path, features: Path | None, texts: list[list[str]], part: str) -> Fit:
    """`texts` are the titles, the bodies, the answers and any comments on them."""
    return Fit(fit_ridge, (rows, features, texts, part), [Path(__file__)])


def fit_ridge(rows: Path, features: Path | None, texts: list[list[str]], part: str) -> Arrays:
    """Fit all the folds, which share their kernel."""
    data = load_arrays(rows)
    kernel = FEATURES_SHARE * _gaussian(data["features"]) + WORDS_SHARE * _of_words(texts, TEXT_WEIGHTS[part])
    if features is not None:
        pooled = load_arrays(features)["pooled"]
        weights = np.sqrt(POOL_WEIGHTS[part], dtype=np.float32)[:, None]
        # The lower layers hold wording and style, the upper ones meaning.
        bands = [
            pooled[:, own].mean(axis=1, dtype=np.float32) * weights
            for own in np.array_split(np.arange(pooled.shape[1]), 3)
        ]
        kernel += _gaussian(np.hstack(bands).reshape(len(pooled), -1))
    labels, folds = data["labels"][:, PARTS[part]], data["folds"]
    held, tests = np.empty(labels.shape), []
    for fold in range(folds.max() + 1):
        inside = np.flatnonzero(folds != fold)
        mean = labels[inside].mean(axis=0)
        predicted = mean + kernel[:, inside] @ _solve(
            kernel[np.ix_(inside, inside)], labels[inside] - mean, data["questions"][inside]
        )
        held[folds == fold] = predicted[: len(folds)][folds == fold]
        tests.append(predicted[len(folds) :])
    return {"held": held, "test": np.stack(tests)}


def _gaussian(values: np.ndarray) -> np.ndarray:
    products = values @ values.T
    squares = np.diag(products) / 2
    return np.exp((products - squares - squares[:, None]) / (4 * squares.mean() + 1e-9)) * 2


def _of_words(texts: list[list[str]], weights: tuple[float, ...]) -> np.ndarray:
    kernel = np.zeros((len(texts[0]),) * 2, np.float32)
    for column, weight in zip(texts, weights, strict=False):
        # Marks count as words: "?" and "how do" say more here than any topic.
        vectorizer = TfidfVectorizer(
            token_pattern=r"\w+|[^\w\s]", ngram_range=(1, 2), sublinear_tf=True, dtype=np.float32
        )
        rows = vectorizer.fit_transform(f"^ {text}" for text in column)
        kernel += weight / sum(weights[:3]) * (rows @ rows.T).toarray()
    return kernel


def _solve(kernel: np.ndarray, targets: np.ndarray, questions: np.ndarray) -> np.ndarray:
    """Return dual weights. Each target's penalty is the best for training rows when their own question is left out."""
    order = np.argsort(questions, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(questions[order])) + 1)
    by_size = [np.stack([rows for rows in groups if len(rows) == size]) for size in sorted(set(map(len, groups)))]
    duals, errors, targets = [], [], targets.astype(np.float32)
    for penalty in PENALTIES:
        inverse = torch.cholesky_inverse(
            torch.linalg.cholesky(torch.from_numpy(kernel) + penalty * torch.eye(len(kernel)))
        ).numpy()
        duals.append(inverse @ targets)
        residuals = (np.linalg.solve(inverse[rows[:, :, None], rows[:, None]], duals[-1][rows]) for rows in by_size)
        errors.append(sum(np.square(own).sum(axis=(0, 1)) for own in residuals))
    return np.take_along_axis(np.stack(duals), np.argmin(errors, axis=0)[None, None], axis=0)[0]
