"""Exact nearest neighbours, screened by distances between byte vectors.

Why it is fast: a CPU multiplies four times as many bytes as floats, and most pairs are dropped after a part of their
dimensions, since a part of a distance already exceeds the query's k-th best.

Why it is right: rows are shifted, turned, scaled, pulled into a box and some balls, and rounded. Pulling into a convex
set moves no two points apart, and rounding moves each by a measured amount. So over any leading dimensions,

    byte distance <= scale * true distance + the query's rounding + the donor's rounding.

A donor that breaks this for the k-th best's distance is further than the k-th best. All others are scored in float64.
"""

import numpy as np

from oovimpute.core.jit import helper, kernel
from oovimpute.core.row_kernels import exact_dot
from oovimpute.core.simd import (
    HAS_VNNI,
    INT32_LANES,
    Lanes,
    add,
    add_byte_products,
    greater_bits,
    join_halves,
    load,
    load_one,
    lowest_bit,
    splat,
    store,
)
from oovimpute.search.ranks import GRID, INDEX_RANGE

# Without VNNI, products are summed in 16 bits. Two at a time must not saturate: 2 * (2 * BOX) * BOX <= 32767. Longer
# sums may wrap around on the way, but must end in range, so each half of a segment is at most BALL long.
BOX, BALL = 90, 181
TILE = 2 * INT32_LANES  # Donors scored at once,
GROUP = 4  # and queries.
# Unit rows rounded to float32 put a squared distance within 3e-7 of 2 - 2 * cosine. This larger allowance also skips
# donors that could win by 5e-7 at most, which keeps clouds of near-duplicates cheap.
_TOLERANCE = 6e-7


@kernel
def _starting_sums(codes: np.ndarray) -> np.ndarray:
    """Donors' bytes are stored with BOX added, to be unsigned. Sums that start from these cancel it."""
    sums = np.empty(codes.shape[:2], np.int32)
    for row in range(len(codes)):
        for segment in range(codes.shape[1]):
            low = high = 0
            for at in range(0, codes.shape[2], 4):
                low -= BOX * (codes[row, segment, at] + codes[row, segment, at + 1])
                high -= BOX * (codes[row, segment, at + 2] + codes[row, segment, at + 3])
            sums[row, segment] = low + high if HAS_VNNI else (high << 16) | (low & 0xFFFF)
    return sums


@helper
def _replace_least(heap: np.ndarray, rank: int) -> None:
    at = 0
    while 2 * at + 1 < len(heap):
        child = 2 * at + 1
        child += child + 1 < len(heap) and heap[child + 1] < heap[child]
        if heap[child] >= rank:
            break
        heap[at], at = heap[child], child
    heap[at] = rank


@helper
def _set_floors(floors: np.ndarray, least: int, scale: float, lengths: np.ndarray, slack: np.ndarray) -> None:
    """Set the scores that a donor must exceed after each segment. A score is dot - length**2 / 2, in bytes."""
    squared = 2 - 2 * ((least + INDEX_RANGE - 1) // INDEX_RANGE / GRID) - _TOLERANCE
    for segment in range(len(floors)):
        reach = scale * np.sqrt(max(squared, 0.0)) + slack[segment]
        floors[segment] = max((lengths[segment] - reach**2) / 2 - 2, -(2**30)) if squared > 0 else 2**30


@kernel
def search_block(
    queries: np.ndarray,
    query_bytes: tuple[np.ndarray, np.ndarray, np.ndarray],
    donors: np.ndarray,
    donor_bytes: tuple[np.ndarray, np.ndarray, np.ndarray],
    scale: float,
    ranks: np.ndarray,
) -> np.ndarray:
    """Fill each query's heap of `ranks`. Return how many donors each query scored in float64.

    Queries come as (codes, squared lengths, both sides' rounding error), padded to whole groups. Donors come as
    (codes by tile, segment, step and donor; each segment's part of -length**2 / 2; their rows in `donors`).
    """
    codes, lengths, slack = query_bytes
    tiles, biases, indices = donor_bytes
    _, segments, steps, _ = tiles.shape
    starts, words, stride = _starting_sums(codes), codes.view(np.int32), segments * steps
    floors = np.full(lengths.shape, 2**30, np.int32)
    for query in range(len(queries)):
        if queries[query].any():
            _set_floors(floors[query], ranks[query, 0], scale, lengths[query], slack[query])
    scores = np.empty((GROUP, TILE), np.int32)
    scored = np.zeros(len(queries), np.int64)
    for tile in range(len(tiles)):
        for group in range(0, len(codes), GROUP):
            if _screen(words, starts, floors, group, tiles, biases, tile, stride, scores):
                for query in range(group, min(group + GROUP, len(queries))):
                    passed = greater_bits(load(scores, (query - group) * TILE, TILE), splat(floors[query, -1], TILE))
                    while passed:
                        place = tile * TILE + lowest_bit(passed)
                        passed &= passed - 1
                        if place < len(indices):
                            scored[query] += 1
                            cosine = exact_dot(queries, query, donors, indices[place])
                            rank = np.int64(np.rint(cosine * GRID)) * INDEX_RANGE - indices[place]
                            if rank > ranks[query, 0]:
                                _replace_least(ranks[query], rank)
                                _set_floors(floors[query], ranks[query, 0], scale, lengths[query], slack[query])
    return scored


@helper
def _screen(
    words: np.ndarray,
    starts: np.ndarray,
    floors: np.ndarray,
    query: int,
    tiles: np.ndarray,
    biases: np.ndarray,
    tile: int,
    stride: int,
    scores: np.ndarray,
) -> bool:
    """Score a group of queries against a tile. Return whether any pair survives every segment."""
    _, segments, steps, _ = tiles.shape
    for row in range(GROUP):
        store(scores, row * TILE, splat(np.int32(0), TILE))
    for segment in range(segments):
        place = query * segments + segment
        a, b = splat(load_one(starts, place), TILE), splat(load_one(starts, place + segments), TILE)
        c, d = splat(load_one(starts, place + 2 * segments), TILE), splat(load_one(starts, place + 3 * segments), TILE)
        at, first = place * steps, (tile * segments + segment) * steps
        for step in range(steps):
            donors = load(tiles, (first + step) * TILE, TILE)
            a = add_byte_products(a, donors, splat(load_one(words, at + step), TILE))
            b = add_byte_products(b, donors, splat(load_one(words, at + step + stride), TILE))
            c = add_byte_products(c, donors, splat(load_one(words, at + step + 2 * stride), TILE))
            d = add_byte_products(d, donors, splat(load_one(words, at + step + 3 * stride), TILE))
        bias = load(biases, (tile * segments + segment) * TILE, TILE)
        passed = _settle(scores, 0, a, bias, load_one(floors, place))
        passed |= _settle(scores, 1, b, bias, load_one(floors, place + segments))
        passed |= _settle(scores, 2, c, bias, load_one(floors, place + 2 * segments))
        passed |= _settle(scores, 3, d, bias, load_one(floors, place + 3 * segments))
        if not passed:
            return False
    return True


@helper
def _settle(scores: np.ndarray, row: int, sums: Lanes, bias: Lanes, floor: int) -> int:
    score = add(add(load(scores, row * TILE, TILE), bias), join_halves(sums))
    store(scores, row * TILE, score)
    return greater_bits(score, splat(floor, TILE))
