"""The three families of tokenizer behind one notation.

A "form" is a token as text, with a space before it if it starts a word: " foo" is "foo" to WordPiece, "Ġfoo" to
byte-level BPE and "▁foo" to SentencePiece, and "foo" is "##foo", "foo" and "foo".
"""

import json
import re
from collections.abc import Iterable
from functools import cached_property
from itertools import groupby
from typing import Any

import regex
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers

from oovimpute.core.errors import OovImputeError

# Put into a whole word, it lets a Unigram piece match that word and no longer one. The decoder drops it. It follows
# the first letter, because the tokenizers library can panic on an insertion at the start of a text.
WHOLE_WORD = "\ue000"


def family_of(tokenizer: Any) -> "Family":
    backend = getattr(tokenizer, "backend_tokenizer", None)
    if not isinstance(backend, Tokenizer):
        raise OovImputeError(f"the tokenizer must be a fast one of transformers, not {type(tokenizer).__name__}")
    model, steps = type(backend.model).__name__, f"{backend.normalizer} {backend.pre_tokenizer}"
    if model == "WordPiece":
        return WordPiece(tokenizer)
    if model == "BPE" and "ByteLevel" in steps and not backend.model.end_of_word_suffix:
        return ByteLevel(tokenizer)
    if model in ("BPE", "Unigram") and "▁" in steps:
        return SentencePiece(tokenizer)
    raise OovImputeError(f"this {model} tokenizer is none of WordPiece, byte-level BPE and SentencePiece")


class Family:
    # Splits a text into the words that a new token can be, and the rest.
    WORDS = regex.compile(r"\w+|\S")

    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        self._plain = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self._plain.no_padding()
        self._plain.no_truncation()
        self.vocabulary: dict[str, int] = self._plain.get_vocab()
        self.size = max(self.vocabulary.values()) + 1
        self.special = {*tokenizer.all_special_ids, *self._plain.get_added_tokens_decoder()}

    def encode(self, texts: list[str]) -> list[list[int]]:
        return [found.ids for found in self._plain.encode_batch_fast(texts, add_special_tokens=False)]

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

    def split(self, text: str) -> list[str]:
        return (self._ascii_words if text.isascii() else self.WORDS).findall(text)

    @cached_property
    def _ascii_words(self) -> re.Pattern[str]:
        """The standard library's engine is twice as fast, but knows no Unicode properties."""
        pattern = self.WORDS.pattern.replace(r"\p{L}\p{N}", "A-Za-z0-9")
        return re.compile(pattern.replace(r"\p{L}", "[A-Za-z]").replace(r"\p{N}", "[0-9]"), re.ASCII)

    def has(self, form: str) -> bool:
        return form in self.forms or self.vocabulary.get(form.strip()) in self.special

    def form_of_word(self, word: str) -> str:
        """Return the form of what `split` found."""
        return " " + self.normalised(word).strip()

    def can_add(self, form: str) -> bool:
        """Whether the form is a word that would be one token wherever `split` finds it."""
        return regex.fullmatch(r" \w+", form) is not None

    def add(self, forms: list[str]) -> None:
        """Give the forms the next ids, in order."""
        raise NotImplementedError

    def normalised(self, text: str) -> str:
        return text if self._plain.normalizer is None else self._plain.normalizer.normalize_str(text)


class WordPiece(Family):
    @cached_property
    def _prefix(self) -> str:
        return self._plain.model.continuing_subword_prefix

    def form_of_token(self, token: str) -> str:
        return (
            token.removeprefix(self._prefix)
            if token.startswith(self._prefix) and token != self._prefix
            else f" {token}"
        )

    def add(self, forms: list[str]) -> None:
        # In the vocabulary proper, a word would also open every longer word that starts with it.
        self.tokenizer.add_tokens([AddedToken(form.strip(), single_word=True, normalized=True) for form in forms])


class _Rebuilt(Family):
    """An added token can't both keep its leading space and wait for the word's end. So these change the model."""

    def _model(self) -> dict[str, Any]:
        """Return the model as JSON, with the added tokens in it, so that they keep their ids before the new ones."""
        model = json.loads(self._plain.to_str())["model"]
        by_id = {number: token for token, number in self.vocabulary.items()}
        if len(by_id) != self.size:
            raise OovImputeError("the tokenizer's ids have gaps, which new tokens would fall into")
        if model["type"] == "BPE":
            return model | {"vocab": dict(self.vocabulary), "ignore_merges": True}  # A whole word is looked up first.
        lowest = min(score for _, score in model["vocab"])
        return model | {
            "vocab": [*model["vocab"], *([by_id[n], lowest] for n in range(len(model["vocab"]), self.size))]
        }

    def _install(self, model: dict[str, Any]) -> None:
        from transformers import TokenizersBackend

        kind, options = model.pop("type"), {name: value for name, value in model.items() if value is not None}
        pairs = "merges" if kind == "BPE" else "vocab"
        options[pairs] = list(map(tuple, options[pairs]))
        self.tokenizer.backend_tokenizer.model = getattr(models, kind)(**options)
        # A model's own class builds its tokenizer anew when it loads, and would drop the changes.
        inputs, side = self.tokenizer.model_input_names, self.tokenizer.padding_side
        self.tokenizer.init_kwargs |= {"model_input_names": inputs, "padding_side": side}
        self.tokenizer.__class__ = TokenizersBackend
        self.tokenizer.model_input_names, self.tokenizer.padding_side = inputs, side


class ByteLevel(_Rebuilt):
    WORDS = regex.compile(r"'(?:[sdmt]|ll|re|ve)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\n")
    _decoder, _bytes = decoders.ByteLevel(), pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)

    def form_of_token(self, token: str) -> str:
        text = self._decoder.decode([token])
        return f"\0{token}" if "\ufffd" in text else text  # Part of a character.

    def form_of_word(self, word: str) -> str:
        return self.normalised(word)

    def can_add(self, form: str) -> bool:
        return regex.fullmatch(r" ?[\p{L}\p{N}]+", form) is not None and self._stays_whole(form)

    def _stays_whole(self, form: str) -> bool:
        return [part for part, _ in self._plain.pre_tokenizer.pre_tokenize_str(form)] == [self._token(form)]

    def _token(self, form: str) -> str:
        return self._bytes.pre_tokenize_str(form)[0][0]

    def add(self, forms: list[str]) -> None:
        model, split = self._model(), [form for form in forms if not self._stays_whole(form)]
        model["vocab"] |= {self._token(form): number for number, form in enumerate(forms, self.size)}
        if split:
            self._keep_whole(split)
        self._install(model)

    def _keep_whole(self, forms: list[str]) -> None:
        """Put words such as "node.js" first in the pattern that splits text."""
        backend = self.tokenizer.backend_tokenizer
        whole = json.loads(backend.to_str())
        steps = whole["pre_tokenizer"].get("pretokenizers", [whole["pre_tokenizer"]])
        space = []
        if len(steps) == 1 and steps[0].get("use_regex", True):
            gpt2 = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
            if steps[0]["add_prefix_space"]:  # After the split, it would go before every word.
                space = [{"type": "Metaspace", "replacement": " ", "prepend_scheme": "always", "split": False}]
            split = {"type": "Split", "pattern": {"Regex": gpt2}, "behavior": "Isolated", "invert": False}
            steps = [split, steps[0] | {"use_regex": False, "add_prefix_space": False}]
        elif steps[0]["type"] == "Metaspace":
            space, steps = steps[:1], steps[1:]
        if [step["type"] for step in steps] != ["Split", "ByteLevel"] or "Regex" not in steps[0]["pattern"]:
            raise OovImputeError(f"this tokenizer always splits {forms[0].strip()!r}, so it can't be one token")
        steps[0]["pattern"]["Regex"] = rf"(?:(?<!\w)|(?= )){_any_of(forms)}(?!\w)|{steps[0]['pattern']['Regex']}"
        whole["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": space + steps}
        backend.pre_tokenizer = Tokenizer.from_str(json.dumps(whole)).pre_tokenizer


class SentencePiece(_Rebuilt):
    WORDS = regex.compile(r"(?<!\S)\w+|\S\w*")

    def form_of_token(self, token: str) -> str:
        return token.replace(WHOLE_WORD, "").replace("▁", " ")

    def form_of_word(self, word: str) -> str:
        return " " + self.form_of_token(self.normalised(word)).strip()

    def add(self, forms: list[str]) -> None:
        model, backend = self._model(), self.tokenizer.backend_tokenizer
        words = _any_of(form[1:] for form in forms) + r"(?!\w)"
        if model["type"] == "BPE":
            model["vocab"] |= {f"▁{form[1:]}": number for number, form in enumerate(forms, self.size)}
            split = pre_tokenizers.Split(Regex(f"▁{words}"), "isolated")
            backend.pre_tokenizer = pre_tokenizers.Sequence([*filter(_is_set, [backend.pre_tokenizer]), split])
        else:
            model["vocab"] += [[f"▁{form[1]}{WHOLE_WORD}{form[2:]}", 0.0] for form in forms]
            mark = normalizers.Replace(Regex(rf"(?<![^\s▁])(?={words})(?!.{WHOLE_WORD}).\K"), WHOLE_WORD)
            backend.normalizer = normalizers.Sequence([*filter(_is_set, [backend.normalizer]), mark])
            backend.decoder = decoders.Sequence([decoders.Replace(WHOLE_WORD, ""), *filter(_is_set, [backend.decoder])])
        self._install(model)


def _is_set(step: Any) -> bool:
    return step is not None


def _any_of(words: Iterable[str], depth: int = 3) -> str:
    """Return a pattern that branches on the first letters, and so stays quick for thousands. The longest word wins."""
    if depth == 0:
        return "(?:" + "|".join(map(_escaped, sorted(words, key=lambda word: (-len(word), word)))) + ")"
    groups = groupby(sorted(words, reverse=True), lambda word: word[:1])
    branches = (
        _escaped(first) + _any_of([word[1:] for word in group], depth - 1) if first else "" for first, group in groups
    )
    return "(?:" + "|".join(branches) + ")"


def _escaped(text: str) -> str:
    return "".join(character if character.isalnum() else f"\\x{{{ord(character):x}}}" for character in text)
