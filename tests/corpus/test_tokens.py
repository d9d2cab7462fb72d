import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oovimpute import OovImputeError, evaluate, impute, load, read_corpus, tokenize


@pytest.mark.parametrize(
    "tokens",
    [
        "don't f*ck f**k well-known snake_case 3.14 1,000 1d10t __init__ 3:45 05/01/2009 v1.2.3",
        "C++ C# F# c++11 .NET node.js ASP.NET AT&T Q&A U.S. e.g. Ph.D. header.php",
        "a$$hole sh!t SH!T f*** a** f***ing f#$%ing cr@p dumba$$ f.u.c.k sh\u200bit $hit @$$",
        "https://a.org/b?c=1&d=2 www.a.org/x_(y) t.co/abc bob@mail.co.uk @name #tag <user> </s> [UNK]",
        "हिन्दी தமிழ் น้ำ שָׁלוֹם مَرْحَبًا می\u200cخواهم 東京 한국어 cafe\u0301 col·legi",
        "👍🏽 👩\u200d👩\u200d👧 ❤\ufe0f 🇫🇷",
    ],
)
def test_tokens_stay_whole(tokens):
    assert tokenize(tokens) == tokens.split(" ")
    assert tokenize(tokens.lower()) == tokens.lower().split(" ")
    assert tokenize("( " + tokens.replace(" ", ", -- ") + "?") == tokens.split(" ")


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("so :) :-( ;) :D <3 </3 ^_^ -_- bye:) :)))", "so :) :-( ;) :D <3 </3 ^_^ -_- bye :) :)))"),
        ("a &lt; b &amp; c &amp;gt; caf&eacute; it&#39;s x&notin y", "a b c café it's x notin y"),
        (
            "end.Then one,two and/or no!way stop!Now wait...what f--g 1. 2",
            "end Then one two and or no way stop Now wait what f g 1 2",
        ),
        ("**do it** *so* ***very*** ____ #1 $5 50% 4*10", "do it so very 1 5 50 4 10"),
        ("for(i=0;;i++) a[i]; List<String> x_{n} $x$ obj.run()", "for i 0 i a i List String x n x obj run"),
        ('(see https://a.org/b). <a href="http://c.org">', "see https://a.org/b a href http://c.org"),
        ("hi👍👍\u00a0x iPhone手机2004年", "hi 👍 👍 x iPhone 手机 2004 年"),
    ],
)
def test_what_splits_tokens(text, tokens):
    assert tokenize(text) == tokens.split(" ")


@given(st.lists(st.text("abc Ж東_13\u0301ि'-*.,:;/()<>[]#@$!&+^=\n\0\u200c👍", max_size=25), max_size=5))
def test_tokens_are_parts_of_their_text_in_any_batch(texts):
    tokens = [tokenize(text) for text in [*texts, "a"]]
    assert list(read_corpus([*texts, "a"])) == tokens
    for text, own in zip(texts, tokens, strict=False):
        assert all(token and not re.search(r"\s", token) for token in own)
        if "&" not in text:  # Every letter is in a token, and the tokens come in order.
            assert re.search(".*".join(map(re.escape, own)), text, re.DOTALL)
            assert re.sub("[^abcЖ東13]", "", "".join(own)) == re.sub("[^abcЖ東13]", "", text)


WORDS = ["的", "我", "北京", "大学", "喜欢", "北", "京", "大", "学", "学生", "ฉัน", "รัก", "น้ำ", "น", "です", "love"]
TABLE = {word: [number + 1, 1] for number, word in enumerate(WORDS)}


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("我喜欢北京大学。", "我 喜欢 北京 大学"),
        ("我Love北京的鼹鼠学生です", "我 love 北京 的 鼹鼠 学生 です"),
        ("ฉันรักน้ำ", "ฉัน รัก น้ำ"),
        ("我 喜欢 北京大学", "我 喜欢 北京大学"),  # Someone has cut it already.
    ],
)
@pytest.mark.parametrize("method", ["blend", "zeros"])
def test_text_without_spaces_is_cut_into_the_tables_words(tmp_path, text, tokens, method):
    load(TABLE).save(table := tmp_path / "table.vec")
    result = impute(table, [text], lowercase=True, method=method)
    assert set(result.words) == set(tokens.split())
    assert impute(TABLE, read_corpus([text], lowercase=True), method=method).tokenize(text) == tokens.split()
    result.save(tmp_path / "result.oov")
    assert result.tokenize(text) == load(tmp_path / "result.oov").tokenize(text) == tokens.split()


def test_in_text_with_spaces_every_token_is_still_a_key():
    result = impute(TABLE, [text := "I love 北京大学 a lot"])
    assert {*tokenize(text), "北京", "大学"} == set(result.words)
    assert impute(TABLE, [["北京大学", "我"]]).missing == ["北京大学"]


def test_evaluate_cuts_text_too():
    words = [chr(0x4E00 + number) * 2 for number in range(60)]
    assert evaluate({word: [1, at] for at, word in enumerate(words)}, ["".join(words)], methods="zeros").known == 60


def test_a_tokenizer_of_ones_own_is_used_but_not_stored(tmp_path):
    result = impute(TABLE, ["love,me"], tokenizer=lambda text: text.split(","), method="zeros")
    assert result.tokenize("a b,c") == ["a b", "c"]
    result.save(tmp_path / "result.oov")
    with pytest.raises(OovImputeError, match="tokenizer of your own"):
        load(tmp_path / "result.oov").tokenize("a")
