"""Learn how words are misspelled, from the table's own misspellings and from the words that it lacks."""

from collections import Counter
from itertools import takewhile
from operator import eq
from typing import NamedTuple

import numpy as np

from oovimpute.blend.lexicon import Lexicon
from oovimpute.blend.space import Space, dots
from oovimpute.blend.spelling.error_kernels import COUNTS, weigh_edits
from oovimpute.blend.spelling.folding import fold
from oovimpute.blend.spelling.index import SpellingIndex
from oovimpute.core.codes import Packed
from oovimpute.core.runtime import parallel_map, spans

RARE_SAMPLE, COMMON_SAMPLE, MISSING_SAMPLE = 16_000, 4_000, 4_000
LEAST_COSINE, TIMES_RARER = 0.2, 6  # Between a misspelling in the table and the word meant.
NO_MISSPELLING = 16.5  # The cost at which a missing word is as likely to be a word of its own.
_NO_WEIGHTS = np.empty((0, 0), np.float32)


def _shared_start(left: str, right: str) -> int:
    return sum(takewhile(bool, map(eq, left, right, strict=False)))


class Edit(NamedTuple):
    """The part in which two spellings differ, and what stands on each side of it."""

    before: str
    meant: str
    written: str
    after: str

    @classmethod
    def between(cls, written: str, meant: str) -> Edit:
        first = _shared_start(written, meant)
        last = _shared_start(written[first:][::-1], meant[first:][::-1])
        return cls(
            meant[:first],
            meant[first : len(meant) - last],
            written[first : len(written) - last],
            meant[len(meant) - last :],
        )

    @property
    def as_affix(self) -> tuple[str, ...] | None:
        """What would identify it as an affix, if it is near enough to an end of the word to be one."""
        if len(self.after) <= 2:
            return self.meant, self.written, self.after
        return None if self.before else (self.meant, self.written)


class ErrorModel(NamedTuple):
    counts: np.ndarray

    @classmethod
    def of(cls, index: SpellingIndex, *evidence: tuple[Packed, np.ndarray, np.ndarray]) -> ErrorModel:
        """Count the edits of (spellings, the rows that each may have meant, their weights)."""
        counts = np.zeros(COUNTS, np.float32)
        for words, donors, weights in evidence:
            weigh_edits(tuple(index.folded), tuple(words), index.places[donors], counts, weights.astype(np.float32))
        return cls(counts)

    def costs(self, index: SpellingIndex, words: Packed, donors: np.ndarray) -> np.ndarray:
        return weigh_edits(tuple(index.folded), tuple(words), index.places[donors], self.counts, _NO_WEIGHTS)


class Errors(NamedTuple):
    model: ErrorModel
    held_out: ErrorModel  # The same without `edits`, so that words made with those are new to it.
    edits: list[Edit]


def learn_errors(lexicon: Lexicon, space: Space, missing: list[str], rng: np.random.Generator) -> Errors:
    index = lexicon.spellings
    written, meant, edits = mine_misspellings(lexicon, space, rng)
    mined = (fold(written), meant[:, None], np.ones((len(meant), 1)))
    model = ErrorModel.of(index, mined)

    # One step of EM: the missing words that are likely misspellings teach their edits too.
    words = [word for word in missing if word.isalpha() and len(word) > 4]
    spellings = fold([words[at] for at in rng.permutation(len(words))[:MISSING_SAMPLE].tolist()])
    donors = _near(index, spellings, np.full(len(spellings.bounds) - 1, -1))
    odds = np.exp(NO_MISSPELLING - model.costs(index, spellings, donors) - np.log(lexicon.ranks[donors] + 10))
    shares = odds / (1 + odds.sum(axis=1, keepdims=True))
    shares *= (shares > 0.1) & (donors >= 0)
    for word, row, share in zip(
        spellings.strings(), donors[np.arange(len(donors)), shares.argmax(axis=1)], shares.max(axis=1), strict=True
    ):
        edits.append(Edit.between(word, index.spelling(row)) if share > 0.7 else None)

    is_kept = np.arange(len(edits)) % 3 > 0
    evidence = [mined, (spellings, donors, shares)]
    halves = np.split(is_kept, [len(meant)])
    held_out = [
        (words, rows, weights * kept[:, None]) for (words, rows, weights), kept in zip(evidence, halves, strict=True)
    ]
    return Errors(
        ErrorModel.of(index, *evidence), ErrorModel.of(index, *held_out), [edit for edit in edits[::3] if edit]
    )


def mine_misspellings(
    lexicon: Lexicon, space: Space, rng: np.random.Generator
) -> tuple[list[str], np.ndarray, list[Edit | None]]:
    """Find rare words that are close to a much commoner one in spelling and in meaning, and not by an affix."""
    index, edge = lexicon.spellings, min(len(lexicon.donors) // 15, 25_000)
    samples = [
        rng.permutation(part)[:size]
        for part, size in ((lexicon.donors[:edge], COMMON_SAMPLE), (lexicon.donors[edge:], RARE_SAMPLE))
    ]
    rows = np.concatenate(samples)
    rows = rows[[lexicon.words[row].isalpha() and len(lexicon.words[row]) > 4 for row in rows.tolist()]]
    spellings = fold([lexicon.words[row] for row in rows.tolist()])
    donors = _near(index, spellings, rows)[:, :3]
    donors[lexicon.ranks[donors] > lexicon.ranks[rows, None]] = -1
    cosines = dots(
        space.directions(rows)[:, None], space.directions(donors.ravel()).reshape(*donors.shape, len(space.centre))
    )
    best = cosines.argmax(axis=1)
    meant, is_rare = donors[np.arange(len(rows)), best], lexicon.ranks[rows] >= edge
    words = spellings.strings()
    pairs = {
        at: Edit.between(words[at], index.spelling(meant[at]))
        for at in np.flatnonzero(cosines.max(axis=1, initial=0) > LEAST_COSINE).tolist()
    }
    # An edit at a word's end that also links common words is an affix.
    affixes = Counter(edit.as_affix for at, edit in pairs.items() if not is_rare[at])
    found = [
        at
        for at, edit in pairs.items()
        if is_rare[at]
        and TIMES_RARER * lexicon.ranks[meant[at]] < lexicon.ranks[rows[at]]
        and 0 < max(len(edit.meant), len(edit.written)) <= (5 if edit.as_affix is None else 2 if edit.after else 1)
        and (edit.as_affix is None or affixes[edit.as_affix] < 1)
    ]
    costs = ErrorModel.of(index).costs(index, fold([words[at] for at in found]), meant[found, None])[:, 0]
    # Few edits, or likely ones.
    found = [at for at, cost in zip(found, costs, strict=True) if cost < 2 + len(words[at])]
    return [words[at] for at in found], meant[found], [pairs[at] for at in found]


def _near(index: SpellingIndex, words: Packed, hidden: np.ndarray) -> np.ndarray:
    parts = spans(len(hidden), 1024) or [slice(0, 0)]
    return np.concatenate(list(parallel_map(lambda span: index.near(words.part(span), hidden[span]), parts)))
