"""A result as the arrays of an `.oov` file. docs/formats.md lists them."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from oovimpute.core.arrays import check_array, check_range
from oovimpute.core.errors import word_list
from oovimpute.formats.oov import Stored, json_array, table_arrays
from oovimpute.formats.rounding import Rounded, Shared
from oovimpute.vectors.guesses import LISTED_DONORS, Evidence, Guesses
from oovimpute.vectors.table import Vectors

if TYPE_CHECKING:
    from oovimpute.blend.model import Blend

MOST_FREQUENT = 3000  # Words of the job that a compact file rounds finely.
COMPACT_BYTES = 100_000_000  # What a compact file stays under, if its rows allow it.
_EXPLANATIONS = Guesses._fields[1:]  # All but the vectors, which are the result's own rows.


class Record(NamedTuple):
    """How a result's rows were made. A stored result reads its table and its blend when it first needs them."""

    settings: dict[str, Any]  # The method, and what else the job was told.
    counts: np.ndarray
    missing: np.ndarray  # The imputed rows.
    guesses: Guesses  # Without their vectors.
    table: Vectors | Callable[[], Vectors]  # The pretrained one. Only the blend keeps its rows, or else `keep_table`.
    blend: Blend | Callable[[Vectors], Blend] | None
    tokenizer: Callable[[str], Iterable[str]] | None = None  # The user's own, which no file can hold.
    asked: np.ndarray | None = None  # The rows of the user's words, if the whole table is among the others.


def words_only(index: Mapping[str, int]) -> Vectors:
    return Vectors._checked(index, np.empty((len(index), 0), np.float32))


def result_arrays(
    result: Vectors, record: Record, table: Vectors, blend: Blend | None, compact: bool
) -> dict[str, np.ndarray]:
    arrays = {
        "settings": json_array(record.settings),
        "counts": record.counts,
        "missing": record.missing,
        **{f"guesses.{name}": getattr(record.guesses, name) for name in _EXPLANATIONS},
        **({} if record.asked is None else {"asked": record.asked}),
    }
    if compact and table.dim:
        arrays |= _sharing_rows(result, record, table)
    else:
        arrays |= table_arrays(result._index, result._rows, compact)
        if record.asked is None:  # Otherwise the table is the result's first rows.
            arrays |= table_arrays(table._index, table._rows if table.dim else None, compact, "table.")
    if blend is not None:
        from oovimpute.blend.storage import blend_arrays

        arrays |= blend_arrays(blend, COMPACT_BYTES - sum(a.nbytes for a in arrays.values()) if compact else None)
    return arrays


def _sharing_rows(result: Vectors, record: Record, table: Vectors) -> dict[str, np.ndarray]:
    rows = result._rows
    if not isinstance(rows, Shared):
        places, is_variant = table.rows(result), record.guesses.evidence == Evidence.VARIANT
        places[record.missing[is_variant]] = record.guesses.donors[is_variant, 0]
        own, rounded = np.flatnonzero(places < 0), Rounded.of(table._rows)
        frequent = np.argsort(-record.counts, kind="stable")[: MOST_FREQUENT * (rounded.bits < 8)]
        places[own] = len(table) + np.arange(len(own))
        places[frequent] = len(table) + len(own) + np.arange(len(frequent))
        rows = Shared(
            rounded, Rounded.of(rows[own], rounded.bits), Rounded.of(rows[frequent], 8), places.astype(np.int32)
        )
    return table_arrays(result._index, None, True) | table_arrays(table._index, None, True, "table.") | rows.arrays()


def holds_result(stored: Stored) -> bool:
    return any(not name.startswith(("words", "array", "rounded.")) for name in stored)


def read_record(stored: Stored, result: Vectors) -> Record:
    with stored.checking():
        missing = check_range(check_array(stored["missing"], np.int64, len(stored["missing"])), len(result))
        guesses = Guesses.of(np.empty((0, result.dim)))
        for name in _EXPLANATIONS:
            empty = getattr(guesses, name)
            shape = (len(missing), LISTED_DONORS)[: empty.ndim]
            guesses = guesses._replace(**{name: check_array(stored[f"guesses.{name}"], empty.dtype, *shape)})
        check_range(guesses.evidence, len(Evidence))
        settings = {"method": stored.json("method")} if stored.version == 1 else dict(stored.json("settings"))
        word_list([settings["method"]])
        counts = check_array(stored["counts"], np.int64, len(result))
        asked = check_range(stored["asked"], len(result)) if "asked" in stored else None
    was_fitted = "blend.fitted_on" in stored or (stored.version == 1 and "table.array" in stored)
    table, blend = partial(_read_table, stored, result, guesses), partial(_read_blend, stored) if was_fitted else None
    return Record(settings, counts, missing, guesses, table, blend, None, asked)


def _read_table(stored: Stored, result: Vectors, guesses: Guesses) -> Vectors:
    with stored.checking():
        if isinstance(result._rows, Shared):
            table = Vectors._checked(stored.index("table."), result._rows.table)
        elif "asked" in stored:
            table = first_rows(result, len(result) - len(guesses.evidence))
        elif "table.array" in stored:
            table = Vectors._checked(*stored.table("table."))
        else:
            table = words_only(stored.index("table."))
        if table.dim not in (0, result.dim) or table._rows.shape[0] != len(table):
            raise ValueError("its table has another shape")
        check_range(guesses.donors, len(table), start=-1)
    return table


def first_rows(result: Vectors, count: int) -> Vectors:
    return Vectors._checked(dict(zip(result, range(count), strict=False)), result._rows[:count])


def _read_blend(stored: Stored, table: Vectors) -> Blend:
    from oovimpute.blend.storage import restore_blend  # By need: it starts numba.

    with stored.checking():
        return restore_blend(table, stored)
