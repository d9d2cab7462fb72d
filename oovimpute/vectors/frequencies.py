"""How frequent each of a table's words is in its language."""

import numpy as np

from oovimpute.vectors.table import Vectors


def frequency_ranks(table: Vectors) -> np.ndarray:
    """Return each row's place in the order of falling frequency. Published tables list their words so."""
    return np.arange(len(table), dtype=np.int32)
