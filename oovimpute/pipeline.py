"""The main job."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import numpy as np

from oovimpute import methods
from oovimpute.corpus import Corpus, CorpusSource, Tokenizer, read_corpus
from oovimpute.corpus.numbering import Reading
from oovimpute.corpus.shards import Sharded, spilled
from oovimpute.errors import OovImputeError, check_choice, check_count, word_list
from oovimpute.formats import Source, load, local_path
from oovimpute.job import Job
from oovimpute.local.settings import TRAINER_NAMES
from oovimpute.result import Imputed
from oovimpute.runtime import configured, spans
from oovimpute.search import check_backend
from oovimpute.vectors import Vectors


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
    client: Any = None,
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
    client : dask.distributed.Client, optional
        Run "blend" on a cluster. Workers read the files, or the partitions of a Dask bag or dataframe.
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
    check_choice("trainer", trainer, TRAINER_NAMES)
    check_backend(backend)
    if method == "auto":
        method = "nearest" if local is not None and corpus is None else "blend"
    if client is not None and (method != "blend" or not hasattr(client, "register_plugin")):
        raise OovImputeError('client= takes a Client of dask.distributed, and runs only method="blend"')
    chosen, reading = methods.METHODS[method], Reading(columns, tokenizer, lowercase, encoding)
    local_path(pretrained)  # A wrong path shows before the corpus is read.
    with configured(threads, progress), opened(corpus, reading, chosen.needs_local, client) as text:
        local = None if local is None else load(local)
        listed = [*(text.words if text else ()), *word_list(() if words is None else words), *(local or ())]
        vocabulary = list(dict.fromkeys(listed))
        if not vocabulary:
            raise OovImputeError("there are no words to give vectors to; pass a corpus, words= or local=")

        table = load(pretrained, words=None if chosen.whole_table else vocabulary)
        if not table and chosen.whole_table:
            raise OovImputeError("the pretrained table is empty")
        rows = table.rows(vocabulary)
        missing = [vocabulary[place] for place in np.flatnonzero(rows < 0)]
        guesses, blend = methods.run(method, Job(table, missing, text, local, seed, backend, trainer, client))
        counts = np.pad(text.counts, (0, len(rows) - len(text.words))) if text else np.zeros(len(rows), np.int64)
    result = Vectors(vocabulary, _among_known(guesses.vectors, table, rows))
    return Imputed(result, counts, method, missing, guesses, table.words, blend)


class Opened(NamedTuple):
    """A corpus that a caller has opened, to see its words before the job."""

    text: Sharded | None


def opened(corpus: Any, reading: Reading, in_memory: bool, client: Any) -> AbstractContextManager[Sharded | None]:
    if corpus is None or isinstance(corpus, Opened):
        return nullcontext(corpus and corpus.text)
    if in_memory or isinstance(corpus, Corpus):
        return nullcontext(read_corpus(corpus, **vars(reading)))
    if client is not None:
        from oovimpute.cluster import OnWorkers, parts_of

        if parts := parts_of(corpus, client):
            return nullcontext(OnWorkers(corpus, parts, reading, client))
    return spilled(corpus, reading)


def _among_known(imputed: np.ndarray, table: Vectors, rows: np.ndarray) -> np.ndarray:
    """Grow the imputed rows into the whole result, in place: for a large corpus they are most of the memory."""
    array, places = np.require(imputed, requirements=["C", "W", "O"]), np.flatnonzero(rows < 0)
    array.resize((len(rows), table.dim), refcheck=False)
    for span in reversed(spans(len(places), 2**12)):
        array[places[span]] = array[span].copy()
    known = np.flatnonzero(rows >= 0)
    for span in spans(len(known), 2**12):
        array[known[span]] = table.array[rows[known[span]]]
    return array
