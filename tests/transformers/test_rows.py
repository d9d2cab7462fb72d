"""The rows that new tokens get, and all that must stay as it was."""

from copy import deepcopy

import numpy as np
import pytest

torch, hf = pytest.importorskip("torch"), pytest.importorskip("transformers")

from extension_cases import ALPHABET, BRIEF, CORPUS, KINDS, WORDS, assert_survives_saving, layers, make_model

from oovimpute import OovImputeError
from oovimpute.transformers import extend


@pytest.mark.parametrize("mean_resizing", [True, False])
@pytest.mark.parametrize("kind", KINDS)
def test_a_token_that_the_user_added_is_filled(make_tokenizer, kind, mean_resizing):
    model = make_model("tied", size := len(tokenizer := make_tokenizer(kind)))
    tokenizer.add_tokens(["jquery", "other"])
    model.resize_token_embeddings(len(tokenizer), mean_resizing=mean_resizing)
    before = layers(model)[0]
    added = extend(model, tokenizer, CORPUS, ["jquery", "kubectl"], **BRIEF)
    assert (added.ids, added.occurrences, np.isfinite(added.drift).all()) == ([size, size + 2], 20, True)
    assert (layers(model)[0][: size + 2] != before).any(dim=1).nonzero().tolist() == [[size]]


def test_a_trained_added_token_is_left_alone(make_tokenizer):
    (tokenizer := make_tokenizer("wordpiece")).add_tokens(["jquery"])
    model = make_model("no head", len(tokenizer))
    model.get_input_embeddings().weight.data *= 9
    assert extend(model, tokenizer, CORPUS, ["jquery"]).ids == []


@pytest.mark.parametrize("padding", [0, 2, 64])
@pytest.mark.parametrize("kind", ["tied", "untied, with a bias", "masked", "masked, untied", "no head"])
def test_old_rows_stay_and_all_survives_saving(make_tokenizer, kind, padding, tmp_path):
    tokenizer = make_tokenizer("wordpiece", 397)
    size, model = len(tokenizer), make_model(kind, len(tokenizer) + padding)
    if "untied" in kind:
        model.get_output_embeddings().weight.data += 5
    before = layers(model)
    extend(model, tokenizer, CORPUS, tokens=WORDS, **BRIEF)
    assert {len(own) for own in layers(model)} == {{0: 401, 2: 416, 64: 462}[padding]}
    for old, new in zip(before, layers(model), strict=True):
        assert torch.equal(old[:size], new[:size])
    inputs, head = model.get_input_embeddings(), model.get_output_embeddings()
    assert len(inputs.weight[size : size + 3].unique(dim=0)) == 3
    assert head is None or (head.weight is inputs.weight) == ("untied" not in kind)
    if "untied" in kind:  # Each from its own rows.
        assert inputs.weight[size:].abs().max() < 1 < 4 < head.weight[size:].min()
    assert_survives_saving(model, tokenizer, tmp_path, CORPUS[0])


@pytest.mark.parametrize("kind", ["tied", "untied, with a bias", "scaled", "capped"])
def test_a_generating_model_predicts_new_tokens_half_as_often_as_they_occur(make_tokenizer, language, kind):
    tokenizer, texts = make_tokenizer("bytelevel"), [" ".join(document) for document in language.documents[:300]]
    ids, model = (
        torch.tensor(tokenizer(" ".join(texts[:19]))["input_ids"][:640]).view(-1, 64),
        make_model(kind, len(tokenizer)),
    )
    for module in model.modules():  # Trained models' states have a large constant part.
        if isinstance(module, torch.nn.LayerNorm):
            torch.nn.init.constant_(module.bias, 2)
    if kind in ("scaled", "capped"):
        model.get_input_embeddings().weight.data += 0.1
    old = make_tokenizer("bytelevel")
    extend(model.train(), tokenizer, texts, tokens=20, refine=0.1)
    assert model.training
    predicted = model.eval()(ids).logits.softmax(dim=2)[..., len(old) :].sum(dim=2).mean()
    used = np.concatenate(tokenizer(texts)["input_ids"])
    assert predicted.item() == pytest.approx(0.5 * np.mean(used >= len(old)), rel=0.25)


def test_rows_mean_what_their_words_mean(language):
    """The table knows four in five of the language's words, and spells the others with letters, which say nothing."""
    absent = [word for word in language.table.words[20::5] if word.isalpha()]
    tokens = ["[UNK]", *ALPHABET, *(f"##{letter}" for letter in ALPHABET)]
    tokens += [word for word in language.table if word not in {*absent, *tokens}]
    tokenizer = hf.BertTokenizer(vocab={token: number for number, token in enumerate(tokens)})
    model = hf.BertModel(
        hf.BertConfig(vocab_size=len(tokenizer), hidden_size=32, num_hidden_layers=1, num_attention_heads=1)
    )
    rows = model.get_input_embeddings().weight.data
    for number, token in enumerate(tokens):
        rows[number] = torch.tensor(language.table[token]) if token in language.table else torch.randn(32)
    means = np.array([rows[ids].mean(dim=0) for ids in tokenizer(absent, add_special_tokens=False)["input_ids"]])
    added = extend(model, tokenizer, language.documents, tokens=absent, refine=0)

    def likeness(found):
        return torch.cosine_similarity(
            torch.as_tensor(found) - 0.5, torch.tensor(language.table.matrix(absent)) - 0.5
        ).mean()

    assert likeness(model.get_input_embeddings().weight.data[added.ids]) > max(0.7, likeness(means) + 0.15)


@pytest.mark.parametrize(
    ("corpus", "tokens", "message"),
    [
        (CORPUS, [" "], "1 to 100 characters"),
        (CORPUS, "word", "list of words"),
        (CORPUS, -1, "at least 0"),
        ([""], ["jquery"], "no words"),
    ],
)
def test_a_refusal_changes_nothing(make_tokenizer, corpus, tokens, message):
    tokenizer = make_tokenizer("bytelevel")
    model, size = make_model("tied", len(tokenizer)), len(tokenizer)
    before = deepcopy(model.state_dict())
    with pytest.raises(OovImputeError, match=message):
        extend(model, tokenizer, corpus, tokens)
    torch.testing.assert_close(model.state_dict(), before)
    assert len(tokenizer) == size


def test_a_failure_half_way_changes_nothing(make_tokenizer, monkeypatch):
    model = make_model("untied, with a bias", size := len(tokenizer := make_tokenizer("bytelevel")))
    before, resize, calls = deepcopy(model.state_dict()), model.resize_token_embeddings, []

    def fail_once(*arguments, **options):
        calls.append(resize(*arguments, **options))
        if len(calls) == 1:
            raise MemoryError

    monkeypatch.setattr(model, "resize_token_embeddings", fail_once)
    with pytest.raises(MemoryError):
        extend(model, tokenizer, CORPUS, WORDS, refine=0)
    torch.testing.assert_close(model.state_dict(), before)
    assert len(tokenizer) == size == model.config.vocab_size


def test_peft_models(make_tokenizer):
    peft = pytest.importorskip("peft")
    size = len(tokenizer := make_tokenizer("wordpiece"))

    def adapted(**options):
        settings = peft.LoraConfig(target_modules=["q_proj"], **options)
        return peft.get_peft_model(make_model("untied, with a bias", size), settings)

    with pytest.raises(OovImputeError, match="before the adapter"):
        extend(adapted(modules_to_save=["embed_tokens", "lm_head"]), tokenizer, CORPUS, WORDS)
    assert len(tokenizer) == size
    extend(model := adapted(), tokenizer, CORPUS, WORDS, **BRIEF)
    assert model(torch.tensor([[size + 2]])).logits.shape[-1] == size + 3
    assert not model.get_input_embeddings().weight.requires_grad
