"""Tiny models of the common families, each with its own tokenizer class."""

from copy import deepcopy
from string import ascii_lowercase as letters

import numpy as np
import pytest
from tiny_models import byte_level, numbered

torch, hf = pytest.importorskip("torch"), pytest.importorskip("transformers")

from oovimpute.transformers import extend, filling, refining, save, swap_tokenizer

WORDS = ["jquery", "kubectl", "node.js", "heart attack"]
RNG = np.random.default_rng(0)
TEXTS = [" ".join(RNG.choice([*letters, *WORDS * 2], 9)) for _ in range(90)]
SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
DECODER = SIZES | {"num_key_value_heads": 1, "tie_word_embeddings": True, "pad_token_id": 0}
STARTS = [f"▁{letter}" for letter in letters]


def sentencepiece_bpe(*special):
    return numbered([*special, "▁", *letters, ".", ",", *STARTS]), [("▁", letter) for letter in letters]


def unigram(*special):
    return [(piece, -1.0 - at / 99) for at, piece in enumerate([*special, "▁", *letters, ".", ",", *STARTS])]


def mbart():
    from transformers.models.mbart.tokenization_mbart import FAIRSEQ_LANGUAGE_CODES

    vocabulary = unigram("<s>", "<pad>", "</s>", "<unk>") + [
        (code, 0.0) for code in [*FAIRSEQ_LANGUAGE_CODES, "<mask>"]
    ]
    return hf.MBartTokenizer(vocab=vocabulary, src_lang="en_XX", tgt_lang="ro_RO")


def gemma():
    return hf.GemmaTokenizer(*sentencepiece_bpe("<pad>", "<eos>", "<bos>", "<unk>", "<mask>"))


FAMILIES = {
    "Llama": (lambda: hf.LlamaTokenizer(*sentencepiece_bpe("<unk>", "<s>", "</s>")), "LlamaForCausalLM", DECODER),
    "Qwen": (lambda: hf.Qwen2Tokenizer(*byte_level("<|endoftext|>")), "Qwen2ForCausalLM", DECODER),
    "Gemma 2": (gemma, "Gemma2ForCausalLM", DECODER | {"head_dim": 8}),
    "Gemma 4": (
        gemma,
        "Gemma4ForCausalLM",
        DECODER | {"head_dim": 8, "global_head_dim": 8, "hidden_size_per_layer_input": 4},
    ),
    "Granite": (
        lambda: hf.GPT2Tokenizer(*byte_level("<|endoftext|>")),
        "GraniteForCausalLM",
        DECODER | {"logits_scaling": 4, "embedding_multiplier": 3},
    ),
    "BERT": (
        lambda: hf.BertTokenizer(
            numbered(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", *letters, *(f"##{c}" for c in letters)])
        ),
        "BertForMaskedLM",
        SIZES,
    ),
    "RoBERTa": (
        lambda: hf.RobertaTokenizer(*byte_level("<s>", "<pad>", "</s>", "<unk>", "<mask>")),
        "RobertaForMaskedLM",
        SIZES,
    ),
    "T5": (
        lambda: hf.T5Tokenizer(unigram("<pad>", "</s>", "<unk>"), extra_ids=2),
        "T5ForConditionalGeneration",
        {"d_model": 32, "d_kv": 8, "d_ff": 32, "num_layers": 2, "num_heads": 2},
    ),
    "mBART": (
        mbart,
        "MBartForConditionalGeneration",
        {
            "d_model": 32,
            "encoder_layers": 1,
            "decoder_layers": 1,
            "encoder_ffn_dim": 32,
            "decoder_ffn_dim": 32,
            "scale_embedding": True,
        },
    ),
}


def make(family):
    make_tokenizer, name, settings = FAMILIES[family]
    if not hasattr(hf, name):
        pytest.skip(f"this transformers has no {name}")
    tokenizer, kind = make_tokenizer(), getattr(hf, name)
    torch.manual_seed(0)
    sizes = dict.fromkeys(["vocab_size", *["vocab_size_per_layer_input"] * (family == "Gemma 4")], len(tokenizer))
    return kind(kind.config_class(**settings, **sizes)).eval(), tokenizer


@torch.no_grad()
def logits(model, ids):
    ids = torch.tensor([ids], device=model.device)
    return model(input_ids=ids, **({"decoder_input_ids": ids} if model.config.is_encoder_decoder else {})).logits


@pytest.mark.parametrize("family", FAMILIES)
def test_extend_save_and_load_in_every_way(family, tmp_path):
    model, tokenizer = make(family)
    kind, size, before = type(tokenizer), len(tokenizer), deepcopy(model.state_dict())
    added = extend(model, tokenizer, TEXTS, WORDS, refine=0.1)
    ids = tokenizer.encode(text := "a jquery, b kubectl node.js c heart attack d")
    assert [number for number in ids if number >= size] == added.ids[:4]
    assert type(tokenizer) is kind
    for name, now in model.state_dict().items():
        assert torch.equal(now[tuple(map(slice, before[name].shape))], before[name]), name
    assert model.get_output_embeddings().weight is model.get_input_embeddings().weight

    save(model, tokenizer, tmp_path / "first")
    kind.from_pretrained(tmp_path / "first").save_pretrained(tmp_path / "second")  # As a checkpoint of training would.
    again = type(model).from_pretrained(tmp_path / "first")
    for loaded in (hf.AutoTokenizer.from_pretrained(tmp_path / "first"), kind.from_pretrained(tmp_path / "second")):
        assert (loaded.encode(text), len(loaded)) == (ids, len(tokenizer))
        torch.testing.assert_close(logits(again, loaded.encode(text)), logits(model, ids))


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
@pytest.mark.parametrize("family", ["Qwen", "BERT", "T5"])
def test_refining_brings_the_model_back_to_what_it_did(family, dtype, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("there is no GPU")

    def distance(refine):
        (model, old), tokenizer = make(family), make(family)[1]
        model.to(device, dtype)
        with torch.inference_mode():
            extend(model, tokenizer, TEXTS, ["jquery"], refine=refine)
        assert {(own.dtype, own.device.type, own.grad) for own in model.parameters()} == {(dtype, device, None)}
        body, texts = (
            model.get_encoder() if family == "T5" else model.base_model,
            [f"{a} jquery {b}" for a, b in ("ab", "xy", "mk")],
        )
        ends = [body(torch.tensor(own(texts).input_ids, device=device))[0].float() for own in (old, tokenizer)]
        return torch.dist(*(own[:, -1] if family == "Qwen" else own.mean(dim=1) for own in ends))

    assert distance(0.5) < 0.9 * distance(0)


def test_a_tied_token_is_predicted_where_its_pieces_were(monkeypatch):
    tokenizer = make("Qwen")[1]
    model = hf.Qwen2ForCausalLM(hf.Qwen2Config(vocab_size=len(tokenizer), **DECODER | {"hidden_size": 192}))
    rng, optimiser = np.random.default_rng(0), torch.optim.Adam(model.parameters(), 0.002)
    texts = [" ".join(rng.permutation([*rng.choice(list(letters[:8]), 8), "z jquery", "y jam"])) for _ in range(200)]
    ids = torch.tensor(tokenizer(texts).input_ids)
    for batch in ids.repeat(10, 1).split(32):
        optimiser.zero_grad()
        model(batch, labels=batch).loss.backward()
        optimiser.step()

    def chances(weight):
        monkeypatch.setattr(refining, "SHORTFALL_WEIGHT", weight)
        [token] = extend(larger := deepcopy(model), own := deepcopy(tokenizer), texts, ["jquery"]).ids
        return [logits(larger, own.encode(text))[0, -1].softmax(0)[token] for text in ("a b z", "a b y", "z jquery")]

    (plain, _, _), (due, other, again) = chances(0), chances(10)
    assert (due > 1.2 * max(plain, other), again < 0.05) == (True, True)


def test_the_labels_keep_their_language():
    model, tokenizer = make("mBART")
    extend(model, tokenizer, TEXTS, WORDS, refine=0)
    assert tokenizer("a", text_target="b")["labels"][-1] == tokenizer.convert_tokens_to_ids("ro_RO")


def test_a_second_table_follows_its_tokens():
    (model, old), new = make("Gemma 4"), make("Gemma 4")[1]
    before = model.model.embed_tokens_per_layer.weight.clone()
    added = extend(extended := deepcopy(model), new, TEXTS, ["jquery"], refine=0)
    assert torch.equal(extended.model.embed_tokens_per_layer.weight[added.ids[0]], before[old.encode("jquery")[-1]])
    vocabulary, merges = sentencepiece_bpe("<pad>", "<eos>", "<bos>", "<unk>", "<mask>", "qq")
    swap_tokenizer(model, old, moved := hf.GemmaTokenizer(vocabulary, merges), TEXTS, refine=0)
    torch.testing.assert_close(
        logits(model, moved.encode("a b"))[..., 6:], logits(make("Gemma 4")[0], old.encode("a b"))[..., 5:]
    )


def test_a_word_that_the_corpus_lacks_is_refined_too():
    for family in ("Qwen", "BERT"):
        brief, usual = (extend(*make(family), TEXTS, ["nginx"], refine=refine).drift[0] for refine in (0.01, 1))
        assert 0 < usual < brief


def test_a_chat_models_words_are_also_refined_in_the_users_turn(monkeypatch):
    (model, tokenizer), prompts = make("Qwen"), []
    tokenizer.chat_template = "a long system prompt [u]{{ messages[0].content }}[a]"
    generate = model.generate

    def record(ids, *arguments, attention_mask):
        prompts.extend(tokenizer.decode(row[mask > 0]) for row, mask in zip(ids, attention_mask, strict=True))
        return generate(ids, *arguments, attention_mask=attention_mask)

    monkeypatch.setattr(model, "generate", record)
    extend(model, tokenizer, TEXTS, ["nginx"])
    assert {"[u]Can you define nginx?[a]", "The term nginx refers to"} <= set(prompts)


def test_a_pick_that_stays_bad_gives_way_to_the_next(monkeypatch):
    texts, refine = (
        [f"{a} jquery {'kubectl' * (a < 'm')} {'nginx' * (a < 'g')}" for a in letters],
        filling.Filling.refine,
    )

    def spoil_the_first(self, chosen, *arguments, **options):
        refine(self, chosen, *arguments, **options)
        self.drift[chosen] = [0.9 if row == 0 else 0.1 for row in chosen]

    monkeypatch.setattr(filling.Filling, "refine", spoil_the_first)
    model, tokenizer = make("Qwen")
    added = extend(model, tokenizer, texts, 2, refine=0.05)
    assert (added.tokens, added.drift, added.occurrences) == (["Ġkubectl", "Ġnginx"], [0.1, 0.1], 18)
    assert (len(tokenizer.tokenize(" jquery")), len(tokenizer)) == (6, model.config.vocab_size)
