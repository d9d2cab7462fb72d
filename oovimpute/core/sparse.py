"""Weighted sums of a table's rows, on all threads."""

import numpy as np
from scipy.sparse import csr_array

from oovimpute.core.arrays import read_only
from oovimpute.core.row_kernels import add_sparse_product
from oovimpute.core.runtime import for_spans


def sparse_product(
    weights: csr_array, table: np.ndarray, out: np.ndarray | None = None, add: bool = False
) -> np.ndarray:
    """Return `weights @ table` in float32, in `out` or added to it. The number of threads doesn't change it."""
    result = np.empty((weights.shape[0], table.shape[1]), np.float32) if out is None else out
    starts, picks = weights.indptr.astype(np.int64), weights.indices.astype(np.int32, copy=False)
    values, table = weights.data.astype(np.float32, copy=False), read_only(table)

    def fill(span: slice) -> None:
        if not add:
            result[span] = 0
        add_sparse_product(result[span], starts[span.start : span.stop + 1], picks, values, table)

    for_spans(fill, len(result), 1024)
    return result
