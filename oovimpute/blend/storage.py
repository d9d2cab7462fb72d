"""A fitted blend as named arrays. The spelling index isn't stored: it is built again from the table."""

import numpy as np

from oovimpute.arrays import check_array, lengths
from oovimpute.blend.evidence import WIDTH, Witness
from oovimpute.blend.model import Blend
from oovimpute.blend.morphology import EditWorth
from oovimpute.blend.network import Layers
from oovimpute.blend.ranker import SUMMARY_WIDTH
from oovimpute.blend.space import Space
from oovimpute.vectors import Vectors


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
    def floats(name: str, *shape: int) -> np.ndarray:
        return check_array(arrays[name].astype(np.float32), np.float32, *shape)

    def keys(name: str) -> np.ndarray:
        return check_array(arrays[name], np.int64, max(len(arrays[name]), 1))

    def layers(name: str, inputs: int) -> Layers:
        hidden = len(arrays[f"{name}.1"])
        return [
            floats(f"{name}.{at}", *shape) for at, shape in enumerate([(inputs, hidden), (hidden,), (hidden, 1), (1,)])
        ]

    axes, edits, affixes, sizes = arrays["axes"].shape[1], keys("edit_keys"), keys("affixes"), lengths(table.array)
    if not sizes.any():
        raise ValueError("the table is all zeros")
    space = Space(table.array, floats("centre", table.dim), floats("axes", table.dim, axes))
    return Blend(
        Witness(table, space, sizes, floats("counts", len(table))),
        EditWorth(edits, floats("edit_values", len(edits), 2)),
        layers("ranker", WIDTH),
        layers("judge", SUMMARY_WIDTH),
        affixes,
        floats("correction", axes + len(affixes), table.dim),
    )
