"""Put new tokens into a tokenizer, so that they outlive saving.

A model's own tokenizer class builds its pipeline anew when it loads, and other programs have theirs. All keep the
vocabulary, its merges or scores, and the added tokens. So only those change here.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from tokenizers import AddedToken, Tokenizer

from oovimpute.core.codes import UNSPACED_SCRIPTS
from oovimpute.core.errors import OovImputeError
from oovimpute.core.subwords import plain_tokenizer
from oovimpute.transformers.tokenizing import Family, Spelling, WordPiece

LEAD = 1e-3  # Of a Unigram token's score over its pieces', for each piece that it saves.


@dataclass(frozen=True)
class Addition:
    form: str
    token: str
    pieces: list[int]  # The old tokens that it stands for.
    merge: tuple[str, str] | None = None  # That makes it in BPE.
    is_matched: bool = False  # It is an added token, which is found in the text before all else.


def plan(family: Family, spellings: dict[str, Spelling]) -> dict[str, Addition]:
    """Return the additions by form: these words, and for BPE the tokens on the way to them. Merges are in order."""
    additions: dict[str, Addition] = {}
    ranks: dict[tuple[str, str], int] = {}
    for form, spelling in sorted(spellings.items(), key=lambda item: len(item[1].pieces)):
        pieces = [number for number in spelling.pieces if number != family.tokenizer.unk_token_id]
        if is_in_model(family, form, spelling):
            if family.layout["model"]["type"] == "Unigram":
                additions[form] = Addition(form, family.token_of_form(form), pieces)
            else:
                _merge(family, pieces, additions, ranks)
        if form not in additions:
            token = form.strip() if isinstance(family, WordPiece) else form
            additions[form] = Addition(form, token, pieces, is_matched=True)
    return additions


def is_in_model(family: Family, form: str, spelling: Spelling) -> bool:
    """In WordPiece's vocabulary, a word would open every longer word that starts with it, whatever its pieces."""
    if isinstance(family, WordPiece) or not spelling.is_whole:
        return False
    is_spelled = "".join(family.tokens[number] for number in spelling.pieces) == family.token_of_form(form)
    return family.layout["model"]["type"] == "Unigram" or (is_spelled and not UNSPACED_SCRIPTS.match(form))


def _merge(
    family: Family, pieces: list[int], additions: dict[str, Addition], ranks: dict[tuple[str, str], int]
) -> None:
    """Add merges, after all others, until BPE joins these pieces. Those of earlier words may do some of that."""
    tokens, parts = [family.tokens[number] for number in pieces], [[number] for number in pieces]
    while len(tokens) > 1:
        pairs = list(pairwise(tokens))
        made = [at for at, pair in enumerate(pairs) if pair in ranks]
        forms = [family.form_of_token("".join(pair)) for pair in pairs]
        free = [at for at, form in enumerate(forms) if form not in family.forms and form not in additions]
        if not made and not free:
            return
        at = min(made, key=lambda at: ranks[pairs[at]]) if made else free[0]
        tokens[at : at + 2], parts[at : at + 2] = ["".join(pairs[at])], [parts[at] + parts[at + 1]]
        if not made:
            ranks[pairs[at]], additions[forms[at]] = len(ranks), Addition(forms[at], tokens[at], parts[at], pairs[at])


class Extension:
    """Some of a plan's words, and the tokens on the way to them. The words take the first new ids."""

    def __init__(
        self, family: Family, additions: dict[str, Addition], words: Iterable[str], ids: dict[str, int]
    ) -> None:
        """`ids` are those of the words that the tokenizer already has, and that only lack their rows."""
        self.family, self.words = family, list(words)
        self._built: Any = None  # The tokenizer's model.
        needed = {additions[form].token for form in self.words}
        for addition in reversed(additions.values()):
            needed.update(addition.merge if addition.merge and addition.token in needed else ())
        self._planned = [own for own in additions.values() if own.token in needed and own.form not in ids]
        forms = dict.fromkeys([*self.words, *(own.form for own in self._planned)])
        self.additions = [additions[form] for form in forms]
        numbers = iter(range(family.size, family.size + len(forms)))
        self.ids = [ids[form] if form in ids else next(numbers) for form in forms]

    def tokenizer(self) -> Tokenizer:
        """Return a copy with the new tokens."""
        copy = Tokenizer.from_str(self.family.tokenizer.backend_tokenizer.to_str())
        self.add_to(copy)
        copy.no_padding()
        copy.no_truncation()
        return copy

    def add_to(self, backend: Tokenizer) -> None:
        new = {number: own for number, own in zip(self.ids, self.additions, strict=True) if number >= self.family.size}
        if new and not isinstance(self.family, WordPiece):
            if self._built is None:
                self._built = plain_tokenizer(self.family.layout | {"model": self._model(backend, new)}).model
            backend.model = self._built
        # An added token that starts with a space can't be told to wait for the end of a word.
        matched = [own.token for own in new.values() if own.is_matched]
        is_normalized = isinstance(self.family, WordPiece)
        backend.add_tokens([AddedToken(t, single_word=_is_spaced_word(t), normalized=is_normalized) for t in matched])

    def _model(self, backend: Tokenizer, new: dict[int, Addition]) -> dict[str, Any]:
        """The added tokens enter the vocabulary too, so that they keep their ids among the new ones."""
        model, vocabulary = self.family.layout["model"], backend.get_vocab()
        if len(set(vocabulary.values())) != self.family.size:
            raise OovImputeError("the tokenizer's ids have gaps, which new tokens would fall into")
        vocabulary |= {own.token: number for number, own in new.items()}
        if model["type"] == "BPE":
            merges = [own.merge for own in self._planned if own.merge]
            return model | {"vocab": vocabulary, "merges": model["merges"] + merges}
        scores = [score for _, score in model["vocab"]]
        scores += [min(scores)] * (len(vocabulary) - len(scores))
        for number, own in new.items():  # Only just above its pieces, so it takes their place and no others'.
            if "".join(self.family.tokens[piece] for piece in own.pieces) == own.token:
                scores[number] = sum(scores[piece] for piece in own.pieces) + LEAD * (len(own.pieces) - 1)
        tokens = {number: token for token, number in vocabulary.items()}
        return model | {"vocab": [[tokens[number], score] for number, score in enumerate(scores)]}


def _is_spaced_word(token: str) -> bool:
    return not token.startswith(" ") and not UNSPACED_SCRIPTS.search(token)
