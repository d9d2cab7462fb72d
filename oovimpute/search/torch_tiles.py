"""Exact search of one chunk of donors on a torch device.

A low-precision product is reduced to the two best scores in each tile of donors. The k-th best tile, less twice the
product's error, is a floor that every true neighbour reaches. Tiles' winners above it are scored again in float64,
and so is all of a tile whose runner-up is above it too.
"""

import warnings
from functools import cache
from math import ceil

import numpy as np
import torch
from torch import Tensor

from oovimpute.core.arrays import not_finite
from oovimpute.core.runtime import spans
from oovimpute.search.ranks import GRID, INDEX_RANGE, float32_error
from oovimpute.search.tiling import PADDING, TILE

CROWDED = 1 / 32  # With more of the donors above its floor, a query is faster in a dense float64 product.


def memory_budget(device: str) -> int:
    if device == "cpu":
        return 2**29
    cached = torch.cuda.memory_reserved() - torch.cuda.memory_allocated()
    return int(min((torch.cuda.mem_get_info()[0] + cached) // 2, 2**33))


@cache
def is_fused(device: torch.device, dim: int) -> bool:
    """Say whether the Triton kernels run here. They need Ampere or later, and a C compiler for their launchers."""
    if device.type != "cuda" or torch.cuda.get_device_capability(device) < (8, 0):
        return False
    try:
        from oovimpute.search.triton_kernels import pair_dots, tile_tops

        low, rows = torch.zeros((TILE, _padded(dim)), device=device).half(), torch.zeros((1, dim), device=device)
        tile_tops(low, low, rows.new_zeros(TILE))
        first = rows.new_zeros(1, dtype=torch.int64)
        pair_dots(rows, first, rows, first)
    except Exception:  # Triton has no one error for what it lacks.
        return False
    return True


def _padded(dim: int) -> int:
    return ceil(dim / 64) * 64


def upload_units(array: np.ndarray, span: slice, name: str, device: str) -> Tensor:
    """`unit_rows`, on the device: the host would take longer over it than a GPU does over the whole search."""
    units = torch.empty((span.stop - span.start, array.shape[1]), dtype=torch.float32, device=device)
    dtype = np.float32 if np.can_cast(array.dtype, np.float32) else np.float64
    for part in spans(len(units), (2**20 if device == "cpu" else 2**23) // array.shape[1]):
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # Read-only arrays are only read.
            rows = torch.from_numpy(np.require(array[span][part], dtype, ["C", "A"]).reshape(-1)).to(device)
        rows = rows.view(-1, array.shape[1]).double()
        if dtype is np.float64:
            rows = rows / rows.abs().amax(dim=1, keepdim=True).clamp_min(1e-300)
        units[part] = rows / torch.linalg.vector_norm(rows, dim=1, keepdim=True).clamp_min(1e-300)
    if (bad := units.sum(dim=1).isnan()).any():
        raise not_finite(name, span.start + int(bad.nonzero()[0]))
    return units


def plain_tile_tops(queries: Tensor, donors: Tensor, biases: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Return each tile's best score, its place and the second best. The twin of the Triton `tile_tops`."""
    scores = torch.addmm(biases, queries.float(), donors.float().T).view(len(queries), -1, TILE)
    firsts, places = scores.max(dim=2, keepdim=True)
    return firsts[..., 0], places[..., 0], scores.scatter_(2, places, PADDING).amax(dim=2)


class Donors:
    def __init__(self, units: Tensor, budget: int) -> None:
        self.units, self.budget, self.fused = units, budget, is_fused(units.device, units.shape[1])
        self.tiles = ceil(len(units) / TILE)
        # With c the centre, q.d = (q - c).(d - c) + c.(d - c) + q.c. The last term doesn't change a query's order,
        # and rounding errors shrink with the centred rows.
        self.centre = units.mean(dim=0)
        self.low, lengths, errors = self._lower(units, self.tiles * TILE)
        self.length, self.error = lengths.max(), errors.max()
        self.biases = units.new_full((self.tiles * TILE,), PADDING)
        for span in spans(len(units), budget // (128 * units.shape[1])):
            self.biases[span] = (units[span].double() - self.centre) @ self.centre.double()

    def _lower(self, units: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
        """Return centred rows in the screen's precision, padded; their lengths; and how far rounding moved them."""
        dim, centred = units.shape[1], units - self.centre
        low = units.new_zeros((count, _padded(dim) if self.fused else dim), dtype=self._precision())
        low[: len(units), :dim] = centred
        lengths = torch.linalg.vector_norm(centred, dim=1)
        return low, lengths, torch.linalg.vector_norm(centred.sub_(low[: len(units), :dim]), dim=1)

    def _precision(self) -> torch.dtype:
        """Return a type whose values stay exact in the products, whatever `fp32_precision` the user has chosen."""
        if self.units.is_cuda:
            return torch.float16  # It has as many digits as TF32.
        lowered = {"tf32": torch.float16, "bf16": torch.bfloat16}
        return lowered.get(torch.backends.mkldnn.matmul.fp32_precision, torch.float32)

    def most_queries(self, k: int) -> int:
        return max(1, self.budget // (4 * (self.tiles * (24 if self.fused else 8 * TILE) + 64 * k)))

    def search(self, queries: Tensor, k: int) -> Tensor:
        """Return each query's best `k` ranks."""
        if k > self.tiles:
            return self._dense(queries, k)
        low, lengths, errors = self._lower(queries, len(queries))
        if self.fused:
            from oovimpute.search.triton_kernels import tile_tops
        firsts, places, seconds = (tile_tops if self.fused else plain_tile_tops)(low, self.low, self.biases)

        # Rounding the rows; then summing, which tensor cores truncate; then the bits that the kernel keeps places in.
        error = errors * self.length + (lengths + errors) * self.error
        largest = lengths * self.length + self.biases[: len(self.units)].abs().max()
        error = 1.01 * error + largest * (2 * float32_error(low.shape[1]) + 2**-15) + 2 / GRID
        kth = firsts.amax(dim=1) if k == 1 else firsts.topk(k, dim=1, sorted=False).values.amin(dim=1)
        floors = (kth - 2 * error)[:, None]
        rows, tiles = (firsts >= floors).nonzero(as_tuple=True)
        whole = seconds[rows, tiles] >= floors[rows, 0]
        sizes = 1 + (TILE - 1) * whole
        starts = tiles * TILE + places[rows, tiles] * ~whole
        counts = torch.zeros_like(kth, dtype=torch.int64).index_add_(0, rows, sizes)
        crowded = counts > max(CROWDED * len(self.units), 2 * TILE + k)

        ranks = counts.new_empty((len(queries), k))
        ranks[crowded] = self._dense(queries[crowded], k)
        # In groups of queries whose pairs fit the budget.
        groups = counts.masked_fill(crowded, 0).cumsum(0) // max(1, self.budget // 512)
        for group in range(int(groups[-1]) + 1):
            members = (groups == group) & ~crowded
            kept = members[rows].nonzero()[:, 0]
            ranks[members] = self._sparse(queries, rows[kept], starts[kept], sizes[kept], counts[members], k)
        return ranks

    def _sparse(self, queries: Tensor, rows: Tensor, starts: Tensor, sizes: Tensor, counts: Tensor, k: int) -> Tensor:
        """Score runs of donors in float64, and return the best `k` ranks of each query. `rows` is sorted."""
        runs = torch.repeat_interleave(sizes)
        rows = rows[runs]
        columns = (starts - sizes.cumsum(0) + sizes)[runs] + torch.arange(len(runs), device=runs.device)
        inside = columns.clamp_max(len(self.units) - 1)
        if self.fused:
            from oovimpute.search.triton_kernels import pair_dots
        cosines = (pair_dots if self.fused else plain_pair_dots)(queries, rows, self.units, inside)
        ranks, order = _pack(cosines.masked_fill_(columns != inside, -2), columns).sort(descending=True)
        ranks = ranks[rows[order].argsort(stable=True)]
        return ranks[(counts.cumsum(0) - counts)[:, None] + torch.arange(k, device=ranks.device)]

    def _dense(self, queries: Tensor, k: int) -> Tensor:
        ranks = queries.new_full((len(queries), k), -4 * GRID * INDEX_RANGE, dtype=torch.int64)
        for columns in spans(len(self.units) if len(queries) else 0, self.budget // (64 * queries.shape[1])):
            wide, indices = self.units[columns].double().T, torch.arange(columns.start, columns.stop).to(ranks.device)
            for rows in spans(len(queries), self.budget // (128 * (len(indices) + k))):
                found = _pack(queries[rows].double() @ wide, indices).topk(min(k, len(indices)), dim=1).values
                ranks[rows] = torch.cat([ranks[rows], found], dim=1).topk(k, dim=1).values
        return ranks


def plain_pair_dots(left: Tensor, rows: Tensor, right: Tensor, columns: Tensor) -> Tensor:
    """Return left[rows] . right[columns] in float64. The twin of the Triton `pair_dots`."""
    dots = left.new_empty(len(rows), dtype=torch.float64)
    for span in spans(len(rows), 2**21 // left.shape[1]):
        dots[span] = torch.linalg.vecdot(left[rows[span]].double(), right[columns[span]].double())
    return dots


def _pack(cosines: Tensor, indices: Tensor) -> Tensor:
    return cosines.mul_(GRID).round_().long().mul_(INDEX_RANGE).sub_(indices)
