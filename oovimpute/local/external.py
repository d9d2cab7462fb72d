"""The official fastText package and gensim as trainers."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from oovimpute.core.errors import GENSIM, require
from oovimpute.core.runtime import thread_count
from oovimpute.corpus import Corpus
from oovimpute.local.settings import LEARNING_RATE, LONGEST_NGRAM, SAMPLING_THRESHOLD, SHORTEST_NGRAM, Settings

_SEPARATOR = re.compile(r"[\s\0\ud800-\udfff]")


def train_fasttext(corpus: Corpus, settings: Settings) -> np.ndarray:
    """Its Python interface takes no seed."""
    fasttext = require("fasttext", 'trainer="fasttext"')
    with _as_file(corpus) as (path, words):
        model = fasttext.train_unsupervised(
            path,
            model="skipgram",
            dim=settings.dim,
            neg=settings.negatives,
            epoch=settings.epochs,
            minCount=settings.min_count,
            ws=settings.window,
            lr=LEARNING_RATE,
            t=SAMPLING_THRESHOLD,
            minn=SHORTEST_NGRAM,
            maxn=LONGEST_NGRAM,
            label=" ",  # No word starts with a space, so none is taken for a label.
            thread=thread_count(),
            verbose=0,
        )
    return np.array([model.get_word_vector(word) for word in words])


def train_gensim(corpus: Corpus, settings: Settings) -> np.ndarray:
    models = require("gensim.models", 'trainer="gensim"', GENSIM)
    with _as_file(corpus) as (path, words):
        model = models.FastText(
            corpus_file=path,
            sg=1,
            vector_size=settings.dim,
            negative=settings.negatives,
            epochs=settings.epochs,
            min_count=settings.min_count,
            window=settings.window,
            seed=settings.seed,
            alpha=LEARNING_RATE,
            sample=SAMPLING_THRESHOLD,
            min_n=SHORTEST_NGRAM,
            max_n=LONGEST_NGRAM,
            workers=thread_count(),
        )
    return model.wv[words]


@contextmanager
def _as_file(corpus: Corpus) -> Iterator[tuple[str, list[str]]]:
    """Yield a file with a document on each line, and the words as it spells them: without white space."""
    words = [_SEPARATOR.sub("▁", word) for word in corpus.words]
    with TemporaryDirectory() as folder:
        path = Path(folder, "corpus.txt")
        with path.open("w", encoding="utf-8") as file:
            file.writelines(" ".join(tokens) + "\n" for tokens in Corpus(words, corpus.ids, corpus.bounds))
        yield str(path), words
