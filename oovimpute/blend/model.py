"""A fitted blend: from words to vectors."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from oovimpute.blas import serial_blas
from oovimpute.blend.evidence import EDIT_COLUMNS, Queries, Witness
from oovimpute.blend.morphology import EditWorth, affix_shares
from oovimpute.blend.network import Layers
from oovimpute.blend.occurrences import Occurrences
from oovimpute.blend.ranker import judge, summarise, weigh
from oovimpute.blend.space import normalised
from oovimpute.blend.spelling import fold
from oovimpute.blend.variants import plain_rows
from oovimpute.codes import Packed
from oovimpute.forks import lazy
from oovimpute.guesses import Evidence, Guesses, neutral_vector
from oovimpute.kernels.likeness import Pair
from oovimpute.runtime import for_spans
from oovimpute.vectors import Vectors

VALUES_PER_BLOCK = 2**16  # Words times dimensions: a block's donors then fit in the CPU's cache.


class Draft(NamedTuple):
    """A weighted sum of donors and context, before it is corrected."""

    shares: np.ndarray  # The donors', then the context's. They add up to 1, or to 0 if there is no evidence.
    direction: np.ndarray
    summary: np.ndarray


def draft(ranker: Layers, donors: np.ndarray, features: np.ndarray, directions: np.ndarray) -> Draft:
    weights = weigh(ranker, features, donors >= 0)[0]
    weights[:, -1] *= directions[:, -1].any(axis=1)
    shares = weights / (weights.sum(axis=1, keepdims=True) + 1e-30)
    blend = (shares[:, None] @ directions)[:, 0]
    return Draft(shares, normalised(blend), summarise(features, shares, blend))


def correction_inputs(
    witness: Witness, affixes: np.ndarray, words: Packed, donors: np.ndarray, rough: Draft, confidence: np.ndarray
) -> np.ndarray:
    """Return what the correction is linear in: the draft, and the affixes that the word has but its donors lack."""
    sure, count = confidence[:, None], len(donors)
    own = affix_shares(affixes, words, np.arange(count)[:, None], np.ones((count, 1)))
    borrowed = affix_shares(affixes, witness.index.table, donors, rough.shares[:, :-1])
    inputs = np.hstack([sure * rough.direction @ witness.space.axes, 0.4 * (own - sure * borrowed)])
    return inputs * np.minimum(1, 3 * (1 - sure))  # What is nearly certain is left alone.


@dataclass(frozen=True)
class Blend:
    witness: Witness
    edit_worth: EditWorth
    ranker: Layers
    judge: Layers
    affixes: np.ndarray
    correction: np.ndarray

    @property
    def table(self) -> Vectors:
        return self.witness.table

    @lazy
    def _neutral(self) -> np.ndarray:
        return neutral_vector(self.table.array)

    @serial_blas
    def guess(
        self,
        words: list[str],
        spots: np.ndarray | None = None,
        contexts: np.ndarray | None = None,
        found: Occurrences | None = None,
    ) -> Guesses:
        """Impute words that the table lacks. Words of the corpus bring their spots and what their contexts predict."""
        if spots is None or contexts is None:
            spots, contexts = np.zeros((len(words), 2), np.int64), np.empty((0, self.table.dim), np.float32)
        rows = plain_rows(self.table, words, self.witness.sizes)
        guesses = Guesses.of(self.table.array[rows], Evidence.VARIANT).crediting(rows[:, None], np.ones((len(rows), 1)))
        guesses.confidence[:] = 1
        others = np.flatnonzero(rows < 0)

        def blend(span: slice) -> None:
            own = others[span]
            spellings = fold([words[place] for place in own.tolist()])
            queries = Queries(
                spellings, np.full(len(own), -1), spots[own], contexts[own] if len(contexts) else contexts
            )
            guesses.put(own, self._blend(queries, found))

        for_spans(blend, len(others), min(256, VALUES_PER_BLOCK // self.table.dim))
        return guesses

    def _blend(self, queries: Queries, found: Occurrences | None) -> Guesses:
        witness = self.witness
        donors, edits, features, directions = witness.gather(queries, found)
        features[..., EDIT_COLUMNS] = self.edit_worth.of(edits)
        rough = draft(self.ranker, donors, features, directions)
        confidence = expected_cosine(self.judge, rough)
        inputs = correction_inputs(witness, self.affixes, queries.spellings, donors, rough, confidence)
        direction = confidence[:, None] * rough.direction + inputs @ self.correction

        shares, context_shares = rough.shares[:, :-1], rough.shares[:, -1]
        sizes = (shares * witness.sizes[donors]).sum(axis=1) + context_shares * witness.usual_size
        evidence = _main_evidence(rough)
        guesses = Guesses.of(witness.space.restore(direction, sizes), evidence).crediting(donors, shares)
        guesses.context_weights[:], guesses.confidence[:] = context_shares, confidence * (evidence != Evidence.NONE)
        guesses.vectors[evidence == Evidence.NONE] = self._neutral
        return guesses


def expected_cosine(layers: Layers, rough: Draft) -> np.ndarray:
    return judge(layers, rough.summary)[0].clip(0.02, 1)


def _main_evidence(rough: Draft) -> np.ndarray:
    tests = {
        Evidence.NONE: ~rough.shares.any(axis=1),
        Evidence.DISGUISE: rough.summary[:, Pair.LOOSE_DISGUISE] > 0.5,
        Evidence.CONTEXT: rough.shares[:, -1] > 0.5,
        Evidence.PARTS: (rough.summary[:, Pair.PIECE] > 0.5) & (rough.summary[:, Pair.WORD_COVERED] < 0.45),
    }
    return np.select(list(tests.values()), list(tests), Evidence.SPELLING)
