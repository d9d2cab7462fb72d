import numpy as np
import pytest

from oovimpute import OovImputeError, OovImputeWarning, Vectors, load

TABLE = Vectors(["a", "b", "new"], [[1, 2], [3, 4], [5, 6]])


def test_it_is_a_read_only_mapping_that_leaves_its_input_alone():
    array = np.ones((2, 3), np.float32)
    vectors = Vectors(np.array(["x", "y"]), array)
    assert (list(vectors), vectors.dim, "x" in vectors, vectors.get("z")) == (["x", "y"], 3, True, None)
    with pytest.raises(ValueError, match="read-only"):
        vectors["x"][0] = 2
    load(vectors, normalize=True)
    assert array.flags.writeable
    assert (array == 1).all()


def test_matrix_follows_the_users_ids():
    assert TABLE.matrix({"b": 1, "a": 2, "new": 4}).tolist() == [[0, 0], [3, 4], [1, 2], [0, 0], [5, 6]]
    assert TABLE.matrix(["b", "b", "a"]).tolist() == [[3, 4], [3, 4], [1, 2]]
    assert TABLE.matrix([]).shape == (0, 2)
    with pytest.warns(OovImputeWarning, match="1 of the vocabulary's words.*'zebra'"):
        assert TABLE.matrix(["zebra", "a"]).tolist() == [[0, 0], [1, 2]]


@pytest.mark.parametrize("vocabulary", [{"a": -1}, {"a": 1.5}, {"a": 1, "b": 1}, {"a": 10**12}, {0: "a"}, "a"])
def test_bad_vocabularies(vocabulary):
    with pytest.raises(OovImputeError):
        TABLE.matrix(vocabulary)


@pytest.mark.parametrize(
    ("words", "array", "message"),
    [
        (["a"], [[1], [2]], "1 words but 2 rows"),
        (["a", "a"], [[1], [2]], "'a' is repeated"),
        (["a", "b"], [[1], [1e99]], "'b' holds a value"),
        (["a"], [1], "shape"),
        ([1], [[1]], "strings"),
    ],
)
def test_bad_tables(words, array, message):
    with pytest.raises(OovImputeError, match=message):
        Vectors(words, array)


def test_to_gensim():
    pytest.importorskip("gensim")
    assert TABLE.to_gensim().most_similar("b")[0][0] == "new"


def test_to_torch():
    torch = pytest.importorskip("torch")
    layer = TABLE.to_torch({"b": 1})
    assert (layer(torch.tensor([0, 1])).tolist(), layer.padding_idx) == ([[0, 0], [3, 4]], 0)
    assert TABLE.to_torch(["b"]).padding_idx is None
