"""One vector's nearest words."""

from collections.abc import Collection

import numpy as np

from oovimpute.core.arrays import lengths, unit_rows
from oovimpute.core.runtime import spans
from oovimpute.vectors.table import Vectors


def most_similar(table: Vectors, vector: np.ndarray, k: int, without: Collection[str]) -> list[tuple[str, float]]:
    """Rows are taken a part at a time, so a compact table is never unpacked whole."""
    parts, unit = spans(len(table), 2**21 // table.dim), unit_rows(vector[None])[0]
    if "lengths" not in table._reusable:
        table._reusable["lengths"] = np.concatenate([np.empty(0), *(lengths(table._rows[part]) for part in parts)])
    products = np.concatenate([np.empty(0), *(table._rows[part] @ unit for part in parts)])
    cosines = (products / np.maximum(table._reusable["lengths"], 1e-300)).clip(-1, 1)
    if not (wanted := min(k + len(without), len(table))):
        return []
    best = np.flatnonzero(cosines >= np.partition(cosines, -wanted)[-wanted])
    rows = best[np.argsort(-cosines[best], kind="stable")][:wanted].tolist()
    return [(word, float(cosines[row])) for row in rows if (word := table._word(row)) not in without][:k]
