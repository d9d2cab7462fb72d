"""Read word vectors from files, from the web and from other libraries' objects."""

import re
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from oovimpute.arrays import unit_rows
from oovimpute.errors import OovImputeError, check_count, word_list
from oovimpute.formats.batches import Request
from oovimpute.formats.downloads import downloaded
from oovimpute.formats.files import read_file
from oovimpute.formats.names import EXAMPLES, url_of
from oovimpute.formats.objects import from_object, read_spacy_folder
from oovimpute.runtime import configured
from oovimpute.streams import split_archive
from oovimpute.vectors import Vectors

Source = str | PathLike[str] | Mapping[str, Any] | Any
_ON_HUB = re.compile(r"hf:(?://)?(.+)")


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
        `(model, tokenizer)`. Other objects are dicts of word to vector, and those of gensim, spaCy, fastText and
        model2vec. A result of `impute` that was saved as `.oov` comes back whole.
    words : iterable of str, optional
        Keep only these words, in the source's order. The other rows aren't parsed.
    limit : int, optional
        Read only the source's first `limit` rows.
    normalize : bool
        Scale each row to length 1. Zero rows stay zero.
    encoding : str
        The encoding of a file's words. It is never guessed.
    """
    wanted = None if words is None else set(word_list(words))
    if limit is not None:
        check_count("limit", limit, least=0)
    with configured(threads, progress, uses_blas=False):
        table, is_fresh = _read(source, Request(wanted, limit, encoding))
        if not is_fresh and (wanted is not None or limit is not None or normalize):
            table = _select(table, wanted, limit)
        if normalize:  # In place, so that the table is never held twice.
            rows = table.array.view()
            rows.flags.writeable = True
            unit_rows(rows, out=rows)
            table._fasttext = None
        return table


def local_path(source: Source) -> Path | None:
    """Return the path that `source` names, if it names one. A wrong one is an error."""
    if not isinstance(source, str | PathLike) or (
        isinstance(source, str) and (url_of(source) or _ON_HUB.match(source))
    ):
        return None
    path = Path(source).expanduser()
    try:
        split_archive(path)
    except OovImputeError as error:
        if path.suffix.lower() in (".txt", ".vec", ".bin", ".oov", ".zip", ".gz") or path.is_absolute():
            raise
        others = f"a Hugging Face model is hf://NAME, and well-known names are such as {EXAMPLES}"
        raise OovImputeError(f"{error}; {others}") from error
    return path


def _read(source: Source, request: Request) -> tuple[Vectors, bool]:
    """Return a table, and whether it is a fresh one of only the wanted rows."""
    if not isinstance(source, str | PathLike):
        return from_object(source), False
    path = local_path(source)
    if path is not None and not path.is_dir():
        return read_file(path, request)
    if path is None and (url := url_of(str(source))):
        with downloaded(url) as copy:
            return read_file(copy, request)
    if path is not None and (table := read_spacy_folder(path)) is not None:
        return table, False
    from oovimpute.formats.models import read_model

    return read_model(path or _ON_HUB.sub(r"\1", str(source))), False


def _select(table: Vectors, wanted: set[str] | None, limit: int | None) -> Vectors:
    words = [word for word in table.words[:limit] if wanted is None or word in wanted]
    selected = Vectors(words, table.array[table.rows(words)])
    selected._fasttext = table._fasttext
    return selected
