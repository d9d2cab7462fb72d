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
from oovimpute.transformers import extend, save, swap_tokenizer

KINDS = ["wordpiece", "bytelevel", "unigram", "sentencepiece-bpe"]
WORDS = ["kubectl", "jquery", "naïveté"]
CORPUS = ["run kubectl, then jquery and kubectl", "a naïveté of jquery", "the kubectl apple"] * 4
BRIEF = {"refine": 0.05}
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
        "scaled": lambda: hf.GraniteForCausalLM(hf.GraniteConfig(**sizes, logits_scaling=8, tie_word_embeddings=True)),
        "capped": lambda: hf.Gemma2ForCausalLM(
            hf.Gemma2Config(**sizes, num_key_value_heads=1, head_dim=8, final_logit_softcapping=8.0)
        ),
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


def test_a_swap_spells_added_words_in_the_old_tokens(make_tokenizer):
    old, new = make_tokenizer("wordpiece"), make_tokenizer("wordpiece")
    new.add_tokens(WORDS)
    added = swap_tokenizer(make_model("masked", len(old)), old, new, CORPUS, **BRIEF)
    assert (added.tokens, added.occurrences, added.replaced > 60) == (WORDS, 24, True)


def test_the_command_line(make_tokenizer, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for part in (tokenizer := make_tokenizer("bytelevel"), make_model("untied, with a bias", len(tokenizer))):
        part.save_pretrained("old")
    (tmp_path / "text.txt").write_text("\n".join(CORPUS), encoding="utf-8")
    assert main(["extend", "old", "text.txt", "-o", "new", "--tokens", "2", "--refine", "0"]) == 0
    assert "2 new tokens occur 20 times" in capsys.readouterr().out
    assert main(["extend", "old", "text.txt", "-o", "new"]) == 1
    assert main(["extend", "old", "text.txt", "-o", "swapped", "--tokenizer", "new", "--refine", "0.1"]) == 0
    for folder in ("new", "swapped"):
        assert hf.AutoTokenizer.from_pretrained(folder).tokenize(" kubectl") == ["Ġkubectl"]
        assert len(hf.AutoModelForCausalLM.from_pretrained(folder).lm_head.bias) == len(
            hf.AutoTokenizer.from_pretrained("new")
        )


def test_a_models_own_tokenizer_class_survives_saving(tmp_path):
    for write in (tiny_models.write_bert, tiny_models.write_roberta, tiny_models.write_xlnet):
        folder = write(tmp_path / write.__name__)
        model, old, tokenizer = (
            hf.AutoModel.from_pretrained(folder),
            *(hf.AutoTokenizer.from_pretrained(folder) for _ in range(2)),
        )
        assert (
            extend(model, tokenizer, CORPUS, tokens=["jquery", "c.d"], **BRIEF).ids[0]
            in tokenizer("jquery é")["input_ids"]
        )
        assert_survives_saving(model.eval(), tokenizer, folder, "bal jquery, jquerys")
        pairs = (["bal", "ban bar"], ["dal", "dan"])
        assert dict(hf.AutoTokenizer.from_pretrained(folder)(*pairs, padding=True)) == dict(old(*pairs, padding=True))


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


def test_a_tokenizer_that_would_load_differently_isnt_saved(tmp_path):
    folder = tiny_models.write_gpt2(tmp_path / "old")
    model, tokenizer = hf.AutoModel.from_pretrained(folder), hf.AutoTokenizer.from_pretrained(folder)
    tokenizer.backend_tokenizer.normalizer = normalizers.Lowercase()  # Its class builds it anew without that.
    with pytest.raises(OovImputeError, match="not saved"):
        save(model, tokenizer, tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_a_sentence_transformer_comes_out_whole(tmp_path, monkeypatch):
    library = pytest.importorskip("sentence_transformers")
    monkeypatch.chdir(tmp_path)
    model = library.SentenceTransformer(tiny_models.write_bert(tmp_path / "bert"), device="cpu")
    model.max_seq_length = 77
    model.save("old")
    (tmp_path / "text.txt").write_text("\n".join(CORPUS), encoding="utf-8")
    assert main(["extend", "old", "text.txt", "-o", "new", "--token", "jquery", "--refine", "0.1"]) == 0
    assert main(["extend", "old", "text.txt", "-o", "swapped", "--tokenizer", "new", "--refine", "0.1"]) == 0
    extend(model, model.tokenizer, "text.txt", ["jquery"], refine=0.1)
    for folder in ("new", "swapped"):
        again = library.SentenceTransformer(folder, device="cpu")
        assert (tmp_path / folder / "1_Pooling" / "config.json").exists()
        assert (again.tokenizer.tokenize("jquery"), again.max_seq_length) == (["jquery"], 77)
        np.testing.assert_allclose(again.encode("a jquery"), model.encode("a jquery"), atol=1e-5)
