from collections import Counter

import numpy as np
import pytest
from scipy.sparse import random_array

from oovimpute import OovImputeError, nearest, train_local
from oovimpute.core.arrays import aligned_zeros
from oovimpute.core.sparse import sparse_product
from oovimpute.local import skipgram_kernels as skipgram
from oovimpute.local.ngrams import subword_weights


def share_of_neighbours_on_topic(vectors, language):
    """Among stems, which share no spelling: chance is 1 in 20."""
    stems = [word for word in vectors.words if len(word) == 6][:200]
    topics, rows = np.array([language.topics[stem] for stem in stems]), vectors.matrix(stems)
    return np.mean(topics[nearest(rows, rows, k=2)[0][:, 1]] == topics)


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_it_learns_topics_and_repeats_itself(language, threads):
    first, again, other = (
        train_local(language.documents, dim=40, epochs=15, seed=s, threads=threads) for s in (0, 0, 1)
    )
    assert share_of_neighbours_on_topic(first, language) > 0.9
    assert first.array.tobytes() == again.array.tobytes() != other.array.tobytes()


@pytest.mark.parametrize("trainer", ["fasttext", "gensim"])
def test_other_trainers(language, trainer):
    pytest.importorskip(trainer)
    documents = [*language.documents, ["new york", "__label__x"]]
    vectors = train_local(documents, dim=16, negatives=5, epochs=15, trainer=trainer, threads=1)
    assert share_of_neighbours_on_topic(vectors, language) > 0.8
    assert vectors["new york"].any()


@pytest.mark.parametrize("corpus", [["a"], ["a a a"] * 3000, ["a b"] * 3000, ["x" * 5000, "", "b c"]])
def test_degenerate_corpora_stay_finite_and_small(corpus):
    assert 0 < np.abs(train_local(corpus, epochs=50).array).max() < 10


def test_rare_words_get_their_ngrams_vectors(language):
    common = train_local(language.documents, dim=8, epochs=1).words[0]
    vectors = train_local([*language.documents, [common + "xx"]], dim=40, epochs=15, min_count=3)
    best = nearest([vectors[common + "xx"]], vectors.array, k=2)[0][0, 1]
    assert language.topics[vectors.words[best]] == language.topics[common]


def test_bad_settings():
    for options in [{"dim": 0}, {"epochs": 1.5}, {"min_count": 9}, {"trainer": "glove"}, {"threads": 0}]:
        with pytest.raises(OovImputeError, match=next(iter(options))):
            train_local(["a b"], **options)


def test_merged_ngrams_give_fasttexts_model():
    """In fastText, a step on word b moves word a by the share of a's parts that b has too."""
    words = ["walking", "talking", "walked", "aaaaaa", "東京"]
    parts = [Counter([(w,), *(f"<{w}>"[i : i + n] for n in range(3, 7) for i in range(len(w) + 3 - n))]) for w in words]
    expected = [[sum(a[part] for part in b) / a.total() for b in parts] for a in parts]
    weights = subword_weights(words).toarray()
    np.testing.assert_allclose(weights @ (weights > 0).T, expected, atol=1e-6)
    assert weights.shape[1] == 5 + 3 + 3  # Own rows, sets of the first three words, repeats in "aaaaaa".


@pytest.mark.parametrize("dim", [1, 50, 64, 301])
def test_sparse_product_matches_scipy(dim):
    weights = random_array((2500, 90), density=0.3, format="csr", rng=0)
    table = np.random.default_rng(0).standard_normal((90, dim), np.float32)
    np.testing.assert_allclose(sparse_product(weights, table), weights @ table, atol=1e-4)


def test_one_training_step_matches_the_gradient():
    random, inputs, outputs = np.random.default_rng(0), aligned_zeros(4, 64), aligned_zeros(4, 64)
    inputs[:], outputs[:] = 0.1 * random.standard_normal((2, 4, 64))
    centre, before = inputs[1].copy(), outputs.copy()
    tokens = np.arange(3, dtype=np.int32)
    text = (tokens, tokens.astype(np.int64), np.zeros(3, np.int32), np.array([[0, 2]] * 3, np.int32))
    noise = np.array([3], np.int32)
    skipgram.train_block(inputs, outputs, aligned_zeros(8, 64), np.array([1]), text, 0, noise, 1, 1.0, 0.05, 0)
    # Two contexts, and one negative that stands for both of theirs.
    steps = 0.05 * np.array([1, 0, 1, 2]) * (np.array([1, 0, 1, 0]) - 1 / (1 + np.exp(-before @ centre)))
    np.testing.assert_allclose(inputs[1], centre + steps @ before, atol=2e-4)
    np.testing.assert_allclose(outputs, before + np.outer(steps, centre), atol=2e-4)
