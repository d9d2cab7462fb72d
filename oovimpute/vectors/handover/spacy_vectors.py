"""spaCy's interface for custom vectors, answering for any word."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import srsly
from spacy.strings import get_string_id
from spacy.vectors import BaseVectors, Vectors
from thinc.api import get_array_module, to_numpy

from oovimpute.core.errors import OovImputeError
from oovimpute.vectors.handover import Table, is_same_space

REGISTERED_NAME, FILE = "oovimpute.Vectors.v1", "oovimpute.oov"


def to_spacy(table: Table, nlp: Any, replace: bool) -> Any:
    strings, own = nlp.vocab.strings, getattr(nlp.vocab.vectors, "own", nlp.vocab.vectors)
    keeps = not replace and is_same_space(table, partial(_row_of, own))
    trained = [name for name, component in nlp.components if _reads_vectors(component)]
    if not keeps and not replace and trained and own.size:
        raise OovImputeError(
            f"the pipeline's {', '.join(trained)} were trained on its own vectors, and these are of another space; "
            "impute from the pipeline itself, or pass replace=True and train them again"
        )
    if not keeps:
        own = Vectors(strings=strings, data=table.array.copy(), keys=[*map(strings.add, table.words)])
    elif not table._answers_any_word():
        _add_words(own, table)
    nlp.vocab.vectors = ImputingVectors(own, table) if table._answers_any_word() else own
    nlp.config["nlp"]["vectors"] = {"@vectors": REGISTERED_NAME if table._answers_any_word() else "spacy.Vectors.v1"}
    return nlp


def _row_of(vectors: Any, word: str) -> np.ndarray | None:
    row = getattr(vectors, "key2row", {}).get(get_string_id(word))
    return None if row is None else to_numpy(vectors.data[row])


def _reads_vectors(component: Any) -> bool:
    model = getattr(component, "model", None)
    return hasattr(model, "walk") and any(layer.name == "static_vectors" for layer in model.walk())  # type: ignore[union-attr]


def _add_words(vectors: Vectors, table: Table) -> None:
    new, first = [word for word in table.words if get_string_id(word) not in vectors], len(vectors)
    arrays = get_array_module(vectors.data)
    vectors.data = arrays.concatenate([vectors.data, arrays.asarray(table.matrix(new))])
    for row, word in enumerate(new, first):
        vectors.add(vectors.strings.add(word), row=row)


class ImputingVectors(BaseVectors):
    """A pipeline's `own` vectors, and a result for all other words. White space keeps its zeros."""

    def __init__(self, own: Vectors, result: Table, load: Callable[[Path], Table] | None = None) -> None:
        self.own, self.result, self._load, self._stores = own, result, load, [own.strings]

    def __getattr__(self, name: str) -> Any:
        """spaCy reads more than `BaseVectors` declares, such as `data`, `key2row` and `attr`."""
        return getattr(self.own, name)

    def __reduce__(self) -> tuple[object, ...]:
        return _unpickle, (self.own, self.result, self._stores)

    @property
    def strings(self) -> Any:
        return self._stores[-1]

    @strings.setter
    def strings(self, strings: Any) -> None:
        # An unpickled vocabulary sets one store here, and then takes another for itself. So none is forgotten.
        self.own.strings, self._stores = strings, [*(store for store in self._stores if store is not strings), strings]

    name = property(lambda self: self.own.name, lambda self, name: setattr(self.own, "name", name))
    shape = property(lambda self: self.own.shape)
    size = property(lambda self: self.own.size)
    is_full = property(lambda self: self.own.is_full)
    vectors_length = property(lambda self: self.own.shape[1])

    def __len__(self) -> int:
        return len(self.own)

    def __iter__(self) -> Any:
        return iter(self.own)

    def __contains__(self, key: str | int) -> bool:
        return get_string_id(key) in self.own or bool(self._word(key).strip())

    def __getitem__(self, key: str | int) -> Any:
        return self.own[key] if get_string_id(key) in self.own else self.get_batch([key])[0]

    def get_batch(self, keys: Iterable[str | int]) -> Any:
        listed = keys.tolist() if hasattr(keys, "tolist") else list(keys)
        rows = np.array([self.own.key2row.get(get_string_id(key), -1) for key in listed], np.int64)
        vectors, others = self.own.data[rows], np.flatnonzero(rows < 0)
        words = [self._word(listed[at]) for at in others.tolist()]
        imputed = self.result.embed(words) * np.array([bool(word.strip()) for word in words], bool)[:, None]
        vectors[others] = get_array_module(vectors).asarray(imputed)
        return vectors

    def add(self, key: str | int, **options: Any) -> int:
        if self.own.is_full and "row" not in options and get_string_id(key) not in self.own:
            self.own.resize((len(self.own) * 13 // 10 + 100, self.own.shape[1]))
        return self.own.add(key, **options)

    def to_ops(self, ops: Any) -> None:
        self.own.to_ops(ops)

    def to_disk(self, path: str | Path, **options: Any) -> None:
        self.own.to_disk(path, **options)
        self.result.save(Path(path) / FILE, compact=self.result._is_compact)

    def from_disk(self, path: str | Path, **options: Any) -> ImputingVectors:
        self.own.from_disk(path, **options)
        self.result = self.result if self._load is None else self._load(Path(path) / FILE)
        return self

    def to_bytes(self, **options: Any) -> bytes:
        with TemporaryDirectory() as folder:
            self.result.save(path := Path(folder) / FILE, compact=self.result._is_compact)
            return srsly.msgpack_dumps({"own": self.own.to_bytes(**options), "result": path.read_bytes()})

    def from_bytes(self, data: bytes, **options: Any) -> ImputingVectors:
        parts = srsly.msgpack_loads(data)
        self.own.from_bytes(parts["own"], **options)
        with TemporaryDirectory() as folder:
            (path := Path(folder) / FILE).write_bytes(parts["result"])
            self.result = self.result if self._load is None else self._load(path)
        return self

    def _word(self, key: str | int) -> str:
        return key if isinstance(key, str) else next((store[key] for store in self._stores if key in store), "")


def _unpickle(own: Vectors, result: Table, stores: list[Any]) -> ImputingVectors:
    vectors = ImputingVectors(own, result)
    vectors._stores = stores
    return vectors
