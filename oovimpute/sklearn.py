"""A scikit-learn transformer from texts to vectors."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from oovimpute.core.errors import OovImputeError, check_choice, require
from oovimpute.corpus import Tokenizer, read_whole
from oovimpute.corpus.numbering import Reading
from oovimpute.corpus.sources import Texts
from oovimpute.pipeline import impute
from oovimpute.result.pretrained import Pretrained
from oovimpute.vectors.sources import Source

require("sklearn", "oovimpute.sklearn", "scikit-learn")
from sklearn.base import BaseEstimator, TransformerMixin  # noqa: E402
from sklearn.utils.validation import check_is_fitted  # noqa: E402

METHODS = ("blend", "spelling", "subword", "mean", "zeros")  # Those that can answer for words first met later.


class TextVectorizer(TransformerMixin, BaseEstimator):
    """Turn each text into the mean vector of its words, with the missing words imputed.

    `fit` calibrates on the training texts. `transform` learns nothing: new words are imputed from their spelling and
    their own text, so a text's vector doesn't depend on the texts that come with it. A text with no words gets zeros.

    Parameters
    ----------
    pretrained : anything that `load` reads
        Pass loaded `Vectors` to spare each fold of a cross-validation its own reading.
    method : "blend", "spelling", "subword", "mean" or "zeros"
    tokenizer, lowercase, seed
        As in `impute`.

    Examples
    --------
    >>> TextVectorizer({"good": [1, 0], "idea": [0, 1]}).fit_transform(["good idea"]).tolist()
    [[0.5, 0.5]]
    """

    def __init__(
        self,
        pretrained: Source,
        *,
        method: str = "blend",
        tokenizer: Tokenizer | None = None,
        lowercase: bool = False,
        seed: int = 0,
    ) -> None:
        self.pretrained, self.method, self.tokenizer = pretrained, method, tokenizer
        self.lowercase, self.seed = lowercase, seed

    def fit(self, X: Iterable[str | None], y: object = None) -> TextVectorizer:
        """Calibrate on the texts `X`, and return this vectorizer. `y` is ignored."""
        for name in ("table_", "vectors_"):  # A fit that fails leaves nothing fitted.
            self.__dict__.pop(name, None)
        check_choice("method", self.method, METHODS)
        source = Pretrained(self.pretrained)
        table, reading = source.whole(), source.reading(Reading(None, self.tokenizer, self.lowercase))
        corpus = read_whole(_column(X), reading)
        self.table_, self.vectors_ = table, impute(table, corpus, method=self.method, seed=self.seed)
        return self

    def fit_transform(self, X: Iterable[str | None], y: object = None) -> np.ndarray:
        """Calibrate on the texts `X`, and return their vectors as `transform` does."""
        texts = list(X) if isinstance(X, Iterator) else X
        return self.fit(texts).transform(texts)

    def transform(self, X: Iterable[str | None]) -> np.ndarray:
        """Return a float32 array with a row for each of the texts `X`."""
        check_is_fitted(self)
        if self.method == "blend":
            return self.vectors_.encode(_column(X).texts)
        corpus = read_whole(_column(X), self.vectors_._reading, allow_empty=True)
        return impute(self.table_, words=corpus.words or self.table_.words[:1], method=self.method).encode(corpus)

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """Return a name for each dimension."""
        check_is_fitted(self)
        return np.array([f"textvectorizer{column}" for column in range(self.table_.dim)], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _column(texts: Any) -> Texts:
    shape = getattr(texts, "shape", ())
    if isinstance(texts, str) or shape[1:] not in ((), (1,)):
        raise OovImputeError("TextVectorizer takes one column of texts")
    return Texts(np.asarray(texts, object)[:, 0] if shape[1:] else texts)
