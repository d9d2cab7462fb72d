"""Train word vectors on the user's own corpus."""

from collections.abc import Iterable

from oovimpute.arrays import MAX_DIM
from oovimpute.corpus import CorpusSource, Tokenizer, read_corpus
from oovimpute.errors import OovImputeError, check_choice, check_count
from oovimpute.local.external import train_fasttext, train_gensim
from oovimpute.local.settings import TRAINER_NAMES, Settings
from oovimpute.runtime import configured
from oovimpute.vectors import Vectors


def train_local(
    corpus: CorpusSource,
    *,
    dim: int = 300,
    negatives: int = 25,
    epochs: int = 5,
    min_count: int = 1,
    window: int = 5,
    seed: int = 0,
    trainer: str = "builtin",
    columns: str | Iterable[str] | None = None,
    tokenizer: Tokenizer | None = None,
    lowercase: bool = False,
    encoding: str = "utf-8",
    threads: int | None = None,
    progress: bool = False,
) -> Vectors:
    """Return subword skip-gram vectors for every word of `corpus`.

    Words that occur fewer than `min_count` times aren't trained on, and get the vectors of their n-grams.
    `trainer` is "builtin", "fasttext" or "gensim". The first gives the same result for the same seed and number of
    threads. `read_corpus` describes the corpus and its options.
    """
    from oovimpute.kernels.skipgram import MAX_WINDOW  # By need: `impute` checks its options without numba.
    from oovimpute.local.skipgram import train_skipgram

    check_choice("trainer", trainer, TRAINER_NAMES)
    train = {"builtin": train_skipgram, "fasttext": train_fasttext, "gensim": train_gensim}[trainer]
    check_count("dim", dim, most=MAX_DIM)
    check_count("negatives", negatives, most=1000)
    check_count("window", window, most=MAX_WINDOW)
    check_count("epochs", epochs)
    check_count("min_count", min_count)
    check_count("seed", seed, least=0)
    with configured(threads, progress):
        text = read_corpus(corpus, columns=columns, tokenizer=tokenizer, lowercase=lowercase, encoding=encoding)
        if text.counts.max() < min_count:
            raise OovImputeError(f"no word of the corpus occurs min_count={min_count} times")
        return Vectors(text.words, train(text, Settings(dim, negatives, epochs, min_count, window, seed)))
