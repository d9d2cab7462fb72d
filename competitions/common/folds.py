"""Cross-validation folds."""

import numpy as np


def stratified_folds(labels: np.ndarray, count: int) -> np.ndarray:
    """Return each row's fold. Rows are sorted by their labels, rarest label first, and dealt out like cards."""
    commonest_first = labels[:, np.argsort(-labels.sum(axis=0), kind="stable")]
    order = np.lexsort([np.random.default_rng(0).random(len(labels)), *commonest_first.T])
    return np.argsort(order) % count


def out_of_fold(folds: np.ndarray, parts: list[np.ndarray]) -> np.ndarray:
    """Put each fold's predictions for its own rows back in the order of the rows."""
    joined = np.empty((len(folds), *parts[0].shape[1:]), parts[0].dtype)
    joined[np.argsort(folds, kind="stable")] = np.concatenate(parts)
    return joined
