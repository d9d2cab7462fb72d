"""`impute`'s contract, and the baselines."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oovimpute import OovImputeError, Vectors, impute
from oovimpute.methods import COMPARABLE

PRETRAINED = {"cat": [1, 0, -0.0], "dog": [0, 2, 0], "void": [0, 0, 0], "unused": [9, 9, 9]}


def published_method(pretrained, local):
    """Each missing word takes the pretrained row of the shared word nearest to it by cosine in the local space."""
    shared = [word for word in local if word in pretrained]
    result = {}
    for word, vector in local.items():
        donor, best = word, -np.inf
        for other in shared if word not in pretrained else ():
            cosine = vector @ local[other] / np.linalg.norm(vector) / np.linalg.norm(local[other])
            if cosine > best + 1e-9:
                donor, best = other, cosine
        result[word] = pretrained[donor]
    return result


@pytest.mark.parametrize("backend", ["auto", "naive", "batched"])
@given(
    st.lists(st.text("abAB", max_size=4), min_size=2, max_size=40, unique=True),
    st.integers(0, 2**32),
    st.integers(1, 20),
)
def test_nearest_is_the_published_method(backend, words, seed, dim):
    random = np.random.default_rng(seed)
    rows = random.standard_normal((len(words), dim)).astype(np.float32).astype(np.float64)
    local = dict(zip(words, rows[random.integers(len(words), size=len(words))], strict=True))  # With ties.
    known = [*random.permutation(words)[: random.integers(1, len(words))], "elsewhere"]
    pretrained = {str(word): random.standard_normal(3, np.float32) for word in known}
    result = impute(pretrained, local=local, backend=backend)
    assert result == published_method(pretrained, local)
    assert (result.method, result.missing) == ("nearest", [word for word in words if word not in pretrained])


@pytest.mark.parametrize("method", COMPARABLE)
def test_every_method_covers_its_words_and_keeps_known_rows(method):
    result = impute(PRETRAINED, ["cat dog cat cats", "void dogs cat"], words=["extra", "cat"], method=method)
    assert result.words == ["cat", "dog", "cats", "void", "dogs", "extra"]
    assert result.missing == ["cats", "dogs", "extra"]
    assert (result.word_coverage, result.token_coverage) == (0.5, pytest.approx(5 / 7))
    for word in ("cat", "dog", "void"):
        assert result[word].tobytes() == np.array(PRETRAINED[word], np.float32).tobytes()
    assert result.explain("cat").evidence == "pretrained"
    assert result.explain("extra").evidence == "none"
    assert result.matrix(result.missing).any(axis=1).all() == (method != "zeros")


@pytest.mark.parametrize("method", COMPARABLE)
def test_nothing_missing(method):
    assert impute(PRETRAINED, ["dog"], method=method) == {"dog": [0, 2, 0]}


def test_zero_rows_are_never_donors_and_zero_queries_are_neutral():
    local = {"void": [1, 0], "unused": [0, 0], "cat": [-1, 0.1], "dog": [-1, 0], "x": [1, 0], "y": [0, 0]}
    result = impute(PRETRAINED, local=local)
    assert (result.explain("x").donors, result["x"].tobytes()) == (("cat",), result["cat"].tobytes())
    assert (result.explain("y").evidence, result.explain("y").donors) == ("none", ())
    np.testing.assert_allclose(result["y"], 1.5 * np.array([1, 2, 0]) / 5**0.5, rtol=1e-6)


def test_wechsel_and_focus_worked_by_hand():
    local = {"cat": [0.8, 0.6], "dog": [0.6, 0.8], "unused": [-1, 0], "x": [1, 0]}
    np.testing.assert_allclose(impute(PRETRAINED, local=local, method="focus")["x"], [0.6, 0.8, 0], atol=1e-6)
    share = 1 / (1 + np.exp(-2))
    np.testing.assert_allclose(
        impute(PRETRAINED, local=local, method="wechsel")["x"], [share, 2 - 2 * share, 0], atol=1e-5
    )


def test_focus_reaches_past_its_first_search():
    words = [str(number) for number in range(300)]
    result = impute(
        Vectors(words, np.arange(1.0, 301)[:, None]), local=Vectors([*words, "x"], np.ones((301, 2))), method="focus"
    )
    assert result["x"][0] == pytest.approx(150.5, rel=1e-5)


def test_fillers(language):
    words = [f"#{number}" for number in range(3000)]
    mean, noise = (impute(language.table, words=words, method=method).array for method in ("mean", "random"))
    np.testing.assert_allclose(mean[0], language.table.array.mean(axis=0), atol=1e-4)
    np.testing.assert_allclose(noise.std(axis=0), language.table.array.std(axis=0), rtol=0.1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "no words to give"),
        ({"corpus": ["", "..."]}, "holds no words"),
        ({"corpus": ["x y"]}, "share no words"),
        ({"corpus": ["x void"], "method": "nearest"}, "share no words"),
        ({"local": {"x": [1]}}, "share no words"),
        ({"words": ["x"], "method": "nearest"}, "needs a corpus"),
        ({"words": ["x"], "method": "alacarte"}, "needs a corpus"),
        ({"words": ["x"], "method": "subword"}, "needs a fastText"),
        ({"words": "cat"}, "list of words"),
        ({"words": ["x"], "method": "best"}, "unknown method"),
        ({"words": ["x"], "seed": -1}, "seed"),
        ({"words": ["x"], "trainer": "typo"}, "unknown trainer"),
    ],
)
def test_bad_jobs(options, message):
    with pytest.raises(OovImputeError, match=message):
        impute(PRETRAINED, **options)


def test_only_the_blend_embeds_new_words():
    result = impute(PRETRAINED, words=["cat"], method="zeros")
    assert result.embed(["cat"]).tolist() == [[1, 0, 0]]
    with pytest.raises(OovImputeError, match='only method="blend"'):
        result.embed(["dogs"])
