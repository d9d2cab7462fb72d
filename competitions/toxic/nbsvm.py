"""NB-SVM (Wang and Manning, 2012): logistic regression on TF-IDF features scaled by naive Bayes log-count ratios."""

from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix, hstack
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from competitions.common.cache import Arrays
from competitions.common.workers import Fit


def nbsvm_fit(texts: list[str], labels: np.ndarray, folds: np.ndarray) -> Fit:
    return Fit(fit_nbsvm, (texts, labels, folds), [Path(__file__)])


def fit_nbsvm(texts: list[str], labels: np.ndarray, folds: np.ndarray) -> Arrays:
    """Return out-of-fold logits, and each fold's logits for the test comments. One fit, as the features are shared."""
    shared = {"min_df": 3, "sublinear_tf": True, "strip_accents": "unicode", "dtype": np.float32}
    words = TfidfVectorizer(token_pattern=r"[\w*]+|[!?]", **shared)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), **shared)
    features = hstack([kind.fit_transform(texts) for kind in (words, characters)], "csr")
    train, test = features[: len(labels)], features[len(labels) :]
    held, tests = np.empty_like(labels), np.empty((folds.max() + 1, test.shape[0], labels.shape[1]), np.float32)
    for fold in range(len(tests)):
        inside, outside = train[folds != fold], train[folds == fold]
        for column, truth in enumerate(labels[folds != fold].T):
            weights, bias = _fit_label(inside, truth)
            held[folds == fold, column], tests[fold, :, column] = outside @ weights + bias, test @ weights + bias
    return {"held": held, "test": tests}


def _fit_label(features: csr_matrix, truth: np.ndarray) -> tuple[np.ndarray, float]:
    present, absent = ((1 + features.T @ side) / (1 + side.sum()) for side in (truth, 1 - truth))
    ratios = np.log(present / absent)
    scaled = csr_matrix((features.data * ratios[features.indices], features.indices, features.indptr), features.shape)
    # The bias is a feature, so that it is penalised like the others.
    model = LogisticRegression(alpha=1 / 0.3, fit_intercept=False)
    weights = model.fit(hstack([scaled, csr_matrix(np.ones((len(truth), 1), np.float32))], "csr"), truth).coef_[0]
    return weights[:-1] * ratios, weights[-1]
