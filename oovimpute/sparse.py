"""Weighted sums of a table's rows, on all threads."""

import numpy as np
from scipy.sparse import csr_array

from oovimpute.kernels.rows import add_sparse_product
from oovimpute.runtime import for_spans


def sparse_product(weights: csr_array, table: np.ndarray, add_to: np.ndarray | None = None) -> np.ndarray:
    """Return `weights @ table` in float32. Each row is summed by one thread, so threads don't change the result."""
    out = np.zeros((weights.shape[0], table.shape[1]), np.float32) if add_to is None else add_to
    starts, picks = weights.indptr.astype(np.int64), weights.indices.astype(np.int32, copy=False)
    values, table = weights.data.astype(np.float32, copy=False), table.view()
    table.flags.writeable = False  # numba would compile once more for a writable table.

    def add(span: slice) -> None:
        add_sparse_product(out[span], starts[span.start : span.stop + 1], picks, values, table)

    for_spans(add, len(out), 1024)
    return out
