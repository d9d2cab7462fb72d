"""Tokenizers of the `tokenizers` library, without what they add around a text."""

import json
from typing import Any

from tokenizers import Encoding, Tokenizer


def plain_tokenizer(layout: dict[str, Any]) -> Tokenizer:
    """Return the tokenizer of this JSON, with no padding and no truncation."""
    tokenizer = Tokenizer.from_str(json.dumps(layout | {"padding": None, "truncation": None}))
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer  # From 1.0 on, only that encodes.


def after_a_word(tokenizer: Tokenizer, words: list[str]) -> list[tuple[list[int], Encoding]]:
    """Return each word's ids where it follows another word, and the encoding of the two."""
    before, *found = tokenizer.encode_batch(["a", *(f"a {word}" for word in words)], add_special_tokens=False)
    return [(own.ids[len(before.ids) :], own) for own in found]
