"""The table words that may give a word its vector."""

from typing import NamedTuple

import numpy as np

from oovimpute.blend.lexicon import Lexicon
from oovimpute.blend.space import Space, normalised
from oovimpute.blend.spelling.donor_kernels import Matches
from oovimpute.blend.spelling.errors import ErrorModel
from oovimpute.blend.spelling.folding import capitals_of, fold
from oovimpute.blend.spelling.likeness_kernels import Pair
from oovimpute.core.codes import Packed

VALUES_PER_BLOCK = 2**16  # Words times dimensions: a block's donors then fit in the CPU's cache.
_FOUR_EDITS = np.log2(4 * 16) / 3  # As `Pair.EDIT_COST`.


class Queries(NamedTuple):
    """Words to impute."""

    spellings: Packed  # Folded.
    capitals: np.ndarray  # From `capitals_of`.
    hidden: np.ndarray  # The table row that each must do without, or -1.
    ranges: np.ndarray  # Of its occurrences in the corpus.
    contexts: np.ndarray  # The directions that they predict. Words past its end have none.

    borrowed: np.ndarray  # The row whose occurrence it borrows, for an error that is made up; else -1.

    @classmethod
    def of(cls, words: list[str], ranges: np.ndarray, contexts: np.ndarray) -> "Queries":
        none = np.full(len(words), -1)
        return cls(fold(words), capitals_of(words), none, ranges, contexts, none)

    def part(self, span: slice) -> "Queries":
        return Queries(self.spellings.part(span), *(values[span] for values in self[1:]))


class Habits(NamedTuple):
    """How the table's and the corpus's writers get words wrong."""

    errors: ErrorModel
    disguised: np.ndarray  # From `learn_disguised`.


class Candidates(NamedTuple):
    matches: Matches
    error_costs: np.ndarray  # Under the error model, for donors within reach of it.
    disguised: np.ndarray
    directions: np.ndarray  # (words, donors + 1, dim): the donors', then the one that the context predicts.


def find_candidates(lexicon: Lexicon, space: Space, habits: Habits, queries: Queries) -> Candidates:
    index = lexicon.spellings
    matches = index.match(queries.spellings, queries.hidden, habits.disguised)
    within_reach = np.where(matches.features[..., Pair.EDIT_COST] < _FOUR_EDITS, matches.donors, -1)
    costs, disguised = (
        habits.errors.costs(index, queries.spellings, within_reach),
        habits.disguised[index.places[matches.donors]],
    )
    return Candidates(matches, costs, disguised, directions_of(space, matches.donors, queries.contexts))


def directions_of(space: Space, donors: np.ndarray, contexts: np.ndarray) -> np.ndarray:
    directions = space.directions(np.column_stack([donors, np.full(len(donors), -1)]))
    directions[: len(contexts), -1] = normalised(contexts)
    return directions


def block_size(lexicon: Lexicon) -> int:
    return min(256, VALUES_PER_BLOCK // lexicon.table.dim)
