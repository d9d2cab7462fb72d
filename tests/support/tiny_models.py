"""Untrained models of transformers, saved as the real ones are."""

from string import ascii_lowercase as letters

SIZES = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}


def write(folder, tokenizer, model, **settings):
    tokenizer.save_pretrained(folder)
    model(model.config_class(vocab_size=len(tokenizer), **SIZES, **settings)).save_pretrained(folder)
    return str(folder)


def numbered(pieces):
    return {piece: number for number, piece in enumerate(pieces)}


def byte_level(*special):
    from tokenizers.pre_tokenizers import ByteLevel

    merges = [("Ġ", letter) for letter in letters]
    return numbered([*special, *sorted(ByteLevel.alphabet()), *map("".join, merges)]), merges


def write_bert(folder):
    import transformers as hf

    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters)]
    return write(folder, hf.BertTokenizer(vocab=numbered(pieces)), hf.BertModel, intermediate_size=8)


def write_gpt2(folder):
    import transformers as hf

    tokenizer = hf.GPT2Tokenizer(*byte_level("<|endoftext|>"))
    return write(folder, tokenizer, hf.GPT2LMHeadModel, bos_token_id=0, eos_token_id=0)


def write_roberta(folder):
    import transformers as hf

    tokenizer = hf.RobertaTokenizer(*byte_level("<s>", "<pad>", "</s>", "<unk>", "<mask>"), add_prefix_space=True)
    return write(folder, tokenizer, hf.RobertaModel, intermediate_size=8)


def write_xlnet(folder):
    import transformers as hf

    pieces = ["<unk>", "<s>", "</s>", "<cls>", "<sep>", "<pad>", "<mask>", "▁", *letters]
    return write(folder, hf.XLNetTokenizer(vocab=[(piece, -1.0) for piece in pieces]), hf.XLNetModel, d_head=8)
