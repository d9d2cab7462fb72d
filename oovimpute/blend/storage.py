"""A fitted blend as named arrays. The spelling index isn't stored: it is built again from the table."""

import numpy as np

from oovimpute.arrays import lengths
from oovimpute.blend.evidence import Witness
from oovimpute.blend.model import Blend
from oovimpute.blend.morphology import EditWorth
from oovimpute.blend.space import Space
from oovimpute.vectors import Vectors

_LAYERS = 4  # Two matrices and their biases.


def blend_arrays(blend: Blend) -> dict[str, np.ndarray]:
    return {
        "centre": blend.witness.space.centre,
        "axes": blend.witness.space.axes,
        "counts": blend.witness.counts,
        "edit_keys": blend.edit_worth.keys,
        "edit_values": blend.edit_worth.values,
        "affixes": blend.affixes,
        "correction": blend.correction,
        **{f"ranker.{at}": layer for at, layer in enumerate(blend.ranker)},
        **{f"judge.{at}": layer for at, layer in enumerate(blend.judge)},
    }


def restore_blend(table: Vectors, arrays: dict[str, np.ndarray]) -> Blend:
    # Reshaping checks the one size that a kernel relies on.
    space = Space(table.array, arrays["centre"].reshape(table.dim), arrays["axes"])
    return Blend(
        Witness(table, space, lengths(table.array), arrays["counts"]),
        EditWorth(arrays["edit_keys"], arrays["edit_values"]),
        [arrays[f"ranker.{at}"] for at in range(_LAYERS)],
        [arrays[f"judge.{at}"] for at in range(_LAYERS)],
        arrays["affixes"],
        arrays["correction"],
    )
