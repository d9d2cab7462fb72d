"""A whole new tokenizer for a model."""

import pytest

torch, hf = pytest.importorskip("torch"), pytest.importorskip("transformers")

from extension_cases import BRIEF, CORPUS, WORDS, assert_survives_saving, layers, make_model

from oovimpute.transformers import swap_tokenizer


@pytest.mark.parametrize(
    ("old_kind", "new_kind"),
    [("bytelevel", "bytelevel"), ("wordpiece", "unigram"), ("unigram", "bytelevel"), ("bytelevel", "wordpiece")],
)
@pytest.mark.parametrize("kind", ["tied", "masked, untied"])
def test_swapping_the_tokenizer(make_tokenizer, language, old_kind, new_kind, kind, tmp_path):
    old, new = make_tokenizer(old_kind, 1500), make_tokenizer(new_kind, 2000 if kind == "tied" else 900)
    before = layers(model := make_model(kind, len(old)))
    added = swap_tokenizer(model, old, new, language.documents[:200], **BRIEF)
    assert {len(own) for own in layers(model)} == {len(new)}
    words = [" " + word for word in language.table]
    pairs = [
        (a[0], b[0])
        for a, b in zip(old(words)["input_ids"], new(words)["input_ids"], strict=True)
        if len(a) == len(b) == 1
    ]
    sources, targets = map(list, zip(*pairs, (old.eos_token_id, new.eos_token_id), strict=True))
    assert len(pairs) > 30
    for first, second in zip(before, layers(model), strict=True):
        assert torch.equal(first[sources], second[targets])
        assert second.isfinite().all()
    assert (set(added.ids) & set(targets), model.config.pad_token_id) == (set(), new.pad_token_id)
    assert_survives_saving(model, new, tmp_path, CORPUS[0])


def test_a_swap_spells_added_words_in_the_old_tokens(make_tokenizer):
    old, new = make_tokenizer("wordpiece"), make_tokenizer("wordpiece")
    new.add_tokens(WORDS)
    added = swap_tokenizer(make_model("masked", len(old)), old, new, CORPUS, **BRIEF)
    assert (added.tokens, added.occurrences, added.replaced > 60) == (WORDS, 24, True)


def test_a_swap_renumbers_the_settings(make_tokenizer):
    old, new = make_tokenizer("wordpiece"), make_tokenizer("unigram")
    model = make_model("tied", len(old))
    (old_dot, old_comma), (new_dot, new_comma) = (own.convert_tokens_to_ids([".", ","]) for own in (old, new))
    lost = next(
        n
        for token, n in old.get_vocab().items()
        if len(token) > 5 and "▁" + token not in new.get_vocab() and token.isalpha()
    )
    model.generation_config.update(eos_token_id=[old.eos_token_id, old_dot], suppress_tokens=[old_comma, lost])
    swap_tokenizer(model, old, new, CORPUS, refine=0)
    assert model.generation_config.eos_token_id == [new.eos_token_id, new_dot]
    assert model.generation_config.suppress_tokens == [new_comma]
