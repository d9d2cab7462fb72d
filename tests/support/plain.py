import numpy as np


def edit_distance(a, b):
    table = np.add.outer(range(len(a) + 1), range(len(b) + 1))
    for i, j in np.ndindex(len(a), len(b)):
        table[i + 1, j + 1] = min(table[i, j + 1] + 1, table[i + 1, j] + 1, table[i, j] + (a[i] != b[j]))
        if i and j and a[i] == b[j - 1] and a[i - 1] == b[j]:
            table[i + 1, j + 1] = min(table[i + 1, j + 1], table[i - 1, j - 1] + 1)
    return table[-1, -1]
