import struct
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oovimpute import OovImputeError, OovImputeWarning, impute, load
from oovimpute.formats.ngrams import hash_ngrams

UNSEEN = ["unseen", "głowa", "東京", "x"]


def tiny_model(quantised=False):
    """One word, "a", whose one 3-gram can only fall in the one bucket."""
    header = struct.pack("<2i12id3i2q", 793712314, 12, 2, 5, 5, 1, 5, 1, 2, 2, 1, 3, 3, 100, 1e-4, 1, 1, 0, 9, -1)
    return header + b"a\0" + struct.pack("<qb?2q4f", 9, 0, quantised, 2, 2, 1, 2, 3, 4)


def test_worked_by_hand(tmp_path):
    (path := tmp_path / "model.bin").write_bytes(tiny_model())
    assert impute(path, words=["a", "bb"], method="subword") == {"a": [2, 3], "bb": [3, 4]}
    assert impute(load(path), words=["bb", ""], method="subword").explain("").evidence == "none"
    assert (load(path, words=[]).has_subwords, load(path, normalize=True).has_subwords) == (True, False)
    path.write_bytes(tiny_model(quantised=True))
    with pytest.raises(OovImputeError, match="quantised"):
        load(path)


def test_the_hash_extends_signs():
    assert hash_ngrams(["<gł".encode()], 3, 3)[1].tolist() == [3275252115]


@given(st.integers(4, len(tiny_model()) - 1), st.binary(min_size=1, max_size=4))
def test_cut_or_damaged_models(tmp_path_factory, at, noise):
    path, model = tmp_path_factory.mktemp("fasttext") / "model.bin", tiny_model()
    path.write_bytes(model[:at])
    with pytest.raises(OovImputeError, match="damaged"):
        load(path)
    path.write_bytes(model[:at] + noise + model[at + len(noise) :])
    try:
        with warnings.catch_warnings(action="ignore", category=OovImputeWarning):
            assert load(path).array.shape == (1, 2)
    except OovImputeError as error:
        assert "model.bin" in str(error)


@pytest.mark.parametrize("shortest", [1, 3])
def test_a_fresh_model_gives_fasttexts_own_vectors(tmp_path, shortest):
    fasttext, models = pytest.importorskip("fasttext"), pytest.importorskip("gensim.models.fasttext")
    trained = models.FastText([["głos", "word", "東京都", "</s>"]] * 9, vector_size=12, min_n=shortest, bucket=999)
    models.save_facebook_model(trained, path := str(tmp_path / "model.bin"))
    model = fasttext.load_model(path)
    words = [*model.words, *UNSEEN]
    np.testing.assert_allclose(impute(path, words=words, method="subword").array, [model[w] for w in words], atol=1e-6)


def test_fasttext_reads_what_we_write(tmp_path):
    table = load({"word": [0.25, -1e-7], "głos": [3, 4], "</s>": [0, 1]})
    table.save(tmp_path / "ours.vec")
    (tmp_path / "text.txt").write_text("__label__a word\n")
    options = {
        "dim": 2,
        "lr": 0,
        "epoch": 1,
        "thread": 1,
        "verbose": 0,
        "pretrainedVectors": str(tmp_path / "ours.vec"),
    }
    model = pytest.importorskip("fasttext").train_supervised(str(tmp_path / "text.txt"), **options)
    assert table == {word: model[word] for word in table}
