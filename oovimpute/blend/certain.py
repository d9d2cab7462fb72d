"""What needs no model: special tokens, and words that the table has under its conventions, whole or in parts."""

from typing import NamedTuple

import numpy as np

from oovimpute.blend.lexicon import Lexicon
from oovimpute.blend.roles import role_of, words_in
from oovimpute.blend.space import Space
from oovimpute.core.arrays import lengths
from oovimpute.vectors.guesses import Evidence, Guesses
from oovimpute.vectors.special import PADDING, SPECIAL

UNWRAPPED_CONFIDENCE = 0.9  # Of the row of the word inside a token such as `#cats` or `"cats`.


class Certain(NamedTuple):
    guesses: Guesses
    is_left: np.ndarray  # For the blend to fill in.
    words: list[str]  # What to look for in their place: with digits masked, and without a clitic or marks around.
    clitics: np.ndarray  # The row of each one's clitic, such as 's, or -1.
    roles: np.ndarray  # From `role_of`.

    @classmethod
    def of(cls, lexicon: Lexicon, words: list[str]) -> Certain:
        rows, words, (clitics, roles) = lexicon.rows(words), list(words), np.full((2, len(words)), -1)
        special, unwrapped = [], []
        for place in np.flatnonzero(rows < 0).tolist():
            if (word := words[place]).isalpha():
                continue
            if PADDING.fullmatch(word) or SPECIAL.fullmatch(word):
                special.append(place)
                continue
            if parts := lexicon.conventions.parts(word):
                word, rows[place], clitics[place] = parts[0], *map(lexicon.row, parts)
            if rows[place] < 0:
                roles[place] = role = role_of(lexicon, word)
                if (bare := words_in(lexicon, word, role)) != word:
                    word, rows[place] = bare, lexicon.row(bare)
                    unwrapped.append(place)
            words[place] = lexicon.conventions.masked(word)
        guesses = Guesses.of(lexicon.table._rows[rows], Evidence.VARIANT)
        guesses.donors[:, 0], guesses.weights[:, 0], guesses.confidence[:], is_left = rows, rows >= 0, 1, rows < 0
        for place in unwrapped:
            guesses.evidence[place], guesses.confidence[place] = Evidence.PARTS, UNWRAPPED_CONFIDENCE
        for place in special:
            guesses.vectors[place] = 0 if PADDING.fullmatch(words[place]) else lexicon.neutral
            guesses.evidence[place], guesses.confidence[place], is_left[place] = Evidence.NONE, 0, False
        return cls(guesses, is_left, words, clitics, roles)

    def with_clitics(self, lexicon: Lexicon, space: Space) -> Guesses:
        """Mix each clitic into its word, in place. The rarer of the two says more, and so weighs more."""
        guesses, places = self.guesses, np.flatnonzero(self.clitics >= 0)
        if not len(places):
            return guesses
        clitics, vectors = self.clitics[places], guesses.vectors[places]
        ranks = np.where(self.is_left[places], len(lexicon.ranks), lexicon.ranks[guesses.donors[places, 0]])
        of_word, of_clitic = np.log(ranks + 10), np.log(lexicon.ranks[clitics] + 10)
        shares = (of_clitic / (of_word + of_clitic))[:, None].astype(np.float32)
        directions = (1 - shares) * space.direction_of(vectors) + shares * space.directions(clitics)
        guesses.vectors[places] = space.restore(directions, lengths(vectors))
        donors = np.column_stack([guesses.donors[places], clitics])
        credits = Guesses.of(vectors).crediting(donors, np.hstack([(1 - shares) * guesses.weights[places], shares]))
        guesses.donors[places], guesses.weights[places] = credits.donors, credits.weights
        guesses.context_weights[places] *= 1 - shares[:, 0]
        guesses.evidence[places] = Evidence.PARTS
        return guesses
