"""The main job."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

import numpy as np

from oovimpute import methods
from oovimpute.corpus import CorpusSource, Tokenizer, read_corpus
from oovimpute.errors import OovImputeError, check_choice, check_count, naming_file, word_list
from oovimpute.formats import Source, load
from oovimpute.job import Job
from oovimpute.result import Imputed
from oovimpute.runtime import configured
from oovimpute.search import check_backend


def impute(
    pretrained: Source,
    corpus: CorpusSource | None = None,
    *,
    words: Iterable[str] | None = None,
    local: Source | None = None,
    method: str = "auto",
    backend: str = "auto",
    columns: str | Iterable[str] | None = None,
    tokenizer: Tokenizer | None = None,
    lowercase: bool = False,
    encoding: str = "utf-8",
    trainer: str = "builtin",
    seed: int = 0,
    threads: int | None = None,
    progress: bool = False,
) -> Imputed:
    """Return a vector in the `pretrained` space for every word of `corpus`, `words` and `local`.

    Known words keep their pretrained rows bit for bit.

    Parameters
    ----------
    pretrained, local : anything that `load` reads
        `local` are vectors trained on your text. The methods that need them train them if you give none.
    corpus, columns, tokenizer, lowercase, encoding
        As in `read_corpus`.
    words : iterable of str, optional
        More words to cover, used as they are.
    method : str
        "blend", or a baseline: "spelling", "alacarte", "nearest", "wechsel", "focus", "mean", "random", "zeros",
        or "subword", a fastText model's own n-gram vectors.
        "auto" is "nearest" when `local` comes without a corpus, and otherwise "blend".
    backend, trainer : str
        As in `nearest` and `train_local`, for the methods that use local vectors.
    threads : int, optional
        All cores by default.
    progress : bool
        Show progress bars, on a terminal only.

    Examples
    --------
    >>> vectors = impute({"stupid": [1, 0], "idea": [0, 1]}, ["a stoopid idea"])
    >>> vectors.missing, vectors.explain("stoopid").donors
    (['a', 'stoopid'], ('stupid',))
    """
    check_choice("method", method, ["auto", *methods.METHODS])
    check_count("seed", seed, least=0)
    check_backend(backend)
    if method == "auto":
        method = "nearest" if local is not None and corpus is None else "blend"
    with configured(threads, progress):
        if isinstance(pretrained, str | PathLike):  # A wrong path shows before the corpus is read.
            with naming_file(pretrained, "read"):
                Path(pretrained).expanduser().stat()
        if corpus is not None:
            corpus = read_corpus(corpus, columns=columns, tokenizer=tokenizer, lowercase=lowercase, encoding=encoding)
        local = None if local is None else load(local)
        listed = [*(corpus.words if corpus else ()), *word_list(() if words is None else words), *(local or ())]
        vocabulary = list(dict.fromkeys(listed))
        if not vocabulary:
            raise OovImputeError("there are no words to give vectors to; pass a corpus, words= or local=")

        table = load(pretrained, words=None if methods.METHODS[method].whole_table else vocabulary)
        if not table and methods.METHODS[method].whole_table:
            raise OovImputeError("the pretrained table is empty")
        rows = table.rows(vocabulary)
        missing = [vocabulary[place] for place in np.flatnonzero(rows < 0)]
        guesses, blend = methods.run(method, Job(table, missing, corpus, local, seed, backend, trainer))

    array = table.array[rows] if table else np.empty((len(rows), table.dim), np.float32)
    array[rows < 0] = guesses.vectors
    counts = np.pad(corpus.counts, (0, len(rows) - len(corpus.words))) if corpus else np.zeros(len(rows), np.int64)
    return Imputed(vocabulary, array, counts, method, missing, guesses, table.words, blend)
