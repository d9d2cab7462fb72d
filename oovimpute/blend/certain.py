"""What needs no model: special tokens, and words that the table has under its conventions, whole or in parts."""

from typing import NamedTuple

import numpy as np

from oovimpute.blend.lexicon import Lexicon
from oovimpute.blend.space import Space, normalised
from oovimpute.core.arrays import lengths, unit_rows
from oovimpute.vectors.guesses import Evidence, Guesses
from oovimpute.vectors.special import PADDING, SPECIAL


class Certain(NamedTuple):
    guesses: Guesses
    is_left: np.ndarray  # For the blend to fill in.
    words: list[str]  # What to look for in their place: with digits masked, and without any clitic.
    clitics: np.ndarray  # The row of each one's clitic, such as 's, or -1.

    @classmethod
    def of(cls, lexicon: Lexicon, words: list[str]) -> "Certain":
        conventions, rows, words = lexicon.conventions, lexicon.rows(words), list(words)
        clitics, special = np.full(len(words), -1), []
        for place in np.flatnonzero(rows < 0).tolist():
            if words[place].isalpha():
                continue
            if PADDING.fullmatch(words[place]) or SPECIAL.fullmatch(words[place]):
                special.append(place)
            elif parts := conventions.parts(words[place]):
                words[place], (rows[place], clitics[place]) = parts[0], lexicon.rows(list(parts))
            words[place] = conventions.masked(words[place])
        guesses = Guesses.of(lexicon.table.array[rows], Evidence.VARIANT).crediting(rows[:, None], (rows >= 0)[:, None])
        guesses.confidence[:], is_left = 1, rows < 0
        for place in special:
            guesses.vectors[place] = 0 if PADDING.fullmatch(words[place]) else lexicon.neutral
        guesses.evidence[special], guesses.confidence[special], is_left[special] = Evidence.NONE, 0, False
        return cls(guesses, is_left, words, clitics)

    def with_clitics(self, lexicon: Lexicon, space: Space) -> Guesses:
        """Mix each clitic into its word, in place. The rarer of the two says more, and so weighs more."""
        guesses, places = self.guesses, np.flatnonzero(self.clitics >= 0)
        if not len(places):
            return guesses
        clitics, vectors = self.clitics[places], guesses.vectors[places]
        ranks = np.where(self.is_left[places], len(lexicon.ranks), lexicon.ranks[guesses.donors[places, 0]])
        of_word, of_clitic = np.log(ranks + 10), np.log(lexicon.ranks[clitics] + 10)
        shares = (of_clitic / (of_word + of_clitic))[:, None].astype(np.float32)
        directions = (1 - shares) * normalised(unit_rows(vectors) - space.centre) + shares * space.directions(clitics)
        guesses.vectors[places] = space.restore(directions, lengths(vectors))
        donors = np.column_stack([guesses.donors[places], clitics])
        credits = Guesses.of(vectors).crediting(donors, np.hstack([(1 - shares) * guesses.weights[places], shares]))
        guesses.donors[places], guesses.weights[places] = credits.donors, credits.weights
        guesses.context_weights[places] *= 1 - shares[:, 0]
        guesses.evidence[places] = Evidence.PARTS
        return guesses
