"""Turn rounded rows back into floats."""

import numpy as np

from oovimpute.core.jit import kernel


@kernel
def restore_rows(codes: np.ndarray, scales: np.ndarray, columns: np.ndarray, picks: np.ndarray) -> np.ndarray:
    """Return the picked rows of a `Rounded`."""
    out, means, spreads = np.empty((len(picks), columns.shape[1]), np.float32), columns[0], columns[1]
    dim, width = len(means), codes.shape[1]
    middle = np.float32(127.5 if width == dim else 7.5)
    for i in range(len(picks)):
        row, source, gain, step = out[i], codes[picks[i]], scales[picks[i], 0], scales[picks[i], 1]
        for at in range(width):
            row[at] = np.float32(source[at] if width == dim else source[at] & 15)
        upper = row[width:]
        for at in range(dim - width):
            upper[at] = np.float32(source[at] >> 4)
        for at in range(dim):
            row[at] = gain * (means[at] + spreads[at] * step * (row[at] - middle))
    return out
