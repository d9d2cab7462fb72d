"""The `.oov` format."""

import json
import mmap
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from oovimpute import OovImputeError, Vectors, impute, load

STORED = Path(__file__).with_name("stored")
NEW_WORDS = ["flowerz", "apple", "Snake", "f**k", "☂"]


def test_a_fitted_result_gives_the_same_answers_afterwards(tmp_path, fitted):
    fitted.save(tmp_path / "fitted.oov")
    again = load(tmp_path / "fitted.oov")
    assert (again, again.missing, again.token_coverage) == (fitted, fitted.missing, fitted.token_coverage)
    assert again.embed(NEW_WORDS).tobytes() == fitted.embed(NEW_WORDS).tobytes()
    assert [again.explain(w) for w in fitted.missing + NEW_WORDS] == [
        fitted.explain(w) for w in fitted.missing + NEW_WORDS
    ]
    assert load(tmp_path / "fitted.oov", words=["stoopid"]) == {"stoopid": fitted["stoopid"]}


def test_a_baselines_result_keeps_its_explanations(tmp_path):
    impute({"a": [1, 2]}, local={"a": [1], "b": [2]}).save(tmp_path / "r.oov")
    assert str(load(tmp_path / "r.oov").explain("b")) == "b <- a 1.00 [neighbours]"


def test_a_version_1_file_still_gives_its_answers():
    """The file is never written again. If this fails, the features changed: add a format version and a migration."""
    stored, expected = load(STORED / "version1.oov"), json.loads((STORED / "version1.json").read_text())
    np.testing.assert_allclose(stored.embed(expected), list(expected.values()), atol=2e-3)
    assert stored.explain("stoopid").donors[0] == "stupid"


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
    save_file(arrays | {"blend.centre": arrays["blend.centre"][:1]}, path, {"oovimpute": "1"})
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
