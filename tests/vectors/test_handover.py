"""Any word, inside spaCy, gensim and model2vec."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

from oovimpute import OovImputeError, Vectors, impute, load


@pytest.fixture
def trained(language):
    """A pipeline whose tagger reads the table."""
    spacy = pytest.importorskip("spacy")
    nlp = language.table.to_spacy(spacy.blank("en"))
    nlp.add_pipe("tagger", config={"model": {"tok2vec": {"pretrained_vectors": True, "width": 16, "depth": 1}}})
    nlp.initialize(lambda: [spacy.training.Example.from_dict(nlp.make_doc("sun apple"), {"tags": ["A", "B"]})])
    return nlp


def test_spacy_keeps_its_vectors_and_answers_for_any_word(trained, language, tmp_path):
    def states(nlp, text):
        return nlp.get_pipe("tagger").model.get_ref("tok2vec").predict([nlp.make_doc(text)])[0].tobytes()

    known, typo = "new  element\n\nflower", "a flowerz"
    before, result = (states(trained, known), states(trained, typo)), impute(trained, ["a stoopid apple"])
    nlp = result.to_spacy(result.to_spacy(trained))
    assert (states(nlp, known) == before[0], states(nlp, typo) == before[1]) == (True, False)
    assert len(nlp.vocab.vectors) == len(language.table)
    nlp.to_disk(tmp_path / "saved")
    copied = sys.modules["spacy"].util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    for again in (nlp, pickle.loads(pickle.dumps(nlp)), copied):
        doc = again("element stoopid flowerzz")
        np.testing.assert_array_equal([token.vector for token in doc], result.embed(doc.text.split()))
        assert doc[2].similarity(again("flower")[0]) > 0.8
    code = "import spacy; print(spacy.load('saved')('snakke').vector.tolist())"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert printed.strip() == str(result.embed(["snakke"])[0].tolist())
    assert load(nlp) == language.table


def test_spacy_adds_a_baselines_words(trained, language):
    result = impute(trained, ["a stoopid apple"], method="mean")
    assert load(result.to_spacy(trained)) == dict(language.table) | dict(result)


def test_another_space_never_replaces_what_a_component_needs(trained, language):
    other = Vectors(language.table.words, language.table.array[:, ::-1])
    with pytest.raises(OovImputeError, match=r"tagger.*another space"):
        impute(other, ["stoopid apple"]).to_spacy(trained)
    assert load(trained) == language.table
    assert load(other.to_spacy(trained, replace=True)) == other


def test_gensim_answers_for_any_word(language, tmp_path):
    models = pytest.importorskip("gensim.models")
    result, whole = impute(language.table, ["stoopid stupiid stuupid sun"]), language.table.to_gensim()
    result.to_gensim().save(str(tmp_path / "keyed"))
    for keyed in (result.to_gensim(), models.KeyedVectors.load(str(tmp_path / "keyed"))):
        assert (keyed.index_to_key, "flowerz" in keyed, keyed.has_index_for("flowerz")) == (result.words, True, False)
        np.testing.assert_array_equal(keyed[["flowerz", "sun"]], result.embed(["flowerz", "sun"]))
        assert [keyed.most_similar(word)[0][0] for word in ("stoopid", "flowerz")] == ["stupid", "flower"]
        question = {"positive": ["sun", ("apple", 0.5)], "negative": "new", "topn": 4}
        assert dict(keyed.most_similar(**question)) == pytest.approx(dict(whole.most_similar(**question)), abs=1e-5)
        assert (len(keyed.most_similar("sun", topn=None)), keyed.similarity("flowerz", "flower") > 0.8) == (4, True)


def test_model2vec_from_any_table(language, tmp_path):
    model2vec = pytest.importorskip("model2vec")
    texts = ["A stoopid apple, :) f**k!", "東京 c++ sun大学"]
    result = impute(language.table, texts, lowercase=True)
    result.to_model2vec().save_pretrained(tmp_path)
    np.testing.assert_allclose(
        model2vec.StaticModel.from_pretrained(tmp_path).encode(texts), result.encode(texts), atol=1e-5
    )
    encoder = pytest.importorskip("sentence_transformers").SentenceTransformer(str(tmp_path), device="cpu")
    np.testing.assert_allclose(encoder.encode(texts), result.encode(texts), atol=1e-5)


@pytest.mark.parametrize("writer", ["write_bert", "write_gpt2"])
def test_model2vec_keeps_its_pieces(language, tmp_path, writer):
    model2vec = pytest.importorskip("model2vec")
    pytest.importorskip("transformers")
    getattr(pytest.importorskip("tiny_models"), writer)(tmp_path / "model")
    tokenizer = pytest.importorskip("tokenizers").Tokenizer.from_file(str(tmp_path / "model" / "tokenizer.json"))
    rows = np.random.default_rng(0).standard_normal((tokenizer.get_vocab_size(), 8), np.float32)
    model = model2vec.StaticModel(rows, tokenizer, config={}, normalize=False)
    known = load(model).words[-1]
    result = impute(model, [f"{known} stoopid stoopid Stoopid"])
    result.to_model2vec(model).save_pretrained(tmp_path / "more")
    more = model2vec.StaticModel.from_pretrained(tmp_path / "more")
    np.testing.assert_allclose(
        more.encode(["stoopid", f"{known} stoopidly"]),
        [result["stoopid"], model.encode(f"{known} stoopidly")],
        atol=1e-6,
    )
    with pytest.raises(OovImputeError, match="aren't those"):
        language.table.to_model2vec(model)
