"""Tiny tokenizers and models to add words to."""

from functools import cache

import pytest

torch, hf = pytest.importorskip("torch"), pytest.importorskip("transformers")

from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

KINDS = ["wordpiece", "bytelevel", "unigram", "sentencepiece-bpe"]
WORDS = ["kubectl", "jquery", "naïveté"]
CORPUS = ["run kubectl, then jquery and kubectl", "a naïveté of jquery", "the kubectl apple"] * 4
BRIEF = {"refine": 0.05}
ALPHABET = list("abcdefghijklmnopqrstuvwxyzïé.,+_()")


def tokenizer_maker(language):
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
