"""The small file for serving, and results that keep their table."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oovimpute import OovImputeError, Vectors, impute, load
from oovimpute.blend.spelling.index import SpellingIndex
from oovimpute.cli import main
from oovimpute.core.arrays import unit_rows
from oovimpute.formats import rounding
from oovimpute.formats.word_index import WordIndex

NEW_WORDS = ["flowerz", "element", "Snake", "f**k", "stupdi"]


def cosines(a, b):
    return (unit_rows(a) * unit_rows(b)).sum(axis=1)


@pytest.mark.parametrize(("bits", "least"), [(4, 0.985), (8, 0.9999)])
@pytest.mark.parametrize("dim", [1, 51, 300])
def test_rounded_rows_keep_their_directions_and_lengths(bits, least, dim):
    rng = np.random.default_rng(0)
    rows = ((rng.standard_normal((500, dim)) + 0.5) * 10.0 ** rng.integers(-9, 9, (500, 1))).astype(np.float32)
    rows[7] = 0
    back = rounding.Rounded.of(rows, bits)[:]
    np.testing.assert_allclose(np.linalg.norm(back, axis=1), np.linalg.norm(rows, axis=1), rtol=1e-4)
    assert np.quantile(np.delete(cosines(back, rows), 7), 0.01) > least


@given(st.lists(st.text(st.characters(), max_size=3), unique=True, max_size=40), st.text(max_size=2))
def test_the_mapped_index_is_a_dict(words, other):
    plain = {word: row for row, word in enumerate(words)}
    index = pickle.loads(pickle.dumps(WordIndex.of(plain)))
    assert (dict(index), list(index), index.get(other), 5 in index) == (plain, words, plain.get(other), False)


@pytest.mark.parametrize("most_in_bytes", [0, 2**25])
def test_a_compact_result_answers_as_the_exact_one_and_builds_nothing(tmp_path, fitted, monkeypatch, most_in_bytes):
    monkeypatch.setattr(rounding, "MOST_IN_BYTES", most_in_bytes)
    monkeypatch.setattr("oovimpute.result.stored.MOST_FREQUENT", 100)
    fitted.save(tmp_path / "small.oov", compact=True)
    monkeypatch.delattr(SpellingIndex, "of")
    small = load(tmp_path / "small.oov")
    assert cosines(small.embed(NEW_WORDS), fitted.embed(NEW_WORDS)).min() > 0.98
    assert cosines(small.encode(["Sun flowerz, stoopid"]), fitted.encode(["Sun flowerz, stoopid"])) > 0.99
    assert small.most_similar("flowerz", 1)[0][0] == "flower"
    assert [table._array or table._words for table in (small, small._table)] == [None, None]
    assert (small.words, small.missing, small.token_coverage) == (fitted.words, fitted.missing, fitted.token_coverage)
    assert (small.explain("stoopid"), cosines(small.array, fitted.array).min() > 0.97) == (
        fitted.explain("stoopid"),
        True,
    )
    assert cosines(small.array[:100], fitted.array[:100]).min() > 0.9999
    small.save(tmp_path / "again.oov")
    for again in (load(tmp_path / "again.oov"), pickle.loads(pickle.dumps(small))):
        assert (again, again.embed(NEW_WORDS).tobytes()) == (small, small.embed(NEW_WORDS).tobytes())


def test_a_compact_table_is_a_table(tmp_path, language):
    language.table.save(tmp_path / "table.vec")
    assert main(["convert", str(tmp_path / "table.vec"), str(small := tmp_path / "table.oov"), "--compact"]) == 0
    assert (type(load(small)), small.stat().st_size < 0.6 * language.table.array.nbytes) == (Vectors, True)
    assert load(small, words=["sun"]) == {"sun": load(small)["sun"]}
    assert cosines(load(small, normalize=True).array, language.table.array).min() > 0.999
    assert impute(small, words=["flowerz"]).explain("flowerz").donors[0] == "flower"
    with pytest.raises(OovImputeError, match=r"must end in \.oov"):
        language.table.save(tmp_path / "small.vec", compact=True)


@pytest.mark.parametrize("method", ["blend", "nearest", "zeros"])
@pytest.mark.parametrize("compact", [False, True])
def test_keep_table(tmp_path, language, method, compact):
    texts, table = ["sun sun stoopid apple"], language.table
    whole, plain = (impute(table, texts, method=method, keep_table=keep) for keep in (True, False))
    assert (whole.words, whole.array[:-1].tobytes()) == ([*table.words, "stoopid"], table.array.tobytes())
    assert whole["stoopid"].tobytes() == plain["stoopid"].tobytes()
    whole.save(tmp_path / "whole.oov", compact=compact)
    for result in (whole, load(tmp_path / "whole.oov")):
        assert (result.word_coverage, result.token_coverage) == (plain.word_coverage, 0.75)
        assert (result.explain("stoopid"), result.counts[table.rows(["sun"])]) == (plain.explain("stoopid"), 2)
        assert result.most_similar(table.words[100], 1)[0][0] in table.words[100:104]


def test_the_command_keeps_the_table(tmp_path, language, monkeypatch):
    monkeypatch.chdir(tmp_path)
    language.table.save("table.vec"), (tmp_path / "text").write_text("a stoopid apple")
    assert main(["impute", "table.vec", "text", "--keep-table", "--compact", "-o", "out.oov"]) == 0
    assert load("out.oov").words == [*language.table, "a", "stoopid"]


def test_a_file_with_no_room_keeps_the_corpuss_words_as_donors_and_all_rows(tmp_path, language, monkeypatch):
    monkeypatch.setattr("oovimpute.result.stored.COMPACT_BYTES", 0)
    monkeypatch.setattr("oovimpute.blend.storage.FEWEST_DONORS", 100)
    words = language.table.words
    impute(language.table, [[*words[::40], "zzz"][:100]]).save(tmp_path / "small.oov", compact=True)
    small = load(tmp_path / "small.oov")
    assert [small.explain(word + "q").donors[0] for word in words[40::40]] == words[40::40]
    assert len({donor for word in words[::7] for donor in small.explain(word + "qq").donors}) <= 100
    assert cosines(small.embed(words), language.table.array).min() > 0.999
