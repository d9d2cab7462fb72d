"""`load`: a table, or a stored result."""

from collections.abc import Iterable

from oovimpute.core.errors import check_count, word_list
from oovimpute.core.runtime import configured
from oovimpute.formats.batches import Request
from oovimpute.result.imputed import Imputed
from oovimpute.result.stored import holds_result, read_record
from oovimpute.vectors.sources import Source, read_vectors
from oovimpute.vectors.table import Vectors


def load(
    source: Source,
    *,
    words: Iterable[str] | None = None,
    limit: int | None = None,
    normalize: bool = False,
    encoding: str = "utf-8",
    threads: int | None = None,
    progress: bool = False,
) -> Vectors:
    """Read word vectors. A file's format and compression are told by its content.

    Parameters
    ----------
    source : path, URL, well-known name, or object
        A file holds GloVe text, word2vec text or binary, or a fastText `.bin` model, or was saved as `.oov`. A zip's
        member is "glove.6B.zip/glove.6B.50d.txt". A Hugging Face model is its folder, "hf://NAME" or
        `(model, tokenizer)`. Other objects are dicts of word to vector, data frames, and those of gensim, spaCy,
        fastText and model2vec. A result of `impute` that was saved as `.oov` comes back whole.
    words : iterable of str, optional
        Keep only these words, in the source's order. The other rows aren't parsed.
    limit : int, optional
        Read only the source's first `limit` rows.
    normalize : bool
        Scale each row to length 1. Zero rows stay zero.
    encoding : str
        The encoding of a file's words. It is never guessed.
    threads, progress
        As in `impute`.

    Returns
    -------
    Vectors
        An `Imputed`, if a saved result is read whole.

    Examples
    --------
    >>> load({"a": [3, 4], "b": [1, 0]}, limit=1, normalize=True)["a"]
    array([0.6, 0.8], dtype=float32)
    """
    if limit is not None:
        check_count("limit", limit, least=0)
    request = Request(None if words is None else set(word_list(words)), limit, encoding)
    with configured(threads, progress, uses_blas=False):
        table, stored = read_vectors(source, request, normalize)
    return Imputed(table, read_record(stored, table)) if stored is not None and holds_result(stored) else table
