import pickle

import numpy as np
import pytest

from oovimpute import OovImputeError, Vectors


def test_word_index_leaves_row_0_for_padding():
    vectors = Vectors(["a", "b"], [[1, 2], [3, 4]])
    assert vectors.word_index == {"a": 1, "b": 2}
    assert vectors.matrix().tolist() == vectors.matrix(vectors.word_index).tolist() == [[0, 0], [1, 2], [3, 4]]
    pytest.importorskip("torch")
    assert (vectors.to_torch().padding_idx, vectors.to_torch().weight[2].tolist()) == (0, [3, 4])


@pytest.fixture
def vectorizer():
    pytest.importorskip("sklearn")
    from oovimpute.sklearn import TextVectorizer

    return TextVectorizer


def test_texts_become_means_whatever_comes_with_them(vectorizer):
    table = {"stupid": [4, 0], "idea": [0, 2]}
    fitted = pickle.loads(pickle.dumps(vectorizer(table, lowercase=True).fit(["an idea"])))
    texts = ["Stupid idea idea idea", "", None, "stoopid"]
    rows = fitted.transform(texts)
    assert (rows[:3].tolist(), rows[3, 0] > 2 * abs(rows[3, 1])) == ([[1, 1.5], [0, 0], [0, 0]], True)
    np.testing.assert_allclose(np.vstack([fitted.transform([text]) for text in texts]), rows, atol=1e-6)
    np.testing.assert_array_equal(fitted.transform(np.array(texts, object)[:, None]), rows)
    assert vectorizer(table, method="zeros").fit(["idea"]).transform(["stupid stoopid"]).tolist() == [[2, 0]]
    with pytest.raises(OovImputeError, match="one column"):
        fitted.transform("one text")


def test_in_a_pipeline_under_cross_validation(vectorizer, language):
    from sklearn.base import clone
    from sklearn.linear_model import RidgeClassifier
    from sklearn.model_selection import cross_val_score
    from sklearn.pipeline import make_pipeline

    texts = [" ".join(word + "s" for word in document[:4]) + " apple" for document in language.documents[:400]]
    topics, pipeline = np.arange(400) % 20, make_pipeline(vectorizer(language.table), RidgeClassifier())
    with_zeros = clone(pipeline).set_params(textvectorizer__method="zeros")
    assert with_zeros[0].pretrained is language.table
    assert (
        cross_val_score(pipeline, texts, topics, cv=2).mean()
        > 0.7
        > 0.2
        > cross_val_score(with_zeros, texts, topics, cv=2).mean()
    )


def test_scikit_learns_conventions(vectorizer):
    from sklearn.exceptions import NotFittedError

    model = vectorizer({"stupid": [4, 0], "idea": [0, 2]})
    assert model.fit_transform(text for text in ["stupid", "idea"]).tolist() == [[4, 0], [0, 2]]
    assert model.transform(["idea.txt"]).shape == (1, 2)
    with pytest.raises(OovImputeError, match="no words"):
        model.fit(["..."])
    with pytest.raises(NotFittedError):
        model.transform(["idea"])
