"""Take vectors from other libraries' objects, which are told by their module's name."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from oovimpute.core.arrays import as_rows
from oovimpute.core.errors import OovImputeError, require
from oovimpute.formats.batches import Request, gather
from oovimpute.vectors.table import Vectors


def from_object(source: Any) -> Vectors:
    if isinstance(source, Vectors):
        return source
    if isinstance(source, Mapping):
        if not source:
            raise OovImputeError("the dict of vectors is empty")
        return Vectors(source, as_rows(list(source.values()), "the dict's vectors"))
    library = next((kind.__module__.split(".")[0] for kind in type(source).__mro__ if _is_known(kind)), None)
    if library is not None:
        return _READERS[library](source)
    if hasattr(source, "index_to_key") and hasattr(source, "vectors"):
        return _from_gensim(source)
    if isinstance(source, tuple) and len(source) == 2 and hasattr(source[0], "get_input_embeddings"):
        from oovimpute.vectors.models import from_transformer

        return from_transformer(*source)
    if hasattr(source, "columns"):
        from oovimpute.formats.frames import arrow_errors, open_frame

        with arrow_errors(name := Path(f"the {type(source).__name__}")):
            return Vectors._checked(*gather(open_frame(name, source), Request()))
    raise OovImputeError(
        "vectors come from a path, a URL, a dict, a data frame, (model, tokenizer), or an object of gensim, spaCy, "
        f"fastText or model2vec, not {type(source).__name__}"
    )


def _is_known(kind: type) -> bool:
    return kind.__module__.split(".")[0] in _READERS


def _with_ngrams(table: Vectors, buckets: np.ndarray, shortest: int, longest: int) -> Vectors:
    from oovimpute.formats.ngrams import Model

    table._fasttext = Model(
        "the fastText model", np.ascontiguousarray(buckets, np.float32), 0, max(shortest, 1), longest
    )
    return table


def _from_gensim(source: Any) -> Vectors:
    keyed = getattr(source, "wv", source)
    if not hasattr(keyed, "index_to_key"):
        raise OovImputeError(f"gensim's {type(source).__name__} has no word vectors")
    table = Vectors(keyed.index_to_key, keyed.vectors)
    if getattr(keyed, "bucket", 0):
        return _with_ngrams(table, keyed.vectors_ngrams, keyed.min_n, keyed.max_n)
    return table


def _from_fasttext(model: Any) -> Vectors:
    words, settings = model.get_words(on_unicode_error="replace"), model.f.getArgs()
    table = Vectors(words, np.array([model.get_word_vector(word) for word in words]))
    if model.is_quantized():
        return table
    return _with_ngrams(table, model.get_input_matrix()[len(words) :], settings.minn, settings.maxn)


def _from_spacy(source: Any) -> Vectors:
    """Read a pipeline, its vocabulary or its vectors. Several words may share a row."""
    vocabulary = getattr(source, "vocab", source)
    vectors = getattr(vocabulary, "vectors", vocabulary)
    if not getattr(vectors, "key2row", None):
        raise OovImputeError("this spaCy object has no table of word vectors (small and floret pipelines have none)")
    pairs = sorted(vectors.key2row.items(), key=lambda pair: pair[1])
    try:
        words = [vectors.strings[key] for key, _ in pairs]
    except KeyError as error:
        raise OovImputeError(
            "these spaCy vectors have lost their words; pass the pipeline that they belong to"
        ) from error
    data = vectors.data.get() if hasattr(vectors.data, "get") else vectors.data  # From a GPU.
    return Vectors(words, data[[row for _, row in pairs]])


def read_spacy_folder(folder: Path) -> Vectors | None:
    """Read a saved pipeline, its vocabulary or its package, if the folder is one. None of its code is run."""
    found = [*folder.glob("key2row"), *folder.glob("vocab/key2row"), *folder.glob("*/vocab/key2row")]
    if len(found) != 1:
        return None
    vocabulary = require("spacy.vocab", f"{folder}: reading a spaCy pipeline", "spacy").Vocab()
    try:
        vocabulary.from_disk(found[0].parent, exclude=["lookups"])
    except Exception as error:  # Of msgpack, JSON, numpy or spaCy.
        raise OovImputeError(f"{folder}: can't read this spaCy pipeline: {error}") from error
    return _from_spacy(vocabulary)


def _from_model2vec(model: Any) -> Vectors:
    from oovimpute.vectors.models import word_rows

    extras = (getattr(model, name, None) for name in ("token_mapping", "weights"))
    return word_rows(model.tokenizer, model.embedding, *extras)


_READERS = {"gensim": _from_gensim, "fasttext": _from_fasttext, "spacy": _from_spacy, "model2vec": _from_model2vec}
