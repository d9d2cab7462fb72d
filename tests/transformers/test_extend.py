"""New tokens for tiny models of each family of tokenizer."""

from copy import deepcopy
from functools import cache

import numpy as np
import pytest
import tiny_models

torch, hf = pytest.importorskip("torch"), pytest.importorskip("transformers")

from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

from oovimpute import OovImputeError, OovImputeWarning
from oovimpute.cli import main
from oovimpute.transformers import extend, swap_tokenizer

KINDS = ["wordpiece", "bytelevel", "unigram", "sentencepiece-bpe"]
WORDS = ["kubectl", "jquery", "naïveté"]
CORPUS = ["run kubectl, then jquery and kubectl", "a naïveté of jquery", "the kubectl apple"] * 4
ALPHABET = list("abcdefghijklmnopqrstuvwxyzïé.,+_()")


@pytest.fixture(scope="module")
def make_tokenizer(language):
    texts = [" ".join(document) for document in language.documents]

    @cache
    def trained(kind, size):
        options = {
            "vocab_size": size,
            "special_tokens": ["<pad>", "<unk>"],
            "initial_alphabet": ALPHABET,
            "show_progress": False,
        }
        if kind == "wordpiece":
            own, trainer = Tokenizer(models.WordPiece(unk_token="<unk>")), trainers.WordPieceTrainer(**options)
            own.pre_tokenizer, own.decoder = pre_tokenizers.BertPreTokenizer(), decoders.WordPiece()
            own.normalizer = normalizers.Lowercase()
        elif kind == "bytelevel":
            options["initial_alphabet"] = pre_tokenizers.ByteLevel.alphabet()
            own, trainer = Tokenizer(models.BPE()), trainers.BpeTrainer(**options)
            own.pre_tokenizer, own.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
        else:
            own = Tokenizer(models.Unigram() if kind == "unigram" else models.BPE(unk_token="<unk>"))
            trainer = (
                trainers.UnigramTrainer(unk_token="<unk>", **options)
                if kind == "unigram"
                else trainers.BpeTrainer(**options)
            )
            own.pre_tokenizer, own.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
        own.train_from_iterator([*texts, "a" + "".join(ALPHABET[:28])], trainer)
        if kind == "sentencepiece-bpe":  # As Llama's.
            own.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first", split=False)
        own.add_special_tokens(["<eos>"])  # After the model's own vocabulary.
        return own.to_str()

    def make(kind, size=400):
        roles = {"pad_token": "<pad>", "unk_token": "<unk>", "eos_token": "<eos>"}
        return hf.PreTrainedTokenizerFast(tokenizer_object=Tokenizer.from_str(trained(kind, size)), **roles)

    return make


def make_model(kind, rows):
    torch.manual_seed(0)
    sizes = {
        "vocab_size": rows,
        "hidden_size": 24,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "intermediate_size": 8,
    }
    model = {
        "tied": lambda: hf.GPT2LMHeadModel(
            hf.GPT2Config(vocab_size=rows, n_embd=24, n_layer=1, n_head=2, bos_token_id=0, eos_token_id=0)
        ),
        "untied, with a bias": lambda: hf.PhiForCausalLM(hf.PhiConfig(**sizes, tie_word_embeddings=False)),
        "masked": lambda: hf.BertForMaskedLM(hf.BertConfig(**sizes)),
        "masked, untied": lambda: hf.BertForMaskedLM(hf.BertConfig(**sizes, tie_word_embeddings=False)),
        "no head": lambda: hf.BertModel(hf.BertConfig(**sizes)),
    }[kind]()
    if getattr(model.get_output_embeddings(), "bias", None) is not None:
        torch.nn.init.normal_(model.get_output_embeddings().bias)
    return model.eval()


def layers(model):
    head = model.get_output_embeddings()
    found = [model.get_input_embeddings().weight, getattr(head, "weight", None), getattr(head, "bias", None)]
    return [own.detach().clone() for own in found if own is not None]


def assert_survives_saving(model, tokenizer, folder, text):
    for part in (model, tokenizer):
        part.save_pretrained(folder)
    again, ids = hf.AutoTokenizer.from_pretrained(folder), tokenizer(text)["input_ids"]
    assert (dict(again(text)), again.decode(ids)) == (dict(tokenizer(text)), tokenizer.decode(ids))
    torch.testing.assert_close(
        type(model).from_pretrained(folder)(torch.tensor([ids]))[0], model(torch.tensor([ids]))[0]
    )


@pytest.mark.parametrize("kind", KINDS)
def test_new_tokens_fire_on_whole_words_only(make_tokenizer, kind, tmp_path):
    old, tokenizer = make_tokenizer(kind), make_tokenizer(kind)
    model = make_model("tied", len(old))
    added = extend(model, tokenizer, CORPUS, tokens=[*WORDS, "node.js", "c++", "kubectl", "<eos>"])
    assert added.ids == list(range(len(old), len(old) + 5)) == list(range(len(old), len(tokenizer)))
    text = "a kubectl, jquery. naïveté node.js c++ end<eos>"
    ids = tokenizer(text)["input_ids"]
    assert ([number for number in ids if number >= len(old)], ids[-1]) == (added.ids, old.eos_token_id)
    assert tokenizer.decode(ids).replace(" ", "") == text.replace(" ", "")
    assert kind == "wordpiece" or tokenizer.decode(ids) == old.decode(old(text)["input_ids"])
    assert kind == "bytelevel" or tokenizer("kubectl")["input_ids"] == added.ids[:1]
    others = "kubectls a kubectlfoo xjquery  myjquery naïvetés node.json"
    assert tokenizer(others)["input_ids"] == old(others)["input_ids"]
    assert_survives_saving(model, tokenizer, tmp_path, f"{text} {others}")
    assert extend(model, tokenizer, CORPUS, tokens=["kubectl", "then"]).ids == [len(old) + 5]
    assert {len(old), len(old) + 5} <= set(tokenizer("a kubectl then")["input_ids"])


@pytest.mark.parametrize("kind", KINDS)
def test_a_number_picks_the_words_that_shorten_the_corpus_most(make_tokenizer, kind):
    old, tokenizer = make_tokenizer(kind), make_tokenizer(kind)
    added = extend(make_model("tied", len(old)), tokenizer, CORPUS, tokens=2)
    assert [tokenizer.decode([number]).strip() for number in added.ids] == ["kubectl", "jquery"]
    before, after = (sum(map(len, own(CORPUS)["input_ids"])) for own in (old, tokenizer))
    assert (added.occurrences, added.replaced - added.occurrences) == (20, before - after)
    with pytest.warns(OovImputeWarning, match="only"):
        extend(make_model("tied", len(old)), old, CORPUS, tokens=99)


@pytest.mark.parametrize("padding", [0, 2, 64])
@pytest.mark.parametrize("kind", ["tied", "untied, with a bias", "masked", "masked, untied", "no head"])
def test_old_rows_stay_and_all_survives_saving(make_tokenizer, kind, padding, tmp_path):
    tokenizer = make_tokenizer("wordpiece", 397)
    size, model = len(tokenizer), make_model(kind, len(tokenizer) + padding)
    if "untied" in kind:
        model.get_output_embeddings().weight.data += 5
    before = layers(model)
    extend(model, tokenizer, CORPUS, tokens=WORDS)
    assert {len(own) for own in layers(model)} == {{0: 401, 2: 416, 64: 462}[padding]}
    for old, new in zip(before, layers(model), strict=True):
        assert torch.equal(old[:size], new[:size])
    inputs, head = model.get_input_embeddings(), model.get_output_embeddings()
    assert len(inputs.weight[size : size + 3].unique(dim=0)) == 3
    assert head is None or (head.weight is inputs.weight) == ("untied" not in kind)
    if "untied" in kind:  # Each from its own rows.
        assert inputs.weight[size:].abs().max() < 1 < 4 < head.weight[size:].min()
    assert_survives_saving(model, tokenizer, tmp_path, CORPUS[0])


@pytest.mark.parametrize("kind", ["tied", "untied, with a bias"])
def test_a_generating_model_predicts_new_tokens_half_as_often_as_they_occur(make_tokenizer, language, kind):
    tokenizer, texts = make_tokenizer("bytelevel"), [" ".join(document) for document in language.documents[:300]]
    ids, model = (
        torch.tensor(tokenizer(" ".join(texts[:19]))["input_ids"][:640]).view(-1, 64),
        make_model(kind, len(tokenizer)),
    )
    for module in model.modules():  # Trained models' states have a large constant part.
        if isinstance(module, torch.nn.LayerNorm):
            torch.nn.init.constant_(module.bias, 2)
    added = extend(model.train(), tokenizer, texts, tokens=20)
    assert model.training
    predicted = model.eval()(ids).logits.softmax(dim=2)[..., added.ids].sum(dim=2).mean()
    assert predicted.item() == pytest.approx(0.5 * added.occurrences / (300 * 20), rel=0.25)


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
    added = extend(model, tokenizer, language.documents, tokens=absent)

    def likeness(found):
        return torch.cosine_similarity(
            torch.as_tensor(found) - 0.5, torch.tensor(language.table.matrix(absent)) - 0.5
        ).mean()

    assert likeness(model.get_input_embeddings().weight.data[added.ids]) > max(0.7, likeness(means) + 0.15)


@pytest.mark.parametrize(
    ("old_kind", "new_kind"),
    [("bytelevel", "bytelevel"), ("wordpiece", "unigram"), ("unigram", "bytelevel"), ("bytelevel", "wordpiece")],
)
@pytest.mark.parametrize("kind", ["tied", "masked, untied"])
def test_swapping_the_tokenizer(make_tokenizer, language, old_kind, new_kind, kind, tmp_path):
    old, new = make_tokenizer(old_kind, 1500), make_tokenizer(new_kind, 2000 if kind == "tied" else 900)
    before = layers(model := make_model(kind, len(old)))
    added = swap_tokenizer(model, old, new, language.documents[:200])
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


@pytest.mark.parametrize(
    ("corpus", "tokens", "message"),
    [
        (CORPUS, ["two words"], "one word"),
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


def test_a_swap_spells_added_words_in_the_old_tokens(make_tokenizer):
    old, new = make_tokenizer("wordpiece"), make_tokenizer("wordpiece")
    new.add_tokens(WORDS)
    added = swap_tokenizer(make_model("masked", len(old)), old, new, CORPUS)
    assert (added.tokens, added.occurrences, added.replaced > 60) == (WORDS, 24, True)


def test_the_command_line(make_tokenizer, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for part in (tokenizer := make_tokenizer("bytelevel"), make_model("untied, with a bias", len(tokenizer))):
        part.save_pretrained("old")
    (tmp_path / "text.txt").write_text("\n".join(CORPUS), encoding="utf-8")
    assert main(["extend", "old", "text.txt", "-o", "new", "--tokens", "2"]) == 0
    assert "2 new tokens occur 20 times" in capsys.readouterr().out
    assert main(["extend", "old", "text.txt", "-o", "new"]) == 1
    assert main(["extend", "old", "text.txt", "-o", "swapped", "--tokenizer", "new"]) == 0
    for folder in ("new", "swapped"):
        assert hf.AutoTokenizer.from_pretrained(folder).tokenize(" kubectl") == ["Ġkubectl"]
        assert len(hf.AutoModelForCausalLM.from_pretrained(folder).lm_head.bias) == len(tokenizer) + 2


def test_a_models_own_tokenizer_class_survives_saving(tmp_path):
    for write in (tiny_models.write_bert, tiny_models.write_roberta, tiny_models.write_xlnet):
        folder = write(tmp_path / write.__name__)
        model, old, tokenizer = (
            hf.AutoModel.from_pretrained(folder),
            *(hf.AutoTokenizer.from_pretrained(folder) for _ in range(2)),
        )
        assert extend(model, tokenizer, CORPUS, tokens=["jquery", "c.d"]).ids[0] in tokenizer("jquery é")["input_ids"]
        assert_survives_saving(model.eval(), tokenizer, folder, "bal jquery, jquerys")
        pairs = (["bal", "ban bar"], ["dal", "dan"])
        assert dict(hf.AutoTokenizer.from_pretrained(folder)(*pairs, padding=True)) == dict(old(*pairs, padding=True))
