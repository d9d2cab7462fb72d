"""Misspellings, disguises and roles."""

from itertools import groupby
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain import edit_distance

from oovimpute import OovImputeError, Vectors, evaluate, impute, load
from oovimpute.blend.roles import ROLES, role_of
from oovimpute.blend.spelling.errors import ErrorModel
from oovimpute.blend.spelling.folding import fold
from oovimpute.blend.spelling.index import SpellingIndex
from oovimpute.cli import main


def cosine(a, b):
    return np.corrcoef(a, b)[0, 1]


def by_frequency(rows):
    """Add the long, rare words that show a table to be sorted by frequency."""
    rng = np.random.default_rng(2)
    rows = rows | {
        "".join(rng.choice(list("cjqwxy"), rng.integers(12, 20))): 1.6 * rng.standard_normal(32) for _ in range(3000)
    }
    return Vectors(rows, np.array(list(rows.values())))


def test_the_error_model_learns_edits_in_their_context():
    meant = ["physics", "photo", "graph", "elephant", "phone", "paper", "apple"]
    index = SpellingIndex.of(meant, np.arange(len(meant)))
    evidence = (fold(["fysics", "foto", "graf", "elefant"]), np.arange(4)[:, None], np.ones((4, 1)))
    words, donors = fold(["fone", "fafer", "aple", "apxle", "phone"]), np.array([[4], [5], [6], [6], [4]])
    before, after = (ErrorModel.of(index, *some).costs(index, words, donors)[:, 0] for some in ([], [evidence]))
    assert before[0] - after[0] > 2  # As in the evidence.
    assert (before[1] - after[1]) / 2 < before[0] - after[0]
    assert (before[2] < before[3], before[4]) == (True, 0)  # A lost double letter is likelier than a stray one.


def test_a_misspelling_finds_its_word_among_other_misspellings(language):
    """The table's rare rows are misspellings that lie together, as in tables made from the web."""
    rng, rows = np.random.default_rng(0), dict(language.table)
    common, typo_ness = [word for word in language.table.words[20:400] if "a" in word[1:-2]], rng.standard_normal(32)
    for word in common:
        for letter in "ei":
            rows.setdefault(
                word[0] + word[1:].replace("a", letter, 1), 0.6 * rows[word] + typo_ness + rng.standard_normal(32)
            )
    pairs = [(word[0] + word[1:].replace("a", "y", 1), word) for word in common]
    scores = evaluate(by_frequency(rows), corrections=pairs, methods=["blend", "spelling"])
    assert (scores["blend"].right > 0.9, scores["blend"].cosine > scores["spelling"].cosine + 0.05) == (True, True)


def test_each_kind_is_named(language, fitted):
    kinds = {"stupdi": "misspelling", "st*pid": "disguise", "sunflower": "parts"}
    assert {word: fitted.explain(word).evidence for word in kinds} == kinds
    form = language.table.words[2001]
    hidden = impute(load(language.table, words=set(language.table) - {form}), words=[form])
    assert hidden.explain(form).evidence == "spelling"


def test_two_edits_away(fitted):
    assert [fitted.explain(word).donors[0] for word in ("elimant", "ricieve", "idoyt")] == [
        "element",
        "receive",
        "idiot",
    ]


@pytest.mark.parametrize("corpus", [["the stupdi apple is so new"], ["stupdi apple"] * 30])
def test_a_little_context_does_not_spoil_a_clear_typo(language, corpus):
    alone, beside = impute(language.table, words=["stupdi"]), impute(language.table, corpus)
    assert cosine(beside["stupdi"], language.table["stupid"]) > cosine(alone["stupdi"], language.table["stupid"]) - 0.02


def test_stars_stand_for_the_words_that_writers_disguise(language):
    rng = np.random.default_rng(0)
    rude = {word: rng.standard_normal(32) for word in ("darn", "heck", "drat", "crud")}
    rude = {word: row + 2 * np.cos(np.arange(32)) for word, row in rude.items()}
    plain = {word: 1.6 * rng.standard_normal(32) for word in ("does", "down", "have", "come", "card")}
    rows = plain | dict(list(language.table.items())[:200]) | rude | dict(language.table)
    table = by_frequency(rows)
    result = impute(table, words=["d*rn", "da*n", "h*ck", "he*k", "dr*t", "h***", "c***"])
    assert [result.explain(word).donors[0] for word in ("h***", "c***")] == ["heck", "crud"]
    assert impute(table, words=["apple"]).explain("h***").donors[0] == "have"


def test_a_variant_never_gives_a_hidden_word_its_own_vector(language):
    noise = Vectors(language.table.words, np.random.default_rng(1).standard_normal(language.table.array.shape))
    rng = Random(0)
    documents = [[form for word in rng.sample(noise.words, 6) for form in (word, word.title())] for _ in range(1500)]
    result = impute(noise, [*documents, ["qqq", *documents[0]]])
    assert result.explain("qqq").confidence < 0.15


@pytest.mark.parametrize(
    ("role", "words"),
    [
        ("link", "https://a.org/b www.a.de t.co/x"),
        ("name", "@sam @sam_2"),
        ("tag", "#winning"),
        ("date", "2013-08-11 1/2/2020"),
        ("version", "1.2.3 v2.0"),
        ("number", "1987 3.14 50%"),
        ("hash", "54915aa0c3f2e1d4"),
        ("emoticon", ":) :-D <3 ^_^"),
        ("symbol", "😂 ❤️ →"),
    ],
)
def test_roles(fitted, role, words):
    lexicon = fitted._blend.lexicon
    assert {list(ROLES)[role_of(lexicon, word)] for word in words.split()} == {role}
    assert {role_of(lexicon, word) for word in ["word", "don't", "f**k", "1d10t", "snake_case", "C++", "@pple"]} == {-1}


@pytest.mark.parametrize("word", ["#Flower", "“flower", "flower”", "(flower)"])
def test_a_word_inside_marks_is_its_own_first_donor(fitted, word):
    assert (fitted.explain(word).donors, fitted.explain(word).confidence < 1) == (("flower",), True)


def test_signs_and_digits_alone_are_no_disguise():
    assert "ioc" not in impute({"ioc": [1, 0], "10c": [0, 1]}, words=["10¢"]).explain("10¢").donors


def test_tokens_of_one_role_lie_together_and_keep_their_words(language):
    stems = language.table.words[100:500:8]
    result = impute(
        language.table, words=[*(f"@{stem}" for stem in stems), *(f"#{stem}" for stem in stems), "🍎", "🌻"]
    )
    names = result.matrix([f"@{stem}" for stem in stems])
    assert np.corrcoef(names).min() > 0.6 and result.explain(f"@{stems[0]}").evidence == "role"
    assert [result.explain(word).donors[0] for word in (f"#{stems[0]}", "🍎")] == [stems[0], "apple"]


@given(
    st.lists(st.text("abcd", min_size=2, max_size=8), min_size=1, max_size=10, unique=True),
    st.text("abcd", min_size=2, max_size=8),
)
def test_the_near_words_match_a_plain_search(words, word):
    words, (word,) = list(dict.fromkeys(fold(words).strings())), fold([word]).strings()
    found = SpellingIndex.of(words, np.arange(len(words))).near(fold([word]), np.array([-1]))[0]
    costs = {row: 4 * edit_distance(word, other) + np.log(row + 10) for row, other in enumerate(words)}
    reach = [row for row in costs if edit_distance(word, words[row]) <= min(3, (len(word) + 2) // 3)]
    assert found[found >= 0].tolist() == sorted(reach, key=costs.get)


@pytest.mark.parametrize(
    "content",
    [
        "stupdi\tstupid\nflowr\tflower\n",
        "Typos\nwrong;right\r\nstupdi;stupid\r\n\r\nflowr;flower",
        'stupdi,stupid,"so, stupdi"\nflowr,flower,a flowr\n',
    ],
)
def test_a_file_of_corrections(tmp_path, language, capsys, content):
    (tmp_path / "pairs").write_text(content)
    language.table.save(tmp_path / "table.vec")
    assert main(["evaluate", str(tmp_path / "table.vec"), "--corrections", str(tmp_path / "pairs")]) == 0
    lines = capsys.readouterr().out.splitlines()
    rights = {line.split()[0]: line.split()[1] for line in lines[1:-1]}
    assert (rights["blend"], rights["zeros"], lines[-1].split(",")[0]) == ("1.000", "0.000", "2 corrections")
    with pytest.raises(OovImputeError, match="none of the corrections"):
        evaluate(language.table, corrections={"apple": "apple"})


def test_symspell_as_a_rival(language):
    pytest.importorskip("symspellpy")
    score = evaluate(language.table, corrections={"stupdi": "stupid", "qqqqqq": "apple"})["symspell"]
    assert score.cosines.tolist() == pytest.approx([1, 0], abs=1e-5)


@pytest.mark.parametrize("word", ["Flowerrrrr", "sunnnn", "elementttt", "ellementtt"])
def test_a_stretched_end_is_no_other_ending(language, word):
    plain = "".join(letter for letter, _ in groupby(word.lower()))
    table = {plain + "s": -language.table[plain], plain + "y": -language.table[plain]} | dict(language.table)
    assert impute(table, words=[word]).explain(word).donors[0] == plain
