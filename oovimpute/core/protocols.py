"""Objects that we take, typed by what we use of them. None of their libraries has to be installed."""

from typing import Any, Protocol

import numpy as np


class Rows(Protocol):
    """An array of float32 rows, or what makes them as they are asked for."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: Any, /) -> np.ndarray: ...


class Frame(Protocol):
    """A table of pandas, polars or pyarrow."""

    @property
    def columns(self) -> Any: ...


class Partitioned(Protocol):
    """A bag or a dataframe of Dask."""

    def to_delayed(self) -> Any: ...


class DaskClient(Protocol):
    def register_plugin(self, plugin: Any, name: str | None = None) -> Any: ...


class GensimVectors(Protocol):
    index_to_key: list[str]


class GensimModel(Protocol):
    wv: GensimVectors


class SpacyPipeline(Protocol):
    vocab: Any


class FastTextModel(Protocol):
    def get_word_vector(self, word: str) -> Any: ...


class StaticModel(Protocol):
    """One of model2vec."""

    embedding: Any


class Transformer(Protocol):
    def get_input_embeddings(self) -> Any: ...


class FastTokenizer(Protocol):
    @property
    def backend_tokenizer(self) -> Any: ...
