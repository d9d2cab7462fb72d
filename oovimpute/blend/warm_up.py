"""Tiny jobs that compile the blend's kernels, for `precompiling`. They call them in the order that a real job does."""

import numpy as np

from oovimpute.blend.lexicon import Lexicon
from oovimpute.blend.network import backward, forward, new_layers
from oovimpute.blend.spelling.error_kernels import COUNTS, weigh_edits
from oovimpute.blend.spelling.folding import fold
from oovimpute.blend.spelling.index import SpellingIndex
from oovimpute.blend.spelling.key_kernels import affix_keys
from oovimpute.blend.usage import Usage
from oovimpute.corpus import read_corpus
from oovimpute.vectors.table import Vectors

_WORDS, _ROWS, _VALUES = ["one", "two"], np.zeros((1, 1), np.int64), np.ones((1, 1), np.float32)
SCRIPTS = {
    f"from {__name__} import spelling; spelling()": ("key_kernels", "near_kernels", "donor_kernels"),
    f"from {__name__} import vectors; vectors()": (
        "direction_kernels",
        "window_kernels",
        "product_kernels",
        "error_kernels",
    ),
}


def spelling() -> None:
    SpellingIndex.of(_WORDS, np.arange(2)).match(fold(_WORDS))
    affix_keys(*fold(_WORDS), np.arange(2))


def vectors() -> None:
    rng, word = np.random.default_rng(0), tuple(fold(_WORDS[:1]))
    usage = Usage(Lexicon.of(Vectors(_WORDS, np.eye(2))), read_corpus([[*_WORDS, "new"]])).fit(rng)
    weigh_edits(word, word, _ROWS, np.zeros(COUNTS, np.float32), _VALUES)
    contexts = usage.contexts_of(["new"])
    usage.space.compare(_ROWS, _VALUES, contexts.directions, contexts.directions, np.empty((0, 0, 0), np.float32))
    if usage.gaps is not None:
        usage.gaps(contexts.ranges, _ROWS)
    backward(layers := new_layers(1, rng), _VALUES, forward(layers, _VALUES))
