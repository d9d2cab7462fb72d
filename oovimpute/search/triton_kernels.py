"""The two GPU kernels. `torch_tiles` has a plain twin of each."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from oovimpute.search.tiling import PADDING, TILE

ROWS, STEP = 128, 64  # Queries for each program, and dimensions for each turn of its loop.


@triton.jit(do_not_specialize=["count", "tiles"])
def _tile_tops(
    queries: tl.tensor,
    donors: tl.tensor,
    biases: tl.tensor,
    firsts: tl.tensor,
    seconds: tl.tensor,
    count: int,
    tiles: int,
    DIM: tl.constexpr,
    ROWS: tl.constexpr,
    TILE: tl.constexpr,
    STEP: tl.constexpr,
    PADDING: tl.constexpr,
) -> None:
    # Programs that run together share 16 blocks of queries and a few tiles, which then stay in the L2 cache.
    program = tl.program_id(0)
    block, tile = program // (16 * tiles) * 16 + program % 16, program // 16 % tiles
    rows = block.to(tl.int64) * ROWS + tl.arange(0, ROWS)
    places, steps = tl.arange(0, TILE), tl.arange(0, STEP)
    columns = tile.to(tl.int64) * TILE + places
    left = queries + tl.minimum(rows, count - 1)[:, None] * DIM + steps[None, :]
    right = donors + columns[None, :] * DIM + steps[:, None]
    scores = tl.zeros((ROWS, TILE), tl.float32)
    for start in range(0, DIM, STEP):
        scores = tl.dot(tl.load(left + start), tl.load(right + start), scores)
    scores += tl.load(biases + columns)[None, :]
    # A score's lowest bits give way to its place, so that one maximum finds both, and no two scores are equal.
    marked = ((scores.to(tl.int32, bitcast=True) & -TILE) | places[None, :]).to(tl.float32, bitcast=True)
    first = tl.max(marked, axis=1)
    second = tl.max(tl.where(marked == first[:, None], PADDING, marked), axis=1)
    tl.store(firsts + rows * tiles + tile, first, mask=rows < count)
    tl.store(seconds + rows * tiles + tile, second, mask=rows < count)


def tile_tops(queries: Tensor, donors: Tensor, biases: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Multiply float16 rows on tensor cores, and reduce each tile of scores while it is still in registers."""
    count, tiles = len(queries), len(donors) // TILE
    firsts, seconds = biases.new_empty((count, tiles)), biases.new_empty((count, tiles))
    grid = (triton.cdiv(count, 16 * ROWS) * 16 * tiles,)
    _tile_tops[grid](
        queries,
        donors,
        biases,
        firsts,
        seconds,
        count,
        tiles,
        queries.shape[1],
        TILE=TILE,
        PADDING=PADDING,
        ROWS=ROWS,
        STEP=STEP,
        num_warps=8,
        num_stages=3,
    )
    return firsts, firsts.view(torch.uint8)[:, ::4] % TILE, seconds


@triton.jit(do_not_specialize=["count"])
def _pair_dots(
    left: tl.tensor,
    rows: tl.tensor,
    right: tl.tensor,
    columns: tl.tensor,
    dots: tl.tensor,
    count: int,
    DIM: tl.constexpr,
    PAIRS: tl.constexpr,
) -> None:
    pairs = tl.program_id(0).to(tl.int64) * PAIRS + tl.arange(0, PAIRS)
    left += tl.load(rows + pairs, mask=pairs < count, other=0)[:, None] * DIM
    right += tl.load(columns + pairs, mask=pairs < count, other=0)[:, None] * DIM
    sums = tl.zeros((PAIRS, 64), tl.float64)
    for start in range(0, DIM, 64):
        steps = start + tl.arange(0, 64)[None, :]
        a = tl.load(left + steps, mask=steps < DIM, other=0.0)
        b = tl.load(right + steps, mask=steps < DIM, other=0.0)
        sums += a.to(tl.float64) * b.to(tl.float64)
    tl.store(dots + pairs, tl.sum(sums, axis=1), mask=pairs < count)


def pair_dots(left: Tensor, rows: Tensor, right: Tensor, columns: Tensor) -> Tensor:
    """Score pairs of float32 rows in float64, without gathering them into memory first."""
    dots = left.new_empty(len(rows), dtype=torch.float64)
    _pair_dots[(triton.cdiv(len(rows), 16),)](left, rows, right, columns, dots, len(rows), left.shape[1], PAIRS=16)
    return dots
