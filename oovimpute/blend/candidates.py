"""The table words that may give a word its vector."""

from typing import NamedTuple

import numpy as np

from oovimpute.blend.context.regression import Contexts
from oovimpute.blend.lexicon import Lexicon
from oovimpute.blend.space import Space, normalised
from oovimpute.blend.spelling.arrays import Matches
from oovimpute.blend.spelling.errors import ErrorModel
from oovimpute.blend.spelling.folding import capitals_of, fold
from oovimpute.blend.spelling.likeness_kernels import PRIOR_SCALE, Pair
from oovimpute.core.codes import Packed

VALUES_PER_BLOCK = 2**16  # Words times dimensions: a block's donors then fit in the CPU's cache.
_FOUR_EDITS = np.log2(4 * 16) / 3  # As `Pair.EDIT_COST`.
_NO_TRUTH, _NO_GRAMS = np.empty((0, 0), np.float32), np.empty((0, 0, 0), np.float32)


class Queries(NamedTuple):
    """Words to impute."""

    spellings: Packed  # Folded.
    contexts: Contexts
    capitals: np.ndarray  # From `capitals_of`.
    hidden: np.ndarray  # The table row that each must do without, or -1.
    borrowed: np.ndarray  # The row whose occurrences it borrows, for an error that is made up; else -1.

    @classmethod
    def of(cls, words: list[str], contexts: Contexts) -> Queries:
        none = np.full(len(words), -1)
        return cls(fold(words), contexts, capitals_of(words), none, none)

    def part(self, span: slice) -> Queries:
        return Queries(self.spellings.part(span), self.contexts.part(span), *(values[span] for values in self[2:]))


class Habits(NamedTuple):
    """How the table's and the corpus's writers get words wrong."""

    errors: ErrorModel
    disguised: np.ndarray  # From `learn_disguised`.


class Candidates(NamedTuple):
    matches: Matches
    error_costs: np.ndarray  # Under the error model, for donors within reach of it.
    disguised: np.ndarray
    votes: np.ndarray  # Shares by the prior alone.
    cosines: np.ndarray  # From `compare_donors`.


def find_candidates(
    lexicon: Lexicon,
    space: Space,
    habits: Habits,
    queries: Queries,
    truth: np.ndarray = _NO_TRUTH,
    grams: np.ndarray = _NO_GRAMS,
) -> Candidates:
    """Training words also have their `truth`, and room for `grams`."""
    index = lexicon.spellings
    matches = index.match(queries.spellings, queries.hidden, habits.disguised)
    donors, prior = matches.donors, matches.features[..., Pair.PRIOR]
    within_reach = np.where(matches.features[..., Pair.EDIT_COST] < _FOUR_EDITS, donors, -1)
    costs = habits.errors.costs(index, queries.spellings, within_reach)
    votes = np.exp(0.6 * PRIOR_SCALE * np.minimum(prior - prior[:, :1], 0)) * (donors >= 0)
    votes /= votes.sum(axis=1, keepdims=True) + 1e-9
    cosines = space.compare(donors, votes, normalised(queries.contexts.directions), truth, grams)
    return Candidates(matches, costs, habits.disguised[index.places[donors]], votes, cosines)


def block_size(lexicon: Lexicon) -> int:
    return min(256, VALUES_PER_BLOCK // lexicon.table.dim)
