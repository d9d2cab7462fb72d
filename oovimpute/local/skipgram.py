"""The built-in trainer: subword skip-gram, parallel and repeatable.

The corpus is read in rounds. A round sums each of its words' n-grams once, trains those sums, and then adds each
sum's change back to its n-grams. fastText does both for every (centre, context) pair.
"""

from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from math import ceil
from operator import call
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from oovimpute.core.arrays import aligned_zeros
from oovimpute.core.row_kernels import BLOCK
from oovimpute.core.runtime import for_spans, parallel_map, progress_bar, spans, thread_count
from oovimpute.core.sparse import sparse_product
from oovimpute.corpus import Corpus
from oovimpute.local.ngrams import subword_weights
from oovimpute.local.settings import LEARNING_RATE, SAMPLING_THRESHOLD, Settings
from oovimpute.local.skipgram_kernels import subsample, train_block

ROUND_TOKENS = 2**18
FEWEST_ROUNDS = 25
BATCH = 32  # Centres that share a draw of negatives.
WORDS_PER_GROUP = 500  # Fewer can't be dealt into groups with like shares of the contexts and of the noise.
MOST_GROUPS = 8  # Each centre is visited once for each group, so more cost more than their threads give.
SETTLING = 8.0  # One occurrence removes at most about this many learning rates' worth of its word's error.


def train_skipgram(corpus: Corpus, settings: Settings) -> np.ndarray:
    model, length = _Model(corpus, settings), len(corpus.ids)
    rounds_per_epoch = ceil(max(length / ROUND_TOKENS, FEWEST_ROUNDS / settings.epochs))
    rounds = (
        partial(
            model.plan,
            span,
            LEARNING_RATE * (1 - (epoch + (span.start + span.stop) / 2 / length) / settings.epochs),
            rng,
        )
        for epoch in range(settings.epochs)
        for span in spans(length, ceil(length / rounds_per_epoch))
        for rng in model.rng.spawn(1)
    )
    # The next rounds are planned while one trains: planning is serial, and needs no weights.
    planned = parallel_map(call, rounds, 1) if thread_count() > 1 else map(call, rounds)
    bar = progress_bar("Training", length * settings.epochs, " tokens")
    with bar as advance, ThreadPoolExecutor(model.group_count) as pool:
        for plan in planned:
            model.train(plan, pool)
            advance(plan.size)
    del model.outputs, model.inputs, model.before
    return sparse_product(model.subwords, model.parts)[:, : settings.dim]


class _Round(NamedTuple):
    size: int  # In tokens of the corpus.
    rate: float
    rng: np.random.Generator
    subwords: csr_array  # Of the words that it meets.
    uptake: csr_array
    text: tuple[np.ndarray, ...]  # For `train_block`.
    centres: list[np.ndarray]  # By group.


class _Model:
    def __init__(self, corpus: Corpus, settings: Settings) -> None:
        self.corpus, self.settings = corpus, settings
        self.rng = np.random.default_rng(settings.seed)
        self.subwords = subword_weights(corpus.words)
        width = ceil(settings.dim / BLOCK) * BLOCK  # The padding stays zero.
        self.outputs = aligned_zeros(len(corpus.words), width)
        # A round touches only as many of these rows as it has words.
        self.inputs, self.before = (aligned_zeros(len(corpus.words), width) for _ in range(2))
        self.parts = aligned_zeros(self.subwords.shape[1], width)
        for_spans(self._initialise, len(self.parts), 1024)

        counts = np.where(corpus.counts >= settings.min_count, corpus.counts, 0)
        rarity = SAMPLING_THRESHOLD * counts.sum() / np.maximum(counts, 1)
        self.keep = np.where(counts > 0, np.sqrt(rarity) + rarity, 0)
        # Dealt in order of frequency, so each group has its share of frequent words.
        self.group_count = int(
            np.clip(np.count_nonzero(counts) // WORDS_PER_GROUP, 1, min(thread_count(), MOST_GROUPS))
        )
        self.groups = np.arange(len(counts), dtype=np.int32) % self.group_count
        copies = np.rint(4 * np.sqrt(counts)).astype(np.int64)
        members = (np.flatnonzero(self.groups == group).astype(np.int32) for group in range(self.group_count))
        self.noise = [np.repeat(words, copies[words]) for words in members]

    def _initialise(self, span: slice) -> None:
        rows = self.parts[span, : self.settings.dim]
        uniform = np.random.default_rng([self.settings.seed, span.start]).random(rows.shape, np.float32)
        rows[:] = (uniform - 0.5) * (2 / self.settings.dim)

    def plan(self, span: slice, rate: float, rng: np.random.Generator) -> _Round:
        corpus, window, seed = self.corpus, self.settings.window, rng.integers(2**62)
        tokens, reach = subsample(corpus.ids, corpus.bounds, span.start, span.stop, self.keep, window, seed)
        counts, groups = np.bincount(tokens, minlength=len(corpus.words)), self.groups[tokens]
        met = np.flatnonzero(counts)
        subwords, text = self.subwords[met], (tokens, (np.cumsum(counts > 0) - 1)[tokens], groups, reach)
        centres = [np.flatnonzero(groups == group) for group in range(self.group_count)]
        uptake = _uptake(subwords, 1 - np.exp(-SETTLING * rate * counts[met]))
        return _Round(span.stop - span.start, rate, rng, subwords, uptake, text, centres)

    def train(self, plan: _Round, pool: Executor) -> None:
        settings, group_count, met = self.settings, self.group_count, plan.subwords.shape[0]
        inputs, before = self.inputs[:met], self.before[:met]
        sparse_product(plan.subwords, self.parts, before)
        for_spans(lambda rows: np.copyto(inputs[rows], before[rows]), met, 2048)
        # A centre's negatives are spread over the groups that its window is expected to meet.
        draws = ceil(settings.negatives / (group_count * (1 - (1 - 1 / group_count) ** (settings.window + 1))))

        def train(shift: int, seeds: np.ndarray, group: int) -> None:
            other, batch = (group + shift) % group_count, aligned_zeros(BATCH, inputs.shape[1])
            sampling = self.noise[other], draws, settings.negatives / draws
            train_block(
                inputs, self.outputs, batch, plan.centres[group], plan.text, other, *sampling, plan.rate, seeds[group]
            )

        for shift in plan.rng.permutation(group_count):
            seeds = plan.rng.integers(2**62, size=group_count)
            list(pool.map(partial(train, shift, seeds), range(group_count)))
        for_spans(lambda rows: np.subtract(inputs[rows], before[rows], out=inputs[rows]), met, 2048)
        sparse_product(plan.uptake, inputs, self.parts, add=True)


def _uptake(subwords: csr_array, settled: np.ndarray) -> csr_array:
    """Return how much of each word's change each n-gram takes: all of it, unless that would overshoot.

    The words of a round don't see each other's changes, so all that share an n-gram correct the same error, each by
    its `settled` share. The shares are scaled to add up to 1 at most.
    """
    holders = subwords.T.tocsr()
    holders.data[:] = 1
    holders.data[:] = np.repeat(1 / np.maximum(1, holders @ settled), np.diff(holders.indptr))
    return holders
