"""Short passages that hold a new token: from the corpus, from templates, and as the model itself goes on from those."""

from itertools import takewhile
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from transformers import GenerationConfig, LogitsProcessorList

from oovimpute.core.arrays import offsets
from oovimpute.core.runtime import spans
from oovimpute.transformers.running import Frozen
from oovimpute.transformers.tokenizing import Family
from oovimpute.transformers.training_set import Text, in_old_ids

CAUSAL_REACH, ENCODER_REACH = (6, 9), (4, 4)  # The most tokens before the word, and after it.
WRITTEN_SHARE, WRITTEN_TOKENS = 0.3, 12  # Of a generating model's passages, those that it writes itself; and how far.
LIKELIEST, TEMPERATURE = 20, 0.7
TEMPLATES = (
    ("Definition:", " is a"),
    ("The term", " refers to"),
    ("I have a question about", "."),
    ("Tell me about", ".\n"),
    ("In short,", " is"),
    ("We use", " to"),
    ("They talked about", " and"),
    ("A word like", " means"),
    ("This is the", " of the"),
    ("Things such as", ","),
)
# For a chat model, as the user's turn.
REQUESTS = (
    ("Tell me about", "."),
    ("Describe", " briefly."),
    ("Can you define", "?"),
    ("What do you know about", "?"),
    ("Why does", " matter?"),
    ("Write a sentence on", "."),
)
CHAT_OPENING = 3  # The tokens that are kept of all before the user's words. A system prompt would double the work.


class Passage(NamedTuple):
    ids: list[int]  # As in `Text`.
    focus: int  # The place of the token that it was chosen for.


class Passages:
    def __init__(self, model: Frozen, old: Family, text: Text, pieces: list[list[int]], seed: int) -> None:
        self._model, self._old, self._text, self._pieces = model, old, text, pieces
        self._rng, found = np.random.default_rng(seed), np.flatnonzero(text.ids >= old.size)
        rows = text.ids[found] - old.size
        # Each row's first occurrence in every document comes before any second one.
        found, rows = found[order := self._rng.permutation(len(found))], rows[order]
        is_again = np.ones(len(found), bool)
        is_again[np.unique(np.searchsorted(text.bounds, found, "right") * len(pieces) + rows, return_index=True)[1]] = 0
        self._places = found[np.lexsort([is_again, rows])]
        self._starts = offsets(np.bincount(rows, minlength=len(pieces)))
        self._line_break = old.encode_ending("\n")
        self._templates = [(old.encode([before])[0], old.encode_ending(after)) for before, after in TEMPLATES]
        if model.generates and old.tokenizer.chat_template:
            self._templates += [_as_chat(old, *request) for request in REQUESTS]

    def of(self, rows: list[int], count: int, are_parts: bool) -> list[list[Passage]]:
        """Return `count` passages for each row, in a random order. The model decides what follows a word's part."""
        share = WRITTEN_SHARE if self._model.generates else 0
        found = [self._from_corpus(row, count - round(share * count)) for row in rows]
        made = [
            [
                self._from_template(row, n, are_parts and self._model.generates)
                for n in self._rng.permutation(count)[len(own) :]
            ]
            for row, own in zip(rows, found, strict=True)
        ]
        if self._model.generates:
            continued = iter(self._continued([passage for own in made for passage in own]))
            made = [[next(continued) for _ in own] for own in made]
        joined = [first + second for first, second in zip(found, made, strict=True)]
        return [[self._framed(own[at]) for at in self._rng.permutation(count)] for own in joined]

    def _from_corpus(self, row: int, count: int) -> list[Passage]:
        """An occurrence serves up to three times, cut differently."""
        places, bounds, passages = self._places[self._starts[row] : self._starts[row + 1]], self._text.bounds, []
        before, after = CAUSAL_REACH if self._model.is_causal else ENCODER_REACH
        for place in np.tile(places[:count], 3)[:count].tolist():
            document = np.searchsorted(bounds, place, "right")
            start = max(place - int(self._rng.integers(1, before + 1)), bounds[document - 1])
            end = min(
                place + 1 + (after if self._model.is_causal else int(self._rng.integers(after + 1))), bounds[document]
            )
            passages.append(Passage(self._text.ids[start:end].tolist(), int(place - start)))
        return passages

    def _from_template(self, row: int, number: int, is_open: bool) -> Passage:
        before, after = self._templates[number % len(self._templates)]
        if not self._old.form_of_token(self._old.tokens[self._pieces[row][0]]).startswith(" "):
            before = before + self._line_break
        return Passage([*before, self._old.size + row, *([] if is_open else after)], len(before))

    def _framed(self, passage: Passage) -> Passage:
        before, after = self._old.frame
        return Passage([*before, *passage.ids, *([] if self._model.generates else after)], passage.focus + len(before))

    def _continued(self, passages: list[Passage]) -> list[Passage]:
        """Let the model write on, from the old pieces. What it knows of a word shows in that."""
        model = self._model
        prompts = [in_old_ids(self._framed(passage).ids, self._pieces, model.size) for passage in passages]
        order, continued = np.argsort([len(prompt) for prompt in prompts], kind="stable"), list(passages)
        settings = GenerationConfig(max_new_tokens=WRITTEN_TOKENS, do_sample=False, pad_token_id=0)
        for span in spans(len(order), 256):
            ids, mask = (own.flip(1) for own in model.padded([prompts[at][::-1] for at in order[span]]))
            with model.precision():
                whole = model.model.generate(
                    ids, settings, LogitsProcessorList([self._draw]), attention_mask=mask.long()
                )
            written = whole[:, ids.shape[1] :].tolist()
            for at, more in zip(order[span], written, strict=True):
                more = [*takewhile(lambda number: number < model.size and number not in self._old.special, more)]
                continued[at] = passages[at]._replace(ids=passages[at].ids + more)
        return continued

    def _draw(self, _: Tensor, logits: Tensor) -> Tensor:
        """Raise one of the likeliest tokens to the top. `generate`'s own sampling draws a number for every token."""
        best, tokens = logits.topk(min(LIKELIEST, logits.shape[1]), dim=1)
        noisy = best / TEMPERATURE + torch.from_numpy(self._rng.gumbel(size=best.shape).astype(np.float32)).to(best)
        return logits.scatter_(1, tokens.gather(1, noisy.argmax(dim=1, keepdim=True)), torch.inf)


def _as_chat(old: Family, before: str, after: str) -> tuple[list[int], list[int]]:
    """Return the ids around a word in a user's turn, up to where the answer starts."""
    turns = [{"role": "user", "content": f"{before}\ue000{after}"}]
    chat = old.tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=True)
    opening, _, closing = chat.partition("\ue000")
    whole, own = old.encode([opening, before])
    return whole[-len(own) - CHAT_OPENING :], old.encode_ending(closing)
