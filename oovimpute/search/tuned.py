"""The tuned CPU search: byte vectors screen the donors, and float64 settles the few that pass."""

from math import ceil

import numpy as np

from oovimpute.core.arrays import aligned_zeros, unit_rows
from oovimpute.core.errors import OovImputeError
from oovimpute.core.runtime import for_spans, spans, thread_count
from oovimpute.core.simd import HAS_AVX2
from oovimpute.search import batched
from oovimpute.search.quantiser import Quantiser
from oovimpute.search.ranks import GRID, INDEX_RANGE, best, float32_error, pack, unpack
from oovimpute.search.screen_kernels import BOX, GROUP, TILE, search_block

QUERIES_PER_BLOCK = 512
PAIRS_PER_BLOCK = 2**27  # Keeps each call under a second.
PROBES = 48
CROWDED = 0.04  # The share of the donors passing the screen from which a query is worth special care,
HOPELESS = 0.15  # and from which float32 products are faster.


def check() -> None:
    if not HAS_AVX2:
        raise OovImputeError('backend "tuned" needs an x86 CPU with AVX2; use "batched"')


def search(queries: np.ndarray, donors: np.ndarray, k: int) -> np.ndarray:
    return _search_units(unit_rows(queries, "queries"), unit_rows(donors, "donors"), k)


def _search_units(queries: np.ndarray, donors: np.ndarray, k: int) -> np.ndarray:
    # Turning a row costs as much as screening it against some 5 * dim others.
    screen = _Screen(donors, k, turn=min(len(queries), len(donors)) > 16 * donors.shape[1])
    ranks, left = np.empty((len(queries), k), np.int64), np.ones(len(queries), bool)
    if len(queries) >= 8 * PROBES and len(donors) >= 1024:
        probes = np.random.default_rng(0).choice(len(queries), PROBES, replace=False)
        passed = screen.search(queries[probes])[1] / len(donors)
        for probe in probes[passed > CROWDED]:
            if left[probe]:
                _search_cluster(queries, donors, queries[probe], screen.blur, ranks, left)
        if left[probes].any() and passed[left[probes]].mean() > HOPELESS:
            ranks[left] = batched.search_units(queries[left], donors, k)
            return ranks
    if left.any():
        ranks[left] = screen.search(queries if left.all() else queries[left], "Searching")[0]
    return ranks


def _search_cluster(
    queries: np.ndarray, donors: np.ndarray, pivot: np.ndarray, radius: float, ranks: np.ndarray, left: np.ndarray
) -> None:
    """Answer the queries around `pivot`, whose donors are too close for bytes to tell apart, at a finer scale."""
    k, error = ranks.shape[1], 4 * float32_error(len(pivot))
    members = left & (2 - 2 * (queries @ pivot) + error <= radius**2)
    squared = 2 - 2 * (donors @ pivot)
    # By the triangle inequality, no donor beyond this can be among a member's best.
    reach = np.sqrt(np.partition(squared, k - 1)[k - 1] + error) + 2 * radius
    near = np.flatnonzero(squared - error <= reach**2)
    if members.sum() >= PROBES and len(near) <= 0.9 * len(donors):
        found = _search_units(queries[members], donors[near], k)
        places = unpack(found)[0]
        ranks[members], left[members] = found + places - near[places], False


class _Screen:
    """The donors as bytes, laid out in the order that the kernel reads them."""

    def __init__(self, donors: np.ndarray, k: int, turn: bool) -> None:
        self.donors, self.k = donors, k
        self.quantise = Quantiser(donors, turn)
        indices = _first_copies(donors, k)
        codes, lengths, errors = self.quantise(donors if len(indices) == len(donors) else donors[indices], TILE)
        codes.view(np.uint8)[:] += BOX
        by_tile = codes.view(np.int32).reshape(-1, TILE, codes.shape[1], codes.shape[2] // 4).transpose(0, 2, 3, 1)
        tiles = aligned_zeros(1, by_tile.size, np.int32).reshape(by_tile.shape)
        tiles[:] = by_tile
        biases = -np.diff(lengths // 2, prepend=0).reshape(len(tiles), TILE, -1).transpose(0, 2, 1)
        self.bytes = (tiles, np.ascontiguousarray(biases, np.int32), indices)
        self.error = errors.max(axis=0)
        self.blur = 4 * self.error[-1] / self.quantise.scale  # Distances that the bytes barely resolve.

    def search(self, queries: np.ndarray, label: str | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Return the queries' ranks, and how many donors passed the screen for each."""
        codes, lengths, errors = self.quantise(queries, GROUP)
        heaps, passed = np.full((len(queries), self.k), -4 * GRID * INDEX_RANGE), np.empty(len(queries))
        heaps[~queries.any(axis=1)] = pack(np.zeros(self.k), np.arange(self.k))  # The kernel skips zero rows.

        def search_span(span: slice) -> None:
            padded = slice(span.start, ceil(span.stop / GROUP) * GROUP)
            quantised = (codes[padded], lengths[padded], errors[padded] + self.error)
            passed[span] = search_block(
                queries[span], quantised, self.donors, self.bytes, self.quantise.scale, heaps[span]
            )

        size = min(QUERIES_PER_BLOCK, len(queries) / thread_count(), PAIRS_PER_BLOCK / len(self.donors))
        for_spans(search_span, len(queries), ceil(size / GROUP) * GROUP, label)
        return best(heaps, self.k), passed


def _first_copies(donors: np.ndarray, k: int) -> np.ndarray:
    """Return the rows that don't come after `k` equal ones: no others can be among the best."""
    # Equal rows have equal sums. Unequal ones that do are told apart below, so this only has to be cheap.
    sums = donors[:, :: ceil(donors.shape[1] / 16)].view(np.int32).sum(axis=1, dtype=np.int64)
    order = np.argsort(sums, kind="stable")
    suspects = 1 + np.flatnonzero(np.diff(sums[order]) == 0)
    same = np.zeros(len(donors), bool)  # As the row before it in `order`.
    for span in spans(len(suspects), 4096):
        same[suspects[span]] = (donors[order[suspects[span]]] == donors[order[suspects[span] - 1]]).all(axis=1)
    runs = np.cumsum(~same)
    return np.sort(np.concatenate([order[:k], order[k:][runs[k:] != runs[:-k]]]))
