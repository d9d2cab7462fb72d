"""Made-up questions, vectors and tiny models, for the smoke profile. Each target follows one of a few words."""

from pathlib import Path
from random import Random

import numpy as np
import pandas as pd

from competitions.quest.data import PARTS, TARGETS
from oovimpute import Vectors

WORDS = [first + vowel + last for first in "bdkmpt" for vowel in "aeiou" for last in "lnrs"]
CUES, QUESTIONS, TRAINING_QUESTIONS = 3, 260, 220


def write_generated(folder: Path) -> Path:
    """Write Kaggle's two files and a vector file into `folder`, and return the last."""
    dice, random, rows = Random(0), np.random.default_rng(0), []

    def text(cues: list[str], levels: np.ndarray) -> str:
        words = (
            dice.choices(WORDS[2 * CUES :], k=dice.randint(3, 7))
            + [c for c, n in zip(cues, levels, strict=True) if n] * 2
        )
        return " ".join(word + "s" * (dice.random() < 0.03) for word in dice.sample(words, len(words)))

    for number in range(QUESTIONS):
        asked, host = random.integers(2, size=CUES), f"site{number % 4}.example.com"
        title, body = " ".join(dice.choices(WORDS[2 * CUES :], k=2)) + "?", text(WORDS[:CUES], asked)
        for _ in range(1 + (number < TRAINING_QUESTIONS and number % 2)):
            answered = random.integers(2, size=CUES)
            levels = np.concatenate([np.resize(asked, PARTS["question"].stop), np.resize(answered, 9)])
            row = {"question_title": title, "question_body": body, "answer": text(WORDS[CUES : 2 * CUES], answered)}
            for role in ("question", "answer"):
                user = dice.randrange(1, 99)
                row |= {f"{role}_user_name": f"user {user}", f"{role}_user_page": f"https://{host}/users/{user}"}
            row |= {"url": f"http://{host}/questions/{number}", "category": f"KIND{number % 3}", "host": host}
            rows.append(row | dict(zip(TARGETS, (2 * levels + (random.random(30) < 0.1)) / 3, strict=True)))
    frame, test = pd.DataFrame(rows).rename_axis("qa_id"), QUESTIONS - TRAINING_QUESTIONS
    folder.mkdir(parents=True, exist_ok=True)
    frame[:-test].to_csv(folder / "train.csv")
    frame[-test:].drop(columns=TARGETS).to_csv(folder / "test.csv")
    Vectors(WORDS, random.standard_normal((len(WORDS), 24))).save(folder / "generated.vec")
    return folder / "generated.vec"


def write_tiny_model(family: str, folder: Path) -> str:
    """Write an untrained "bert", "roberta" or "xlnet", with its own kind of tokenizer."""
    import torch
    import transformers as hf
    from tokenizers.pre_tokenizers import ByteLevel

    letters, sizes = (
        list("abcdefghijklmnopqrstuvwxyz?"),
        {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2},
    )
    if family == "bert":
        pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS, *letters, *(f"##{c}" for c in letters)]
        tokenizer = hf.BertTokenizer(vocab={piece: number for number, piece in enumerate(pieces)})
        config = hf.BertConfig(vocab_size=len(pieces), intermediate_size=64, **sizes)
    elif family == "roberta":
        merges = list(dict.fromkeys((f"Ġ{word[:size]}", word[size]) for size in range(3) for word in WORDS))
        pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *sorted(ByteLevel.alphabet()), *map("".join, merges)]
        tokenizer = hf.RobertaTokenizer(
            {piece: number for number, piece in enumerate(pieces)}, merges, add_prefix_space=True
        )
        config = hf.RobertaConfig(
            vocab_size=len(pieces), intermediate_size=64, type_vocab_size=1, max_position_embeddings=514, **sizes
        )
    else:
        pieces = ["<unk>", "<s>", "</s>", "<cls>", "<sep>", "<pad>", "<mask>", "▁", *(f"▁{w}" for w in WORDS), *letters]
        tokenizer = hf.XLNetTokenizer(vocab=[(piece, -1.0) for piece in pieces])
        config = hf.XLNetConfig(vocab_size=len(tokenizer), d_model=32, n_layer=2, n_head=2, d_inner=64)
    torch.manual_seed(0)
    hf.logging.disable_progress_bar()
    hf.AutoModel.from_config(config).save_pretrained(folder / family)
    tokenizer.save_pretrained(folder / family)
    return str(folder / family)
