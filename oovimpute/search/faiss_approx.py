"""FAISS's inverted-file index, which probes as many lists as it takes to reach a recall measured on the job itself."""

from math import isqrt

import numpy as np

from oovimpute.core.arrays import unit_rows
from oovimpute.core.errors import require
from oovimpute.core.runtime import progress_bar, spans
from oovimpute.search import batched, faiss_flat
from oovimpute.search.ranks import BLOCK_VALUES, rescore, unpack

SAMPLE = 1000
SAMPLE_RECALL = 0.997  # With a true recall of 0.99, a sample scores this one time in a hundred.
MOST_SCANNED = 0.06  # Past this share of the donors, scanning lists is slower than one product with them all.
DONORS_PER_LIST = 39  # The fewest that FAISS trains a list on without complaint.


def check() -> None:
    require("faiss", 'backend "faiss-approx"', "faiss-cpu")


def search(queries: np.ndarray, donors: np.ndarray, k: int) -> np.ndarray:
    queries, donors = unit_rows(queries, "queries"), unit_rows(donors, "donors")
    with faiss_flat.threaded_faiss() as faiss:
        lists = max(1, min(2 * isqrt(len(donors)), len(donors) // DONORS_PER_LIST))
        # Between unit rows, distance orders as cosine does, and it clusters them far better.
        index = faiss.index_factory(donors.shape[1], f"IVF{lists},Flat")
        index.cp.min_points_per_centroid, index.cp.max_points_per_centroid, index.cp.niter = 1, DONORS_PER_LIST, 6
        index.train(donors)
        index.add(donors)

        sample = queries[np.random.default_rng(0).permutation(len(queries))[:SAMPLE]]
        needed = unpack(batched.search_units(sample, donors, k))[1][:, -1:] - 1e-6

        def probe(block: np.ndarray) -> np.ndarray:
            indices = index.search(block, k)[1]
            ranks = rescore(block, donors, indices.clip(min=0), k)
            if (short := indices.min(axis=1) < 0).any():  # The probed lists held fewer than k donors.
                ranks[short] = batched.search_units(block[short], donors, k)
            return ranks

        sizes = np.array([index.invlists.list_size(number) for number in range(lists)])
        while True:
            if sizes[index.quantizer.search(sample, index.nprobe)[1]].sum() > MOST_SCANNED * len(sample) * len(donors):
                return faiss_flat.search_units(queries, donors, k, gpu=False)
            if np.mean(unpack(probe(sample))[1] >= needed) >= SAMPLE_RECALL:
                break
            index.nprobe = min(lists, index.nprobe * 3 // 2 + 1)
        ranks = np.empty((len(queries), k), np.int64)
        with progress_bar("Searching", len(queries), " words") as advance:
            for span in spans(len(queries), min(4096, BLOCK_VALUES // k)):
                ranks[span] = probe(queries[span])
                advance(span.stop - span.start)
        return ranks
