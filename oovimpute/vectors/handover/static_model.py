"""A model2vec model with the user's words."""

import json
import re
from typing import Any

import numpy as np
from model2vec import StaticModel
from tokenizers import Tokenizer

from oovimpute.core.codes import UNSPACED_SCRIPTS
from oovimpute.core.errors import OovImputeError
from oovimpute.core.subwords import after_a_word, plain_tokenizer
from oovimpute.vectors.handover import Table, is_same_space

UNKNOWN = "[UNK]"


def from_words(table: Table) -> StaticModel:
    """Words with marks, and those of scripts without spaces, are found first. Other marks split the rest."""
    words = [UNKNOWN, *(word for word in table.words if word.strip() and word != UNKNOWN)]
    is_lower = all(word == word.lower() for word in words[1:])
    splitting = {"type": "Split", "pattern": {"Regex": r"\W+"}, "behavior": "Removed", "invert": False}
    marked = [at for at, word in enumerate(words) if UNSPACED_SCRIPTS.match(word) or re.search(r"\W", word)]
    tokenizer = {
        "version": "1.0",
        "added_tokens": [_added(words[at], at) | {"special": at == 0} for at in marked],
        "normalizer": {"type": "Lowercase"} if is_lower else None,
        "pre_tokenizer": splitting,
        "model": {"type": "WordLevel", "vocab": {word: at for at, word in enumerate(words)}, "unk_token": UNKNOWN},
    }
    rows = np.pad(table.matrix(words[1:]), ((1, 0), (0, 0)))
    return StaticModel(vectors=rows, tokenizer=Tokenizer.from_str(json.dumps(tokenizer)), config={}, normalize=False)


def extended(model: StaticModel, table: Table) -> StaticModel:
    layout = json.loads(model.tokenizer.to_str())
    tokenizer = plain_tokenizer(layout)

    def ids_of(word: str) -> list[int]:
        return after_a_word(tokenizer, [word])[0][0]

    mapping, weights = (getattr(model, name, None) for name in ("token_mapping", "weights"))
    rows = np.asarray(model.embedding if mapping is None else model.embedding[mapping], np.float32)
    rows = rows if weights is None else rows * weights[:, None]
    if not is_same_space(table, lambda word: rows[ids[0]] if len(ids := ids_of(word)) == 1 else None):
        raise OovImputeError("the model's rows aren't those that these vectors were imputed from")
    # Words that the tokenizer can't tell apart, as by their case, are one token. The most frequent gives its row.
    new: dict[tuple[int, ...], str] = {}
    pieces = tokenizer.get_vocab()  # A word that is spelled as a piece would take that piece's id.
    for word in table.words:
        if word not in pieces and len(ids := ids_of(word)) > 1:
            new.setdefault(tuple(ids), word)
    layout["added_tokens"] += [_added(word, number) for number, word in enumerate(new.values(), len(rows))]
    return StaticModel(
        vectors=np.concatenate([rows, table.matrix(new.values())], dtype=np.float32),
        tokenizer=Tokenizer.from_str(json.dumps(layout)),
        config=dict(model.config),
        normalize=model.normalize,
    )


def _added(word: str, number: int) -> dict[str, Any]:
    is_spaced = not UNSPACED_SCRIPTS.match(word)
    options = {"single_word": is_spaced, "lstrip": is_spaced, "rstrip": False, "normalized": True, "special": False}
    return {"id": number, "content": word, **options}
