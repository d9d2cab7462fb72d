"""Train word vectors on the user's own corpus."""

from collections.abc import Iterable

from oovimpute.core.arrays import MAX_DIM
from oovimpute.core.errors import OovImputeError, check_choice, check_count
from oovimpute.core.runtime import configured
from oovimpute.corpus import CorpusSource, Tokenizer, read_corpus
from oovimpute.local.external import train_fasttext, train_gensim
from oovimpute.local.settings import TRAINER_NAMES, Settings
from oovimpute.vectors.table import Vectors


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

    Parameters
    ----------
    corpus, columns, tokenizer, lowercase, encoding
        As in `read_corpus`.
    dim, negatives, epochs, window : int
        The length of a vector, the noise words for each pair, the passes, and the most context words on each side.
    min_count : int
        Rarer words aren't trained on, and get the vectors of their n-grams.
    trainer : "builtin", "fasttext" or "gensim"
        The first gives the same result for the same `seed` and number of `threads`.
    seed, threads, progress
        As in `impute`.

    Returns
    -------
    Vectors

    Examples
    --------
    >>> train_local(["a rose is a rose"], dim=8)
    <Vectors: 3 words x 8>
    """
    from oovimpute.local.skipgram import train_skipgram
    from oovimpute.local.skipgram_kernels import MAX_WINDOW  # By need: `impute` checks its options without numba.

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
