"""The first stage: the table words that may give a word its vector."""

from typing import NamedTuple

import numpy as np

from oovimpute.blend.lexicon import Lexicon
from oovimpute.blend.space import Space, normalised
from oovimpute.blend.spelling.donor_kernels import Matches
from oovimpute.core.codes import Packed

VALUES_PER_BLOCK = 2**16  # Words times dimensions: a block's donors then fit in the CPU's cache.


class Queries(NamedTuple):
    """Words to impute."""

    spellings: Packed  # Folded.
    hidden: np.ndarray  # The table row that each must do without, or -1.
    ranges: np.ndarray  # Of its occurrences in the corpus.
    contexts: np.ndarray  # The directions that they predict. Words past its end have none.

    def part(self, span: slice) -> "Queries":
        return Queries(self.spellings.part(span), self.hidden[span], self.ranges[span], self.contexts[span])


class Candidates(NamedTuple):
    matches: Matches
    directions: np.ndarray  # (words, donors + 1, dim): the donors', then the one that the context predicts.


def find_candidates(lexicon: Lexicon, space: Space, queries: Queries) -> Candidates:
    matches = lexicon.spellings.match(queries.spellings, queries.hidden)
    return Candidates(matches, directions_of(space, matches.donors, queries.contexts))


def directions_of(space: Space, donors: np.ndarray, contexts: np.ndarray) -> np.ndarray:
    directions = space.directions(np.column_stack([donors, np.full(len(donors), -1)]))
    directions[: len(contexts), -1] = normalised(contexts)
    return directions


def block_size(lexicon: Lexicon) -> int:
    return min(256, VALUES_PER_BLOCK // lexicon.table.dim)
