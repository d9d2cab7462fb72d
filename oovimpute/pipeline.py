"""The main job."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from oovimpute.core.errors import OovImputeError, check_choice, check_count, word_list
from oovimpute.core.precompiling import precompiling
from oovimpute.core.protocols import DaskClient
from oovimpute.core.runtime import configured
from oovimpute.corpus import CorpusSource, Tokenizer
from oovimpute.corpus.numbering import Reading
from oovimpute.corpus.opening import opened
from oovimpute.corpus.shards import Sharded
from oovimpute.job import Job
from oovimpute.local import train_local
from oovimpute.local.settings import TRAINER_NAMES
from oovimpute.methods import METHODS, NEED_LOCAL, NEED_ONLY_THEIR_WORDS, method_named
from oovimpute.result.assembling import assemble
from oovimpute.result.imputed import Imputed
from oovimpute.result.loading import load
from oovimpute.result.pretrained import Pretrained
from oovimpute.search import check_backend
from oovimpute.vectors.sources import Source
from oovimpute.vectors.table import Vectors


def impute(
    pretrained: Source | Pretrained,
    corpus: CorpusSource | None = None,
    *,
    words: Iterable[str] | None = None,
    local: Source | None = None,
    method: str = "auto",
    keep_table: bool = False,
    backend: str = "auto",
    columns: str | Iterable[str] | None = None,
    tokenizer: Tokenizer | None = None,
    lowercase: bool = False,
    encoding: str = "utf-8",
    trainer: str = "builtin",
    seed: int = 0,
    client: DaskClient | None = None,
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
    keep_table : bool
        Also hold every pretrained word, in its own row. The missing words follow them.
    backend, trainer : str
        As in `nearest` and `train_local`, for the methods that use local vectors.
    seed : int
        On one machine, the same seed gives identical arrays.
    client : dask.distributed.Client, optional
        Run "blend" on a cluster. Workers read the files, or the partitions of a Dask bag or dataframe.
    threads : int, optional
        By default, OMP_NUM_THREADS or else the cores that the process may use.
    progress : bool
        Show progress bars, on a terminal only.

    Returns
    -------
    Imputed
        The words' rows, where each came from, and for "blend" a model that imputes more.

    Examples
    --------
    >>> vectors = impute({"stupid": [1, 0], "idea": [0, 1]}, ["a stoopid idea"])
    >>> vectors.missing, vectors.explain("stoopid").donors
    (['a', 'stoopid'], ('stupid',))
    """
    method = _choose_method(method, corpus, local, client)
    check_count("seed", seed, least=0)
    check_choice("trainer", trainer, TRAINER_NAMES)
    check_backend(backend)
    source = pretrained if isinstance(pretrained, Pretrained) else Pretrained(pretrained)
    reading = source.reading(Reading(columns, tokenizer, lowercase, encoding), is_sent=client is not None)

    with (
        configured(threads, progress),
        prepared(source, method),
        opened(corpus, reading, method in NEED_LOCAL, client) as text,
    ):
        local = None if local is None else load(local)
        vocabulary = _list_words(text, words, local)
        table = _read_table(source, vocabulary, method in NEED_ONLY_THEIR_WORDS and not keep_table)
        missing = [word for word in vocabulary if word not in table]
        if missing and method in NEED_LOCAL and local is None and text is not None:
            local = _train_local(table, text, seed, trainer)
        fill = method_named(method if missing or method == "blend" else "zeros")
        outcome = fill(job := Job(table, missing, text, local, seed, backend, client))
        return assemble(job, outcome, vocabulary, method, reading, keep_table)


@contextmanager
def prepared(source: Pretrained, method: str) -> Iterator[None]:
    """Start on what the blend will need once the corpus is read: the whole table, and in a first run its kernels."""
    with ExitStack() as stack:
        if method in ("auto", "blend"):
            from oovimpute.blend.warm_up import SCRIPTS

            stack.enter_context(precompiling(SCRIPTS))
            source.read_ahead()
        yield


def _choose_method(method: str, corpus: object, local: object, client: object) -> str:
    check_choice("method", method, ["auto", *METHODS])
    if method == "auto":
        method = "nearest" if local is not None and corpus is None else "blend"
    if client is not None and (method != "blend" or not hasattr(client, "register_plugin")):
        raise OovImputeError('client= takes a Client of dask.distributed, and runs only method="blend"')
    return method


def _list_words(text: Sharded | None, words: Iterable[str] | None, local: Vectors | None) -> list[str]:
    listed = [*(text.words if text else ()), *word_list(() if words is None else words), *(local or ())]
    if not listed:
        raise OovImputeError("there are no words to give vectors to; pass a corpus, words= or local=")
    return list(dict.fromkeys(listed))


def _read_table(source: Pretrained, vocabulary: list[str], only_theirs: bool) -> Vectors:
    if only_theirs:
        return source.rows_of(vocabulary)
    if not (table := source.whole()):
        raise OovImputeError("the pretrained table is empty")
    return table


def _train_local(table: Vectors, text: Sharded, seed: int, trainer: str) -> Vectors:
    from oovimpute.baselines.neighbours import check_shared

    check_shared(table, text.words)
    return train_local(text, seed=seed, trainer=trainer)
