"""The three families of tokenizer behind one notation.

A "form" is a token as text, with a space before it if it starts a word: " foo" is "foo" to WordPiece, "Ġfoo" to
byte-level BPE and "▁foo" to SentencePiece, and "foo" is "##foo", "foo" and "foo".
"""

import json
import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import regex
from tokenizers import Tokenizer, decoders, pre_tokenizers

from oovimpute.core.errors import OovImputeError
from oovimpute.core.subwords import after_a_word, plain_tokenizer


class Spelling(NamedTuple):
    pieces: list[int]
    is_whole: bool  # The tokenizer's model sees the form in one part, which it doesn't of "node.js" in most.


def family_of(tokenizer: Any, without: Collection[int] = ()) -> Family:
    """The added tokens `without` keep their ids, but no text has them."""
    backend = getattr(tokenizer, "backend_tokenizer", None)
    if not isinstance(backend, Tokenizer):
        raise OovImputeError(f"the tokenizer must be a fast one of transformers, not {type(tokenizer).__name__}")
    layout = json.loads(backend.to_str())
    for token in layout["added_tokens"]:
        token["content"] = f"\ue000{token['id']}\ue000" if token["id"] in without else token["content"]
    model, steps = layout["model"], [*_steps(layout["normalizer"]), *_steps(layout["pre_tokenizer"])]
    if model["type"] == "WordPiece":
        return WordPiece(tokenizer, layout)
    if not (model.get("end_of_word_suffix") or model.get("continuing_subword_prefix")):
        if model["type"] == "BPE" and any(step["type"] == "ByteLevel" for step in steps):
            return ByteLevel(tokenizer, layout)
        if model["type"] in ("BPE", "Unigram") and any("▁" in step.values() for step in steps):
            return SentencePiece(tokenizer, layout)
    raise OovImputeError(f"this {model['type']} tokenizer is none of WordPiece, byte-level BPE and SentencePiece")


def _steps(step: dict[str, Any] | None) -> Iterator[dict[str, Any]]:
    if step is not None:
        yield step
        for inner in step.get("normalizers") or step.get("pretokenizers") or ():
            yield from _steps(inner)


class Family:
    # Splits a text into the words that may be picked, and the rest.
    WORDS = regex.compile(r"\w+")

    def __init__(self, tokenizer: Any, layout: dict[str, Any]) -> None:
        self.tokenizer, self.layout, self.plain = tokenizer, layout, plain_tokenizer(layout)
        self.vocabulary: dict[str, int] = self.plain.get_vocab()
        self.tokens = {number: token for token, number in self.vocabulary.items()}
        self.size = max(self.tokens) + 1
        self.special = {*tokenizer.all_special_ids, *self.plain.get_added_tokens_decoder()}

    def encode(self, texts: list[str]) -> list[list[int]]:
        return [found.ids for found in self.plain.encode_batch_fast(texts, add_special_tokens=False)]

    def encode_ending(self, text: str) -> list[int]:
        """Return the ids of what follows a word. On its own, it might get a space before it."""
        word, both = self.encode(["a", f"a{text}"])
        return both[len(word) :]

    def decode(self, ids: list[int]) -> str:
        return self.plain.decode(ids)

    @cached_property
    def frame(self) -> tuple[list[int], list[int]]:
        """The special tokens before a text, and after it."""
        found = self.plain.encode("a")
        inside = [at for at, sequence in enumerate(found.sequence_ids) if sequence is not None] or [0]
        return found.ids[: inside[0]], found.ids[inside[-1] + 1 :]

    def spell(self, forms: list[str]) -> list[Spelling]:
        """Return each form's tokens inside a text. On its own, it might get a space before it."""
        spaced = iter(after_a_word(self.plain, [form[1:] for form in forms if form.startswith(" ")]))

        def spell(form: str) -> Spelling:
            if not form.startswith(" "):
                return self._spell_bare(form)
            ids, both = next(spaced)
            return Spelling(ids, len(set(both.word_ids[len(both.ids) - len(ids) :])) == 1)

        return [spell(form) for form in forms]

    def _spell_bare(self, form: str) -> Spelling:
        parts = self.plain.pre_tokenizer.pre_tokenize_str(form) if self.plain.pre_tokenizer else [form]
        ids = [token.id for token in self.plain.model.tokenize(self.token_of_form(form))]
        return Spelling(ids, len(parts) == 1)

    @cached_property
    def forms(self) -> dict[str, int]:
        """The ordinary tokens, in the order of their ids."""
        ordinary = sorted((number, token) for token, number in self.vocabulary.items() if number not in self.special)
        forms: dict[str, int] = {}
        for number, token in ordinary:
            forms.setdefault(self.form_of_token(token), number)
        return forms

    def form_of_token(self, token: str) -> str:
        raise NotImplementedError

    def token_of_form(self, form: str) -> str:
        raise NotImplementedError

    def split(self, text: str) -> list[str]:
        return (self._ascii_words if text.isascii() else self.WORDS).findall(text)

    @cached_property
    def _ascii_words(self) -> re.Pattern[str]:
        """The standard library's engine is twice as fast, but knows no Unicode properties."""
        pattern = self.WORDS.pattern.replace(r"\p{L}\p{N}", "A-Za-z0-9")
        return re.compile(pattern.replace(r"\p{L}", "[A-Za-z]").replace(r"\p{N}", "[0-9]"), re.ASCII)

    def has(self, form: str) -> bool:
        return form in self.forms or not self.special.isdisjoint(map(self.vocabulary.get, (form, form.strip())))

    def form_of_word(self, word: str) -> str:
        """Return the form of what `split` found."""
        return " " + self.normalised(word).strip()

    def normalised(self, text: str) -> str:
        return text if self.plain.normalizer is None else self.plain.normalizer.normalize_str(text)


class WordPiece(Family):
    @cached_property
    def _prefix(self) -> str:
        return self.plain.model.continuing_subword_prefix

    def form_of_token(self, token: str) -> str:
        return (
            token.removeprefix(self._prefix)
            if token.startswith(self._prefix) and token != self._prefix
            else f" {token}"
        )

    def _spell_bare(self, form: str) -> Spelling:
        return Spelling(self.encode([form])[0], is_whole=False)


class ByteLevel(Family):
    WORDS = regex.compile(r"'(?:[sdmt]|ll|re|ve)| ?\p{L}+| ?\p{N}+")
    _decoder, _bytes = decoders.ByteLevel(), pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)

    def form_of_token(self, token: str) -> str:
        text = self._decoder.decode([token])
        return f"\0{token}" if "\ufffd" in text else text  # Part of a character.

    def token_of_form(self, form: str) -> str:
        return self._bytes.pre_tokenize_str(form)[0][0]

    def form_of_word(self, word: str) -> str:
        return self.normalised(word)


class SentencePiece(Family):
    WORDS = regex.compile(r"(?<!\S)\w+")

    def form_of_token(self, token: str) -> str:
        return token.replace("▁", " ")

    def token_of_form(self, form: str) -> str:
        return form.replace(" ", "▁")

    def form_of_word(self, word: str) -> str:
        return " " + self.form_of_token(self.normalised(word)).strip()
