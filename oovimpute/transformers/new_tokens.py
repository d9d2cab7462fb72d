"""What was added, and how well it went."""

from dataclasses import dataclass, field
from typing import Any

from oovimpute.transformers.filling import Filling
from oovimpute.transformers.training_set import Text


@dataclass(frozen=True)
class NewTokens:
    """The tokens whose rows were imputed, as the tokenizer spells them.

    Attributes
    ----------
    tokens, ids : list
    occurrences : int
        How often they occur in the corpus.
    replaced : int
        The old tokens that those occurrences took.
    drift : list of float
        How far each token moves the model's behaviour, on passages that it wasn't refined on: 0 is as with the old
        pieces, and 1 as with a blank row. NaN if it wasn't refined.
    intermediate_ids : list of int
        BPE joins two tokens at a time, so a word of three or more pieces brings tokens for its parts.
    """

    tokens: list[str]
    ids: list[int]
    occurrences: int
    replaced: int
    drift: list[float] = field(default_factory=list)
    intermediate_ids: list[int] = field(default_factory=list)

    def __str__(self) -> str:
        text = f"{len(self.ids):,} new tokens occur {self.occurrences:,} times, in place of {self.replaced:,} old ones"
        if measured := sorted((d, token) for d, token in zip(self.drift, self.tokens, strict=False) if d == d):
            worst = ", ".join(f"{token.strip()} {drift:.2f}" for drift, token in measured[:-6:-1])
            text += f"\nTheir median drift is {measured[len(measured) // 2][0]:.2f}. The highest: {worst}"
        return text


def report(
    tokenizer: Any, ids: list[int], rows: list[int], text: Text, filling: Filling, others: list[int]
) -> NewTokens:
    counts = {row: int(text.counts[row]) for row in rows}
    replaced = sum(count * len(filling.pieces[row]) for row, count in counts.items())
    drift = filling.drift[rows].tolist()
    return NewTokens(tokenizer.convert_ids_to_tokens(ids), ids, sum(counts.values()), replaced, drift, others)
