"""The `.oov` format."""

import json
import mmap
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from oovimpute import OovImputeError, Vectors, impute, load
from oovimpute.blend import storage

STORED = Path(__file__).with_name("stored")
NEW_WORDS = ["flowerz", "apple", "Snake", "f**k", "☂"]


def test_a_fitted_result_gives_the_same_answers_afterwards(tmp_path, fitted):
    fitted.save(tmp_path / "fitted.oov")
    again = load(tmp_path / "fitted.oov")
    assert (again, again.missing, again.token_coverage) == (fitted, fitted.missing, fitted.token_coverage)
    assert again.embed(NEW_WORDS).tobytes() == fitted.embed(NEW_WORDS).tobytes()
    assert again.encode(["the sun flowerz"]).tobytes() == fitted.encode(["the sun flowerz"]).tobytes()
    assert [again.explain(w) for w in fitted.missing + NEW_WORDS] == [
        fitted.explain(w) for w in fitted.missing + NEW_WORDS
    ]
    assert load(tmp_path / "fitted.oov", words=["stoopid"]) == {"stoopid": fitted["stoopid"]}


def test_a_baselines_result_keeps_its_explanations(tmp_path):
    impute({"a": [1, 2]}, local={"a": [1], "b": [2]}).save(tmp_path / "r.oov")
    assert str(load(tmp_path / "r.oov").explain("b")) == "b <- a 1.00 [neighbours]"


@pytest.mark.parametrize("name", ["version1", "version1-nearest"])
def test_a_version_1_file_opens_whole(tmp_path, name):
    """Release 0.2.0 wrote each file, and what it read back from it. They are never written again."""
    stored, expected = load(STORED / f"{name}.oov"), json.loads((STORED / f"{name}.json").read_text())
    stored.save(tmp_path / "again.oov")
    for result in (stored, load(tmp_path / "again.oov")):
        explanations = [json.loads(json.dumps(astuple(result.explain(word)))) for word in result.words]
        found = [result.method, result.words, result.missing, result.counts.tolist(), result.array.tobytes().hex()]
        assert [*found, explanations] == expected


def test_a_model_of_other_features_is_fitted_again(tmp_path, fitted, monkeypatch):
    assert load(STORED / "version1.oov").explain("st*pid").donors[0] == "stupid"
    with monkeypatch.context() as patch:
        patch.setattr(storage, "NAMES", [*storage.NAMES[1:], "gone"])
        fitted.save(tmp_path / "other.oov")
    again = load(tmp_path / "other.oov")
    assert (again.explain("flowerz").donors[0], again._blend.counts.any(), fitted._blend.counts.any()) == (
        "flower",
        0,
        1,
    )
    assert again.explain("stoopid") == fitted.explain("stoopid")


@pytest.mark.parametrize("compact", [False, True])
def test_no_flipped_bit_changes_an_answer_in_silence(tmp_path, compact):
    def answers():
        result = load(path)
        explanations = [result.explain(word) for word in [*result.words, "Apple", "flowerz"]]
        return result.words, result.array.tobytes(), result.counts.tolist(), result.method, explanations

    path, rng = tmp_path / "flipped.oov", np.random.default_rng(0)
    impute({"apple": [1, 2], "flower": [2, -1], "stupid": [0, 3]}, ["a stoopid apple"]).save(path, compact=compact)
    sound, expected, refused = path.read_bytes(), answers(), 0
    for bit in [*rng.choice(8 * len(sound), 400, replace=False), *range(8 * 60)]:
        content = bytearray(sound)
        content[bit // 8] ^= 1 << bit % 8
        path.unlink()
        path.write_bytes(content)
        try:
            assert answers() == expected
        except OovImputeError:
            refused += 1
    assert refused > 800


def test_the_rows_are_mapped_and_outlive_their_file(tmp_path, fitted):
    fitted.save(path := tmp_path / "fitted.oov")
    again = load(path)
    assert isinstance(again.array.base.base, mmap.mmap)
    again.save(path)
    Vectors(["a"], [[1]]).save(path)
    assert again.embed(NEW_WORDS).tobytes() == fitted.embed(NEW_WORDS).tobytes()


def test_damaged_and_newer_files(tmp_path):
    path, arrays = tmp_path / "bad.oov", load_file(STORED / "version1.oov")
    path.write_bytes((STORED / "version1.oov").read_bytes()[:-10])
    with pytest.raises(OovImputeError, match=r"bad\.oov: the file is damaged"):
        load(path)
    save_file(arrays | {"table.array": arrays["table.array"][:1]}, path, {"oovimpute": "1"})
    with pytest.raises(OovImputeError, match="damaged"):
        load(path).embed(["flowerz"])
    save_file(
        {"words": np.frombuffer(b'["a", "b", "a"]', np.uint8), "array": np.eye(2, dtype="f4")}, path, {"oovimpute": "1"}
    )
    with pytest.raises(OovImputeError, match="repeated"):
        load(path)
    save_file(arrays, path, {"oovimpute": "99"})
    with pytest.raises(OovImputeError, match=r"version 99.*upgrade"):
        load(path)
