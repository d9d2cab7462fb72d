"""Which input rows make up each word, in as few rows as give fastText's model."""

import numpy as np
from scipy.sparse import csr_array

from oovimpute.core.codes import Packed
from oovimpute.local.ngram_kernels import hash_ngrams, number_hashes
from oovimpute.local.settings import LONGEST_NGRAM, SHORTEST_NGRAM


def subword_weights(words: list[str]) -> csr_array:
    """Return W, such that `W @ rows` is each word's mean over itself and its character n-grams.

    N-grams that occur in exactly the same words get the same updates, so they share one row. Most occur in a single
    word, and share that word's own row.
    """
    hashes, starts = hash_ngrams(*Packed.of([f"<{word}>" for word in words]), SHORTEST_NGRAM, LONGEST_NGRAM)
    ngrams, count = number_hashes(hashes)
    sizes = np.diff(starts)
    owners = np.concatenate([np.arange(len(words)), np.repeat(np.arange(len(words)), sizes)])
    parts = np.concatenate([np.arange(len(words)), len(words) + ngrams])

    # The sum of random numbers, one for each word that holds a part, identifies that set of words.
    signatures = np.zeros(len(words) + count, np.int64)
    np.add.at(signatures, parts, np.random.default_rng(0).integers(2**63, size=len(words))[owners])
    rows, count = number_hashes(signatures)
    shares = (1 / (1 + sizes)).astype(np.float32)[owners]
    return csr_array((shares, (owners.astype(np.int32), rows[parts])), shape=(len(words), count))
