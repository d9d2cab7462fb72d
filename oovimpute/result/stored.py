"""A result as the arrays of an `.oov` file. docs/formats.md lists them."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from oovimpute.core.arrays import check_array
from oovimpute.core.errors import word_list
from oovimpute.formats.oov import Stored, json_array
from oovimpute.vectors.guesses import LISTED_DONORS, Evidence, Guesses
from oovimpute.vectors.table import Vectors

if TYPE_CHECKING:
    from oovimpute.blend.model import Blend

_EXPLANATIONS = Guesses._fields[1:]  # All but the vectors, which are the result's own rows.


class Record(NamedTuple):
    """How a result's rows were made."""

    settings: dict[str, Any]  # The method, and what else the job was told.
    counts: np.ndarray
    missing: list[str]
    guesses: Guesses  # Without their vectors.
    donor_words: list[str] | Callable[[], list[str]]  # A stored result reads these last two when it needs them.
    blend: "Blend | Callable[[], Blend] | None"
    tokenizer: Callable[[str], Iterable[str]] | None = None  # The user's own, which no file can hold.


def record_arrays(
    result: Vectors, record: Record, donor_words: list[str], blend: "Blend | None"
) -> dict[str, np.ndarray]:
    arrays = {
        "settings": json_array(record.settings),
        "counts": record.counts,
        "missing": result.rows(record.missing),
        "table.words": json_array(donor_words),
        **{f"guesses.{name}": getattr(record.guesses, name) for name in _EXPLANATIONS},
    }
    if blend is not None:
        from oovimpute.blend.storage import blend_arrays

        arrays |= blend_arrays(blend)
    return arrays


def holds_result(stored: Stored) -> bool:
    return bool(stored.keys() - {"words", "array"})


def read_record(stored: Stored, result: Vectors) -> Record:
    with stored.checking():
        missing = [result.words[row] for row in stored["missing"].tolist()]
        guesses = Guesses.of(result.array[:0])
        for name in _EXPLANATIONS:
            empty = getattr(guesses, name)
            found = check_array(
                stored[f"guesses.{name}"], empty.dtype, len(missing), *[LISTED_DONORS][: empty.ndim - 1]
            )
            guesses = guesses._replace(**{name: found})
        if guesses.evidence.max(initial=0) >= len(Evidence):
            raise ValueError("an explanation is out of range")
        settings = {"method": stored.json("method")} if stored.version == 1 else dict(stored.json("settings"))
        word_list([settings["method"]])
        counts = check_array(stored["counts"], np.int64, len(result))
    blend = partial(_read_blend, stored, result.dim) if "table.array" in stored else None
    return Record(settings, counts, missing, guesses, partial(_read_donor_words, stored, guesses), blend)


def _read_donor_words(stored: Stored, guesses: Guesses) -> list[str]:
    with stored.checking():
        words = word_list(stored.json("table.words"))
        if guesses.donors.max(initial=-1) >= len(words):
            raise ValueError("an explanation is out of range")
    return words


def _read_blend(stored: Stored, dim: int) -> "Blend":
    from oovimpute.blend.storage import restore_blend  # By need: it starts numba.

    with stored.checking():
        index, array = stored.table("table.")
        return restore_blend(Vectors._checked(index, check_array(array, np.float32, len(index), dim)), stored)
