"""Serving texts."""

import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from oovimpute import OovImputeError, impute, load, report
from oovimpute.result import cache, encoding


@pytest.fixture
def texts(language):
    return [" ".join([*words[:9], "Բառ", words[0] + "q", *words[9:], "Բառ"]) for words in language.documents[:60]]


def forget(result):
    result._cache._rows.clear()
    return result


def test_a_text_is_the_mean_of_its_tokens(language, fitted):
    text = "Apple, stoopid flowerz &amp; the sun :)"
    rows = fitted.encode_as_sequence(text)
    assert len(rows) == len(fitted.tokenize(text)) == 6
    np.testing.assert_array_equal(rows[[0, 1, 4]], [language.table["apple"], fitted["stoopid"], language.table["sun"]])
    np.testing.assert_allclose(
        fitted.encode([text, "", None, ["sun"]]), [rows.mean(0), *0 * rows[:2], rows[4]], atol=1e-6
    )
    assert [len(part) for part in fitted.encode_as_sequence(iter(["", "a b"]))] == [0, 2]
    assert (fitted.encode([]).shape, fitted.encode(text).shape, fitted.encode_as_sequence([])) == ((0, 32), (32,), [])
    with pytest.raises(OovImputeError):
        fitted.encode([5j])


def test_a_new_word_takes_the_topic_of_its_own_text(language, fitted, texts):
    means = np.array(
        [language.table.matrix([w for w, t in language.topics.items() if t == n]).mean(0) for n in range(20)]
    )
    rows = np.array([sequence[9] for sequence in fitted.encode_as_sequence(texts)])
    assert ((rows @ (means - means.mean(0)).T).argmax(1) == np.arange(60) % 20).mean() > 0.8


def test_no_batch_cache_thread_or_pickle_changes_a_bit(fitted, texts, monkeypatch):
    alone = np.array([forget(fitted).encode(text) for text in texts])
    assert forget(fitted).encode(texts).tobytes() == alone.tobytes() == fitted.encode(texts[::-1])[::-1].tobytes()
    monkeypatch.setattr(encoding, "CHUNK", 500), monkeypatch.setattr(encoding, "WORDS_AT_A_TIME", 3)
    assert forget(fitted).encode(texts, threads=3).tobytes() == alone.tobytes()
    assert pickle.loads(pickle.dumps(fitted)).encode(texts).tobytes() == alone.tobytes()
    with ThreadPoolExecutor(4) as pool:
        assert np.array(list(pool.map(forget(fitted).encode, texts))).tobytes() == alone.tobytes()


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="it can't fork")
def test_a_fork_gives_the_same_answers(tmp_path, fitted, texts):
    fitted.save(tmp_path / "small.oov", compact=True)
    small, forking = load(tmp_path / "small.oov"), multiprocessing.get_context("fork")
    expected, answers = small.encode(texts), forking.Queue()
    (child := forking.Process(target=lambda: answers.put(forget(small).encode(texts)))).start()
    assert answers.get(timeout=60).tobytes() == expected.tobytes()
    child.join()


def test_the_cache_is_used_and_bounded(fitted, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 10 * (4 * 32 + cache.ENTRY_BYTES))
    rows = forget(fitted).embed([*(f"sun{n}" for n in range(50)), "x" * 999])
    assert [word for word, _ in fitted._cache._rows] == [f"sun{n}" for n in range(40, 50)]
    monkeypatch.delattr(type(fitted._blend), "guess")
    assert fitted.embed(["sun49"]).tobytes() == rows[49].tobytes()


def test_the_jobs_own_tokenizer_and_segmentation_are_used():
    table = {"東京": [1, 0], "大学": [0, 1], "a+b": [4, 4]}
    assert impute(table, ["東京"]).encode_as_sequence("大学東京 東京大学の")[:4].tolist() == [
        [0, 1],
        [1, 0],
        [1, 0],
        [0, 1],
    ]
    assert impute(table, ["東京"], tokenizer=str.split, lowercase=True).encode("A+B").tolist() == [4, 4]


def test_most_similar_searches_the_whole_table(language):
    result, table = impute(language.table, ["stoopid sun"]), language.table
    cosines = table.array @ table["sun"] / np.linalg.norm(table.array, axis=1) / np.linalg.norm(table["sun"])
    expected = [(table.words[row], pytest.approx(cosines[row], abs=1e-5)) for row in np.argsort(-cosines)[1:4]]
    assert (result.most_similar("sun", 3), result.most_similar("flowerz")[0][0]) == (expected, "flower")
    assert [word for word, _ in impute(table, ["stoopid sun apple"], method="mean").most_similar("sun")] == ["apple"]


def test_only_the_report_holds_the_corpuss_sentences(tmp_path, language):
    result = impute(language.table, ["Apple Apple Apple", "my <b> secret zzqq plan"])
    report(result, tmp_path / "report.html"), result.save(tmp_path / "result.oov")
    page = (tmp_path / "report.html").read_text()
    assert ("my &lt;b&gt; secret zzqq plan" in page, page.index(">zzqq<") < page.index(">Apple<")) == (True, True)
    assert [again._sentence_of for again in (load(tmp_path / "result.oov"), pickle.loads(pickle.dumps(result)))] == [
        None
    ] * 2


def test_a_loaded_result_of_ones_own_tokenizer_takes_lists_of_tokens(tmp_path):
    impute({"a+b": [4, 2]}, ["a+b"], tokenizer=str.split).save(tmp_path / "own.oov")
    assert load(tmp_path / "own.oov").encode([["a+b"]]).tolist() == [[4, 2]]
    with pytest.raises(OovImputeError, match="lists of tokens"):
        load(tmp_path / "own.oov").encode(["a+b"])


def test_a_word_alone_in_its_text_is_a_bare_word(fitted):
    assert fitted.encode(["flowerz", "stupdi!"]).tobytes() == fitted.embed(["flowerz", "stupdi"]).tobytes()
