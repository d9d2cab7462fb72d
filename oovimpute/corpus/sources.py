"""Turn files, tables and iterables into one stream of documents."""

import io
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import Any

from oovimpute.core.errors import OovImputeError, excerpt, word_list
from oovimpute.core.streams import content_suffix
from oovimpute.corpus.columns import Columns
from oovimpute.corpus.files import SUFFIXES, cells_of, list_files, read_file, read_text
from oovimpute.corpus.records import frame_cells, plain_values
from oovimpute.corpus.text import Text

Document = str | list[str]


@dataclass(frozen=True)
class Texts:
    """Documents that are taken as they are, whatever they look like."""

    texts: Iterable[Any]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.texts)


def read_documents(corpus: Any, columns: Columns, encoding: str) -> Iterator[Document]:
    if isinstance(corpus, str | PathLike):
        corpus = [Path(corpus)]
    if hasattr(corpus, "to_delayed") or _is_dict_of_tables(corpus):  # Dask's partitions, or a dataset's splits.
        parts = corpus.values() if isinstance(corpus, Mapping) else (part.compute() for part in corpus.to_delayed())
        for part in parts:
            yield from read_documents(part, columns, encoding)
    elif isinstance(corpus, io.RawIOBase | io.BufferedIOBase):
        yield from _documents(read_file(corpus, columns, encoding), columns, encoding, "the stream: ")  # type: ignore[arg-type]
    else:
        yield from _documents(_items(corpus, columns), columns, encoding, "")


def _is_dict_of_tables(corpus: Any) -> bool:
    return isinstance(corpus, Mapping) and bool(corpus) and all(hasattr(v, "column_names") for v in corpus.values())


def _items(corpus: Any, columns: Columns) -> Iterable[Any]:
    if isinstance(corpus, io.TextIOBase) and columns.wanted:
        return read_text(Text(Path(str(getattr(corpus, "name", "the stream"))), corpus), columns)  # type: ignore[arg-type]
    if hasattr(corpus, "collect_batches"):  # A lazy frame of polars.
        return (cell for batch in corpus.collect_batches() for cell in frame_cells(batch, columns))
    is_dataset = hasattr(corpus, "column_names") and hasattr(corpus, "__len__")
    if isinstance(corpus, Mapping) or hasattr(corpus, "columns") or is_dataset:
        return frame_cells(corpus, columns)
    if isinstance(corpus, bytes) or not isinstance(corpus, Iterable):
        raise OovImputeError(f"a corpus is a path or an iterable of texts, not {type(corpus).__name__}")
    if isinstance(corpus, Texts):
        return cells_of("the records", plain_values(corpus.texts), columns)
    return cells_of("the records", _unless_file_names(iter(plain_values(corpus))), columns)


def _unless_file_names(items: Iterator[Any]) -> Iterator[Any]:
    """Refuse what `glob.glob` gives. The files aren't read instead, since a text must never open one."""
    first = list(islice(items, 20))
    if first and all(isinstance(item, str) and _names_a_file(item) for item in first):
        raise OovImputeError(
            f"the corpus's texts are names of files, such as {excerpt(first[0])}; to read the files, pass "
            "[pathlib.Path(name) for name in names]; to read the names, pass lists of tokens"
        )
    return chain(first, items)


def _names_a_file(text: str) -> bool:
    if len(text) > 1000 or not re.search(r"[./\\]\w", text):
        return False
    return os.path.exists(text) or (" " not in text and content_suffix(Path(text)) in SUFFIXES)  # noqa: PTH110


def _documents(items: Iterable[Any], columns: Columns, encoding: str, source: str) -> Iterator[Document]:
    for number, item in enumerate(items):
        if isinstance(item, str):
            yield item
        elif isinstance(item, PathLike):
            for file in [sys.stdin.buffer] if str(item) == "-" else list_files(Path(item)):
                yield from _documents(read_file(file, columns, encoding), columns, encoding, f"{item}: ")
        elif isinstance(item, Iterable) and not isinstance(item, bytes | Mapping):
            yield word_list(item, f"{source}the tokens of document {number}")
        elif item is None or str(item) in ("nan", "<NA>"):  # A dataframe's empty cell.
            yield ""
        else:
            kind = type(item).__name__
            raise OovImputeError(f"{source}document {number} must be a text or a list of tokens, not {kind}")
