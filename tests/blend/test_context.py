"""The context kernels, against plain twins."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from oovimpute import read_corpus
from oovimpute.blend.context.occurrences import Occurrences
from oovimpute.blend.context.window_kernels import VIEWS, add_contexts

DOCUMENTS = st.lists(st.lists(st.sampled_from("abcdef"), min_size=1, max_size=40), min_size=1, max_size=3)


@given(DOCUMENTS, st.sampled_from(range(len(VIEWS))))
def test_the_sums_of_contexts(documents, view):
    corpus, rng = read_corpus(documents), np.random.default_rng(0)
    count, (before, after) = len(corpus.words), VIEWS[view]
    slots, salience, table = np.append(np.arange(count) - 1, -1), rng.random(count), rng.random((count, 75), np.float32)
    expected, sums = np.zeros((count, 75)), np.zeros((count, 75 * len(VIEWS)), np.float32)
    for ids in np.split(corpus.ids, corpus.bounds[1:-1]):
        for at, word in enumerate(ids):
            for near in range(max(at - before, 0), min(at + after + 1, len(ids))):
                if ids[near] != word and slots[ids[near]] >= 0:
                    weight = salience[slots[ids[near]]] * 4 / (3 + abs(near - at)) if before and after else 1
                    expected[word] += weight * table[slots[ids[near]]]
    occurrences = Occurrences(corpus, slots[:-1], count)
    for runs, windows in occurrences.windows(corpus, occurrences.ranges(np.arange(count))):
        add_contexts(sums, runs, windows, slots, salience, (table,) * len(VIEWS))
    np.testing.assert_allclose(sums[:, 75 * view : 75 * (view + 1)], expected, rtol=1e-4)


@given(DOCUMENTS)
def test_the_nearness_of_two_words(documents):
    corpus = read_corpus(documents)
    words = np.arange(len(corpus.words))
    occurrences, places = Occurrences(corpus, words, len(words)), [np.flatnonzero(corpus.ids == word) for word in words]
    gaps = [
        [min((abs(a - b) for a in first[:8] for b in second if a != b), default=np.inf) for second in places]
        for first in places
    ]
    found = occurrences.gaps(occurrences.ranges(words), np.tile(words, (len(words), 1)))
    np.testing.assert_allclose(found, gaps)
