"""What the networks see of a word and each of its donors.

To add a feature, write one function under `@feature`. It returns a value of about 0 to 1, and never beyond
FEATURE_LIMIT, for each donor, or one column for the word. Stored models that lack it are fitted again. `Pair` and
`Trait` name the spelling kernel's own.
"""

from collections.abc import Callable

import numpy as np

from oovimpute.blend.candidates import Candidates, Queries
from oovimpute.blend.direction_kernels import CONSENSUS, CONTEXT, FIRST, MEAN
from oovimpute.blend.lexicon import Lexicon
from oovimpute.blend.space import dots, norms
from oovimpute.blend.spelling.arrays import Trait
from oovimpute.blend.spelling.errors import NO_MISSPELLING
from oovimpute.blend.spelling.likeness_kernels import PRIOR_SCALE, Pair

FEATURE_LIMIT = 32
Gaps = Callable[[np.ndarray, np.ndarray], np.ndarray]  # From ranges and table rows to their distances in the text.


class Comparison:
    """What the features are computed from. Arrays have a row for each word and a column for each donor."""

    def __init__(
        self,
        lexicon: Lexicon,
        counts: np.ndarray,
        gaps: Gaps | None,
        queries: Queries,
        candidates: Candidates,
        edit_effects: np.ndarray,
    ) -> None:
        self.lexicon, self.gaps, self.queries, self.edit_effects = lexicon, gaps, queries, edit_effects
        self.donors, self.pairs, _, self.traits = candidates.matches
        self.disguised, self.votes = candidates.disguised, candidates.votes
        self.cosines = candidates.cosines[..., :-1]
        self.word_counts = queries.contexts.counts.astype(np.float32)
        self.counts = np.maximum(counts[self.donors] - (self.donors == queries.borrowed[:, None]) * self.word_counts, 0)
        self.prior, self.rarity = self.pairs[..., Pair.PRIOR] * PRIOR_SCALE, self.pairs[..., Pair.RARITY].copy()
        self.is_disguise, self.error_costs = self.pairs[..., Pair.DISGUISE] > 0, np.minimum(candidates.error_costs, 35)
        self.odds = self._correction_odds()
        self.best_odds = self.odds.max(axis=1, keepdims=True)

    def _correction_odds(self) -> np.ndarray:
        """The log odds that each donor was meant. A disguise is cheap, though the error model has never seen one."""
        by_distance = 1.45 + 0.55 * np.exp2(3 * self.pairs[..., Pair.EDIT_COST])
        costs = np.minimum(self.error_costs, np.where(self.is_disguise, by_distance, 1.3 * by_distance))
        odds = NO_MISSPELLING - costs + self.pairs[..., Pair.FITS_MASK] * self.disguised - 12 * self.rarity
        return np.where(self.donors >= 0, np.maximum(odds, -25), -25)


Feature = Callable[[Comparison], np.ndarray]
NAMES = [member.name.lower() for member in (*Pair, *Trait)]
_FUNCTIONS: list[Feature] = []


def feature(function: Feature) -> Feature:
    NAMES.append(function.__name__)
    _FUNCTIONS.append(function)
    return function


def compute_features(c: Comparison) -> np.ndarray:
    """Return an array of shape (words, donors, len(NAMES))."""
    features, measured = np.empty((*c.donors.shape, len(NAMES)), np.float32), len(Pair) + len(Trait)
    features[..., : len(Pair)], features[..., len(Pair) : measured] = c.pairs, c.traits[:, None]
    for column, function in enumerate(_FUNCTIONS, measured):
        features[..., column] = function(c)
    features[c.donors < 0] = 0
    return features


def _commonest_of(c: Comparison, kind: Pair) -> np.ndarray:
    members = c.pairs[..., kind] > 0
    return members * np.exp(12 * np.minimum(np.where(members, c.rarity, 2).min(axis=1, keepdims=True) - c.rarity, 0))


@feature
def slip_count(c: Comparison) -> np.ndarray:
    """How many donors are one slip from the word."""
    return np.log1p(c.pairs[..., Pair.ONE_SLIP].sum(axis=1, keepdims=True)) / 2


@feature
def best_prior(c: Comparison) -> np.ndarray:
    """The prior of the likeliest donor."""
    return c.prior[:, :1] / 10


@feature
def context_strength(c: Comparison) -> np.ndarray:
    """The length of what the contexts predict, which is how sure they are."""
    return norms(c.queries.contexts.directions)[:, None]


@feature
def word_count(c: Comparison) -> np.ndarray:
    """How often the word occurs in the corpus."""
    return np.log1p(c.word_counts) / 4


@feature
def consensus(c: Comparison) -> np.ndarray:
    """How much the donors agree with each other."""
    return np.sqrt(np.abs(dots(c.cosines[CONSENSUS], c.votes)))[:, None]


@feature
def commonest_disguise(c: Comparison) -> np.ndarray:
    """Of the donors that the word may disguise, this one's frequency over the commonest's."""
    return _commonest_of(c, Pair.DISGUISE)


@feature
def commonest_slip(c: Comparison) -> np.ndarray:
    """Of the donors one slip away, this one's frequency over the commonest's."""
    return _commonest_of(c, Pair.ONE_SLIP)


@feature
def prior_lead(c: Comparison) -> np.ndarray:
    """The donor's prior, less the best one's."""
    return (c.prior - c.prior[:, :1]) / 5


@feature
def cosine_lead(c: Comparison) -> np.ndarray:
    """The donor's n-gram cosine, less the best one's."""
    return c.pairs[..., Pair.COSINE] - c.pairs[..., Pair.COSINE].max(axis=1, keepdims=True)


@feature
def context_agreement(c: Comparison) -> np.ndarray:
    """The donor's cosine with what the contexts predict."""
    return 2 * c.cosines[CONTEXT]


@feature
def context_lead(c: Comparison) -> np.ndarray:
    """That cosine, less the donors' mean one."""
    return 2 * (c.cosines[CONTEXT] - dots(c.cosines[CONTEXT], c.votes)[:, None])


@feature
def donor_agreement(c: Comparison) -> np.ndarray:
    """The donor's cosine with the other donors."""
    return 2 * (c.cosines[CONSENSUS] - c.votes) / (1.001 - c.votes)


@feature
def first_agreement(c: Comparison) -> np.ndarray:
    """The donor's cosine with the likeliest donor."""
    return c.cosines[FIRST]


@feature
def mean_agreement(c: Comparison) -> np.ndarray:
    """The donor's cosine with the table's mean direction."""
    return 2 * c.cosines[MEAN]


@feature
def row_length(c: Comparison) -> np.ndarray:
    """The length of the donor's row, against the usual one."""
    return 2 * np.log(np.maximum(np.minimum(c.lexicon.lengths[c.donors] / c.lexicon.usual_length, 5), 0.2))


@feature
def donor_occurs(c: Comparison) -> np.ndarray:
    """Whether the corpus has the donor."""
    return c.counts > 0


@feature
def donor_count(c: Comparison) -> np.ndarray:
    """How often the corpus has the donor."""
    return np.log1p(c.counts) / 6


@feature
def nearness(c: Comparison) -> np.ndarray:
    """How close the donor comes to the word in the text: 1 if adjacent, 0 if never."""
    return np.maximum(0, 1 - np.log(c.gaps(c.queries.contexts.ranges, c.donors)) / 12) if c.gaps else np.zeros(1)


@feature
def edit_effect(c: Comparison) -> np.ndarray:
    """How close this edit leaves other words' vectors to their donors'."""
    return c.edit_effects[..., 0]


@feature
def edit_count(c: Comparison) -> np.ndarray:
    """How often this edit was seen."""
    return c.edit_effects[..., 1]


@feature
def error_cost(c: Comparison) -> np.ndarray:
    """Minus the log chance that the donor, if misspelled, comes out as the word."""
    return c.error_costs / 15


@feature
def correction_odds(c: Comparison) -> np.ndarray:
    """The log odds that the donor was meant, from the error model and its frequency."""
    return c.odds / 10


@feature
def correction_share(c: Comparison) -> np.ndarray:
    """Those odds, over the likeliest donor's."""
    return np.exp(0.5 * (c.odds - c.best_odds))


@feature
def best_correction(c: Comparison) -> np.ndarray:
    """The log odds of the likeliest correction."""
    return c.best_odds / 10


@feature
def often_disguised(c: Comparison) -> np.ndarray:
    """How likely people are to disguise the donor, if the word disguises it."""
    return c.disguised * c.is_disguise / 5


@feature
def stem_share(c: Comparison) -> np.ndarray:
    """How much of the word the longest donor that starts it covers, as a new form's stem does."""
    return np.where(c.pairs[..., Pair.STARTS_WORD], c.pairs[..., Pair.PREFIX_OF_WORD], 0).max(axis=1, keepdims=True)


@feature
def split_covers(c: Comparison) -> np.ndarray:
    """How much of the word its likeliest split into table words covers."""
    return c.pairs[..., Pair.PIECE].max(axis=1, keepdims=True)


@feature
def capitalised(c: Comparison) -> np.ndarray:
    """Whether the word starts with a capital."""
    return (c.queries.capitals == 1)[:, None]


@feature
def in_capitals(c: Comparison) -> np.ndarray:
    """Whether the word is all capitals."""
    return (c.queries.capitals == 2)[:, None]


@feature
def same_capitals(c: Comparison) -> np.ndarray:
    """Whether the donor has its capitals where the word has, in a table that has any."""
    return np.ones(1) if c.lexicon.capitals is None else c.lexicon.capitals[c.donors] == c.queries.capitals[:, None]


@feature
def commoner_rival(c: Comparison) -> np.ndarray:
    """How much commoner another likely correction is. A donor with such a rival may be a misspelling itself."""
    return 3 * np.maximum(c.rarity - np.where(c.odds > c.best_odds - 6, c.rarity, 2).min(axis=1, keepdims=True), 0)
