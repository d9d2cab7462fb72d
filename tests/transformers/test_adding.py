"""Which words become tokens, and where they fire."""

import numpy as np
import pytest

torch, hf = pytest.importorskip("torch"), pytest.importorskip("transformers")

from extension_cases import BRIEF, CORPUS, KINDS, WORDS, assert_survives_saving, make_model
from tokenizers import normalizers, pre_tokenizers

from oovimpute import OovImputeWarning
from oovimpute.transformers import extend


@pytest.mark.parametrize("kind", KINDS)
def test_new_tokens_take_the_place_of_their_pieces(make_tokenizer, kind, tmp_path):
    old, tokenizer = make_tokenizer(kind), make_tokenizer(kind)
    model = make_model("tied", len(old))
    added = extend(model, tokenizer, CORPUS, [*WORDS, "node.js", "c++", "heart attack", "kubectl", "<eos>"], **BRIEF)
    assert added.ids == list(range(len(old), len(old) + 6))
    assert added.ids + added.intermediate_ids == list(range(len(old), len(tokenizer)))
    text = "a kubectl, jquery. naïveté node.js c++ heart attack end<eos>"
    ids = tokenizer(text)["input_ids"]
    assert ([number for number in ids if number in added.ids], ids[-1]) == (added.ids, old.eos_token_id)
    assert tokenizer.decode(ids).replace(" ", "") == text.replace(" ", "")
    assert kind == "wordpiece" or tokenizer.decode(ids) == old.decode(old(text)["input_ids"])
    assert kind == "bytelevel" or tokenizer("kubectl")["input_ids"] == added.ids[:1]
    others = "kubectls a kubectlfoo xjquery  myjquery naïvetés"
    if kind == "wordpiece":
        assert tokenizer(others)["input_ids"] == old(others)["input_ids"]
    else:  # Old pieces are only ever joined.
        before, after = (
            {end for _, end in own(others, return_offsets_mapping=True)["offset_mapping"]} for own in (old, tokenizer)
        )
        assert after < before
    assert_survives_saving(model, tokenizer, tmp_path, f"{text} {others}")
    size = len(tokenizer)
    assert extend(model, tokenizer, CORPUS, tokens=["kubectl", "then"], **BRIEF).ids == [size]
    assert {len(old), size} <= set(tokenizer("a kubectl then")["input_ids"])


@pytest.mark.parametrize("kind", KINDS)
def test_any_words_become_one_token_each(make_tokenizer, kind):
    """Short words over few letters overlap in every way, and so do their merges."""
    rng, old = np.random.default_rng(0), make_tokenizer(kind)
    for _ in range(5):
        words = ["".join(rng.choice(list("abkq"), rng.integers(2, 7))) for _ in range(30)]
        tokenizer, text = make_tokenizer(kind), f"{' '.join(words)} ({words[0]})\n{words[1]}"
        extend(make_model("no head", len(old)), tokenizer, [text], words, refine=0)
        assert {len(tokenizer.tokenize(f"a {word}")) - len(tokenizer.tokenize("a")) for word in words} == {1}
        assert tokenizer.decode(tokenizer.encode(text)) == old.decode(old.encode(text))


@pytest.mark.parametrize("kind", KINDS)
def test_a_word_of_a_script_without_spaces(make_tokenizer, kind, tmp_path):
    model = make_model("tied", len(tokenizer := make_tokenizer(kind)))
    added = extend(model, tokenizer, ["我爱机器学习的书", *CORPUS], ["机器学习"], **BRIEF)
    assert (tokenizer.encode("a我爱机器学习的书 机器学习").count(*added.ids), added.occurrences) == (2, 1)
    assert_survives_saving(model, tokenizer, tmp_path, "我爱机器学习的书")


@pytest.mark.parametrize("kind", KINDS)
def test_a_number_picks_the_words_that_other_texts_will_have(make_tokenizer, kind):
    old, tokenizer = make_tokenizer(kind), make_tokenizer(kind)
    corpus = [*CORPUS, *(f"{letter} kubectl jquery" for letter in "ab"), *["a" + " xqzzyxq" * 30] * 9]
    added = extend(make_model("tied", len(old)), tokenizer, corpus, tokens=2, refine=0)
    assert [tokenizer.decode([number]).strip() for number in added.ids] == ["kubectl", "jquery"]
    before, after = (sum(map(len, own(corpus)["input_ids"])) for own in (old, tokenizer))
    assert (added.occurrences, added.replaced - added.occurrences) == (24, before - after)
    with pytest.warns(OovImputeWarning, match="only"):
        extend(make_model("tied", len(old)), old, CORPUS, tokens=99, refine=0)


@pytest.mark.parametrize("pipeline", ["six steps", "prepend"])
def test_pipelines_are_told_by_their_parts(make_tokenizer, pipeline):
    tokenizer = make_tokenizer("bytelevel" if pipeline == "six steps" else "sentencepiece-bpe")
    backend = tokenizer.backend_tokenizer
    if pipeline == "six steps":
        splits = [pre_tokenizers.Split(mark, "isolated") for mark in "!?;:#%"]
        backend.pre_tokenizer = pre_tokenizers.Sequence([*splits, backend.pre_tokenizer])
    else:
        backend.pre_tokenizer = None
        backend.normalizer = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
    pieces = len(tokenizer.tokenize("a jquery")) - len(tokenizer.tokenize("a"))
    added = extend(make_model("tied", len(tokenizer)), tokenizer, CORPUS, ["jquery"], refine=0)
    assert (added.occurrences, added.replaced) == (8, 8 * pieces)
