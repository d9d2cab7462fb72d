import numpy as np
import pytest

from oovimpute import Vectors, impute
from oovimpute.vectors.frequencies import frequency_ranks


def table_of(words):
    words = words.split() if isinstance(words, str) else words
    return Vectors(words, np.random.default_rng(0).standard_normal((len(words), 16)))


@pytest.mark.parametrize(
    ("word", "table", "key", "name"),
    [
        ("Apple", "apple pear", "apple", "lower case"),
        ("apple", "APPLE PEAR", "APPLE", "upper case"),
        ("café", "cafe\u0301 tea", "cafe\u0301", "NFD"),
        ("cafe\u0301", "café cafe", "café", ""),
        ("ｆｕｌｌ", "full a", "full", ""),
        ("don’t", "don't a", "don't", ""),
        ("sh\u200bit", "shit a", "shit", ""),
        ("schön", "schon schoen", "schoen", ""),
        ("Straße", "Strasse weg", "Strasse", ""),
        ("ещё", "еще мой", "еще", ""),
        ("1987", "lgbt 00 0000", "0000", "digits masked as 0"),
        ("1987", "5 ## ####", "####", "digits masked as #"),
        ("1987", "<number> <user> a", "<number>", "placeholders"),
        ("вода", "вода_NOUN пить_VERB", "вода_NOUN", "a tag"),
        ("Water", "/c/en/water /c/en/drink", "/c/en/water", "a prefix"),
        ("New York", "new_york new york", "new_york", "phrases joined by '_'"),
    ],
)
def test_a_word_that_the_table_has_under_its_conventions(word, table, key, name):
    result = impute(table_of(table), [[word]])
    assert result[word].tobytes() == table_of(table)[key].tobytes()
    assert (result.explain(word).donors, result.explain(word).confidence, result.matched_coverage) == ((key,), 1, 1)
    assert name in ", ".join(result.conventions)


@pytest.mark.parametrize(
    ("word", "table"),
    [
        ("мой", "мои дом"),
        ("10²", "102 a"),
        ("año", "ano dia"),
        ("schön", "schon gut"),
        ("sí", "si así"),
        ("turkey", "Turkey ham"),
        ("Turkey", "turkey Greece"),
        ("chat", "/c/en/chat /c/fr/chat /c/en/cat"),
    ],
)
def test_nothing_else_is_certain(word, table):
    explanation = impute(table_of(table), words=[word]).explain(word)
    assert (explanation.evidence != "variant", explanation.confidence < 0.9) == (True, True)


@pytest.mark.parametrize(
    ("word", "parts"),
    [("they're", ("they", "'re")), ("John’s", ("john", "'s")), ("don't", ("do", "n't")), ("l'eau", ("eau", "l'"))],
)
def test_a_contraction_is_made_of_the_tables_parts(word, parts):
    table = table_of("'s n't 're l' they do john eau there johns dont")
    result = impute(table, words=[word, "jonh's"])
    assert (set(result.explain(word).donors), result.explain(word).confidence) == (set(parts), 1)
    assert min(np.corrcoef(result[word], table[part])[0, 1] for part in parts) > 0.4
    assert (set(result.explain("jonh's").donors[:2]), result.explain("jonh's").confidence < 1) == ({"john", "'s"}, True)


def test_a_number_never_borrows_from_a_letter():
    result = impute(table_of("s a o so is вода"), words=["5", "50", "4"])
    assert [result.explain(word).donors for word in result] == [()] * 3


@pytest.mark.parametrize(
    ("word", "meant"), [("cпacибo", "спасибо"), ("сор", "сор-"), ("ѕtuрid", "stupid"), ("хoрoшo", "хорошо")]
)
def test_scripts_that_look_alike(word, meant):
    table = table_of("cop спасибо stupid хорошо сор- спасибочки")
    assert impute(table, words=[word]).explain(word).donors[0] == meant


@pytest.mark.parametrize("padding", ["", "<pad>", "[PAD]"])
def test_special_tokens(padding):
    table, words = table_of("the funky pad unk"), ["[UNK]", "<unk>", padding, "<s>", "[CLS]", "the"]
    result = impute(table, words=words)
    assert not result[padding].any() and not impute(table, words=words, method="mean")[padding].any()
    for word in ("[UNK]", "<unk>", "<s>", "[CLS]"):
        assert (result[word].tobytes(), result.explain(word).donors) == (result.embed(["☂"]).tobytes(), ())
    pytest.importorskip("torch")
    assert result.to_torch(words).padding_idx == table.to_torch({"the": 0, padding: 2}).padding_idx == 2


@pytest.mark.parametrize("order", ["own", "spelling", "shuffled", "reversed"])
def test_frequencies_in_any_order_of_rows(order):
    """As in real tables, frequent words are shorter, and one direction of the rows follows the frequency."""
    rng, count = np.random.default_rng(0), 5000
    rarity = np.log(np.arange(count) + 10)
    words = [
        "".join(rng.choice(list("abcdefghij"), int(size))) + chr(0x400 + at % 30) for at, size in enumerate(rarity + 1)
    ]
    array = (rng.standard_normal((count, 16)) + np.outer(3 * (rarity - 7), np.eye(16)[0])).astype(np.float32)
    counts = rng.poisson(1000 / np.exp(rarity))
    rows = {
        "own": np.arange(count),
        "spelling": np.argsort(words),
        "shuffled": rng.permutation(count),
        "reversed": np.arange(count)[::-1],
    }[order]
    ranks, is_estimated = frequency_ranks([words[row] for row in rows], array[rows], lambda: counts[rows])
    assert is_estimated == (order != "own")
    assert np.corrcoef(np.log(ranks + 10), rarity[rows])[0, 1] > 0.75
