import hashlib
import os
import subprocess
import sys
import tracemalloc
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from oovimpute import OovImputeError, Vectors, evaluate, impute, load, nearest


def closest(table, vector, k=1):
    return [table.words[row] for row in nearest([vector], table.array, k=k)[0][0]]


@pytest.fixture(scope="module")
def evaluation(language):
    return evaluate(language.table, language.documents, hidden=400)


@pytest.fixture(scope="module", params=["calibrated", "too small to calibrate"])
def any_size(request, language, fitted):
    table = language.table if request.param == "calibrated" else load(language.table, limit=20)
    return table, fitted if request.param == "calibrated" else impute(table, words=["apple"])


def test_it_beats_every_baseline(evaluation):
    blend = evaluation["blend"]
    assert blend.cosine > 0.88
    for name in evaluation.scores.keys() - {"blend"}:
        assert (blend.cosine > evaluation[name].cosine + 0.05, blend.recall > evaluation[name].recall - 0.01) == (
            True,
            True,
        )


def test_the_score_rewards_evidence_and_nothing_else(evaluation):
    assert min(evaluation[name].cosine for name in ("spelling", "alacarte", "nearest", "wechsel", "focus")) > 0.35
    assert max(evaluation[name].recall for name in ("zeros", "mean", "random")) < 0.03
    assert repr(evaluation).splitlines()[1].startswith("blend")


def test_hidden_words_do_not_leak(language):
    """With rows that have nothing to do with their words, no method can do better than chance."""
    noise = Vectors(language.table.words, np.random.default_rng(1).standard_normal(language.table.array.shape))
    score = evaluate(noise, language.documents, methods="blend", hidden=400)["blend"]
    assert abs(score.cosine) < 0.03
    assert np.median(score.confidence) < 0.15


def test_confidence_tracks_the_error(language):
    """Half of the stems lose their meaning, and are marked so by a first letter."""
    words, rows = language.table.words, language.table.array.copy()
    spoilt = np.array([word[0] in "bdfgklm" for word in words])
    rows[spoilt] = 1.6 * np.random.default_rng(1).standard_normal(rows[spoilt].shape) + 0.5
    score = evaluate(Vectors(words, rows), language.documents, methods="blend", hidden=400)["blend"]
    assert spearmanr(score.confidence, score.cosines).statistic > 0.6
    assert abs(score.confidence.mean() - score.cosine) < 0.08


@pytest.mark.parametrize(
    ("word", "plain"), [("Apple", "apple"), ("APPLE", "apple"), ("Café", "cafe"), ("cafe\u0301", "cafe")]
)
def test_variants_get_the_very_row(any_size, word, plain):
    table, result = any_size
    assert result.embed([word])[0].tobytes() == table[plain].tobytes()
    assert (result.explain(word).evidence, result.explain(word).donors) == ("variant", (plain,))


@pytest.mark.parametrize(
    ("word", "original"),
    [
        ("stoopid", "stupid"),
        ("recieve", "receive"),
        ("sooooo", "so"),
        ("ssstuuupiddd", "stupid"),
        ("f*ck", "fuck"),
        ("f**k", "fuck"),
        ("f.u.c.k", "fuck"),
        ("1d10t", "idiot"),
        ("ѕtuрid", "stupid"),
        ("flowers", "flower"),
        ("1239", "1234"),
    ],
)
def test_disguises_lead_to_the_original(any_size, word, original):
    table, result = any_size
    assert closest(table, result.embed([word])[0]) == [original]
    assert result.explain(word).donors[0] == original


@pytest.mark.parametrize(
    ("word", "parts"),
    [
        ("snake_case", "snake case"),
        ("New York", "new york"),
        ("apple-flower", "apple flower"),
        ("sunflower", "sun flower"),
        ("getElementById", "get element by id"),
        ("東京大学", "東京 大学"),
    ],
)
def test_compounds_are_made_of_their_parts(any_size, word, parts):
    assert set(any_size[1].explain(word).donors[: len(parts.split())]) == set(parts.split())


def test_context_alone_finds_the_topic(language, fitted):
    assert {language.topics[word] for word in closest(language.table, fitted["ქართული"], 5)} == {3}
    assert (fitted.explain("ქართული").evidence, fitted.explain("ქართული").context_weight) == ("context", 1)


def test_a_word_with_no_evidence_is_neutral_and_says_so(language, fitted):
    mean, explanation = language.table.array.mean(axis=0), fitted.explain("☃☃")
    length = np.median(np.linalg.norm(language.table.array, axis=1))
    np.testing.assert_allclose(fitted["☃☃"], mean * length / np.linalg.norm(mean), atol=1e-4)
    assert (explanation.evidence, explanation.donors, explanation.confidence) == ("none", (), 0)


@given(st.lists(st.text(min_size=1, max_size=12) | st.text("ab*-1 ", min_size=1, max_size=200), max_size=6))
def test_any_word_gets_a_row_of_real_scale(language, fitted, words):
    real = np.linalg.norm(language.table.array, axis=1)
    lengths = np.linalg.norm(fitted.embed(words), axis=1)
    assert lengths.shape == (len(words),)
    assert ((0.99 * real.min() <= lengths) & (lengths <= 1.01 * real.max())).all()


def test_embed_keeps_old_rows_and_ignores_its_batch(language, fitted):
    words = ["stoopid", "flower", "flowerz", "x" * 5000, "\ud800"]
    together = fitted.embed(words)
    np.testing.assert_array_equal(together[:2], [fitted["stoopid"], language.table["flower"]])
    np.testing.assert_array_equal(together[2:], [fitted._blend.guess([word]).vectors[0] for word in words[2:]])
    assert "flowerz" not in fitted


@pytest.mark.parametrize("dim", [1, 2, 700])
@pytest.mark.parametrize("count", [1, 3, 400])
def test_any_dimension_and_table_size(language, dim, count):
    table = Vectors(language.table.words[:count], np.random.default_rng(0).standard_normal((count, dim)))
    assert impute(table, ["apple apples zzz"]).array.any(axis=1).all()


def test_a_zero_row_is_never_a_donor():
    result = impute({"apple": [0, 0], "apply": [1, 0], "pear": [0, 1]}, words=["Apple", "apples"])
    assert result.explain("Apple").donors == result.explain("apples").donors == ("apply",)


def test_the_same_seed_gives_the_same_bytes_in_any_process(tmp_path, language):
    language.table.save(tmp_path / "table.bin")
    (tmp_path / "text").write_text("\n".join(" ".join([*d, d[0] + "x"]) for d in language.documents))
    code = (
        "import oovimpute as o, hashlib; print(hashlib.md5(o.impute('table.bin', 'text', threads=3).array).hexdigest())"
    )
    other = subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": "7"}
    )
    first, second = (impute(tmp_path / "table.bin", tmp_path / "text", seed=seed, threads=1).array for seed in (0, 1))
    assert other.decode().strip() == hashlib.md5(first).hexdigest() != hashlib.md5(second).hexdigest()


def test_too_few_known_words_to_evaluate(language):
    with pytest.raises(OovImputeError, match="knows 1 of"):
        evaluate(language.table, ["apple pie"])


def test_matrix_imputes_the_words_that_the_result_lacks():
    result = impute({"sun": [1, 0], "moon": [0, 2]}, ["sun rian"])
    moon, mooon = result.matrix(["moon", "mooon"])
    assert (moon.tolist(), mooon[1] > 1.9) == ([0, 2], True)


def test_a_run_of_marks_is_never_normalised_whole(monkeypatch):
    lengths, normalize = [], unicodedata.normalize
    monkeypatch.setattr(unicodedata, "normalize", lambda form, text: lengths.append(len(text)) or normalize(form, text))
    assert impute({"a": [1, 0], "b": [0, 1]}, ["b a" + "\u0316\u0301" * 50_000]).array.any(axis=1).all()
    assert 0 < max(lengths) < 1000


def test_memory_is_linear_in_the_dimension(language):
    table = Vectors(language.table.words[:50], np.random.default_rng(0).standard_normal((50, 16_384)))
    tracemalloc.start()
    result, peak = impute(table, ["apple stoopid"]), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (result.explain("stoopid").donors[0], peak < 4 * 16_384**2 / 4) == ("stupid", True)


def test_nothing_is_fitted_until_a_word_needs_it(language, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delattr("oovimpute.blend.fitting.learn_errors")
        (result := impute(dict(language.table), ["Apple sun"])).save(tmp_path / "result.oov")
        assert result.embed(["flower"]).tobytes() == language.table["flower"].tobytes()
    assert result.explain("flowerz") == load(tmp_path / "result.oov").explain("flowerz")
    assert result.explain("flowerz").donors[0] == "flower"


def test_a_second_job_reuses_the_table_unless_its_rows_changed(language):
    words = [*language.table.words[:300], *(word * 2 for word in language.table.words[300:])]  # As if by frequency.
    table = Vectors(words, rows := language.table.array.copy())
    first, second = (impute(table, words=[word]) for word in ("stoopid", "flowerz"))
    assert second._blend is first._blend
    assert second == impute(Vectors(words, rows), words=["flowerz"])
    rows *= 2
    np.testing.assert_allclose(impute(table, words=["stoopid"])["stoopid"], 2 * first["stoopid"], rtol=1e-3, atol=1e-3)
