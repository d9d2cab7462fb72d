"""All that is known of a word and its donors, as features for the ranker."""

from typing import NamedTuple

import numpy as np

from oovimpute.arrays import lengths
from oovimpute.blend.occurrences import Occurrences
from oovimpute.blend.space import Space, normalised
from oovimpute.blend.spelling import DONORS, SpellingIndex
from oovimpute.codes import Packed
from oovimpute.kernels.donors import TRAITS
from oovimpute.kernels.likeness import FEATURES, PRIOR_SCALE, Pair
from oovimpute.vectors import Vectors

EDIT_COLUMNS = slice(-2, None)  # Left for `EditWorth` to fill.
WIDTH = FEATURES + TRAITS + 18 + 2


class Queries(NamedTuple):
    spellings: Packed
    hidden: np.ndarray
    spots: np.ndarray
    contexts: np.ndarray  # Predicted directions. Words past its end have none.

    def part(self, span: slice) -> "Queries":
        return Queries(self.spellings.part(span), self.hidden[span], self.spots[span], self.contexts[span])


class Candidates(NamedTuple):
    donors: np.ndarray  # (words, DONORS): table rows, or -1.
    edits: np.ndarray
    features: np.ndarray  # (words, DONORS, WIDTH)
    directions: np.ndarray  # (words, DONORS + 1, dim): the donors', then the one that the context predicts.


class Witness:
    """Gathers the evidence on words from one table, and from the corpus that it was fitted with."""

    def __init__(self, table: Vectors, space: Space, sizes: np.ndarray, counts: np.ndarray) -> None:
        """`sizes` and `counts` give each table row's length and its count in the corpus."""
        self.table, self.space, self.sizes, self.counts = table, space, sizes, counts
        self.index = SpellingIndex(table.words, sizes > 0)
        self.usual_size = float(np.median(sizes[sizes > 0]))

    def directions(self, donors: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        directions = self.space.directions(np.column_stack([donors, np.full(len(donors), -1)]))
        directions[: len(contexts), -1] = normalised(contexts)
        return directions

    def gather(self, queries: Queries, found: Occurrences | None) -> Candidates:
        donors, spelled, edits, traits = self.index.match(queries.spellings, queries.hidden)
        real = donors >= 0
        directions = self.directions(donors, queries.contexts)
        sureness = np.zeros(len(donors), np.float32)
        sureness[: len(queries.contexts)] = lengths(queries.contexts)

        prior = spelled[..., Pair.PRIOR] * PRIOR_SCALE
        lead = prior - prior[:, :1]
        votes = np.exp(0.6 * lead.clip(max=0)) * real
        votes /= votes.sum(axis=1, keepdims=True) + 1e-9
        consensus = (votes[:, None] @ directions[:, :-1])[:, 0]
        lean = np.broadcast_to(normalised(self.space.centre), consensus.shape)
        probes = np.stack([consensus, directions[:, -1], directions[:, 0], lean], axis=2)
        with_consensus, with_context, with_first, with_lean = (directions[:, :-1] @ probes).transpose(2, 0, 1)
        likeness, counts = spelled[..., Pair.COSINE], self.counts[donors]

        # Of several words that this one may be a disguise or a slip of, the most frequent is the likeliest.
        rarity, slips = spelled[..., Pair.RARITY], spelled[..., Pair.ONE_SLIP]
        frequent = [
            kind * np.exp(12 * (np.where(kind, rarity, 2).min(axis=1, keepdims=True) - rarity).clip(max=0))
            for kind in (spelled[..., Pair.DISGUISE], slips)
        ]
        of_word = [
            np.log1p(slips.sum(axis=1)) / 2,
            prior[:, 0] / 10,
            sureness,
            np.log1p(np.diff(queries.spots)[:, 0]) / 4,
            lengths(consensus),
        ]
        of_pair = [
            *frequent,
            lead / 5,
            likeness - likeness.max(axis=1, keepdims=True),
            2 * with_context,
            2 * (with_context - (with_context * votes).sum(axis=1, keepdims=True)),
            2 * (with_consensus - votes) / (1.001 - votes),  # Agreement with the other donors.
            with_first,
            2 * with_lean,
            2 * np.log((self.sizes[donors] / self.usual_size).clip(0.2, 5)),
            counts > 0,
            np.log1p(counts) / 6,
            found.nearness(queries.spots, found.owners[donors]) if found else np.zeros(donors.shape),
        ]
        features = np.zeros((len(donors), DONORS, WIDTH), np.float32)
        features[..., :FEATURES] = spelled
        features[..., FEATURES : -len(of_pair) - 2] = np.column_stack([traits, *of_word])[:, None]
        features[..., -len(of_pair) - 2 : -2] = np.stack(of_pair, axis=2, dtype=np.float32)
        features[~real] = 0
        return Candidates(donors, edits, features, directions)
