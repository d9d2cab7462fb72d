"""A fitted blend: from words to vectors, through each stage in turn."""

from dataclasses import dataclass

import numpy as np

from oovimpute.blend.candidates import Queries, block_size, find_candidates
from oovimpute.blend.certain import Certain
from oovimpute.blend.confidence import expected_cosine
from oovimpute.blend.context.occurrences import Occurrences
from oovimpute.blend.correction import Correction
from oovimpute.blend.features import Comparison, compute_features
from oovimpute.blend.lexicon import Lexicon
from oovimpute.blend.network import Layers
from oovimpute.blend.ranker import Mix, mix_donors
from oovimpute.blend.space import Space
from oovimpute.blend.spelling.edits import EditEffects
from oovimpute.blend.spelling.folding import fold
from oovimpute.blend.spelling.likeness_kernels import Pair
from oovimpute.core.blas import serial_blas
from oovimpute.core.runtime import for_spans
from oovimpute.vectors.guesses import Evidence, Guesses
from oovimpute.vectors.table import Vectors


@dataclass(frozen=True)
class Blend:
    lexicon: Lexicon
    space: Space
    counts: np.ndarray  # Of each table row, in the corpus that it was fitted on.
    edit_effects: EditEffects
    ranker: Layers
    confidence: Layers
    correction: Correction

    @property
    def table(self) -> Vectors:
        return self.lexicon.table

    @serial_blas
    def guess(
        self,
        words: list[str],
        ranges: np.ndarray | None = None,
        contexts: np.ndarray | None = None,
        occurrences: Occurrences | None = None,
    ) -> Guesses:
        """Impute words that the table lacks. Words of the corpus bring their occurrences and what those predict."""
        if ranges is None or contexts is None:
            ranges, contexts = np.zeros((len(words), 2), np.int64), np.empty((0, self.table.dim), np.float32)
        certain = Certain.of(self.lexicon, words)
        guesses, others = certain.guesses, np.flatnonzero(certain.is_left)

        def blend(span: slice) -> None:
            places = others[span]
            spellings, hidden = fold([certain.words[place] for place in places.tolist()]), np.full(len(places), -1)
            queries = Queries(spellings, hidden, ranges[places], contexts[places] if len(contexts) else contexts)
            guesses.put(places, self._blend(queries, occurrences))

        for_spans(blend, len(others), block_size(self.lexicon))
        return certain.with_clitics(self.lexicon, self.space)

    def _blend(self, queries: Queries, occurrences: Occurrences | None) -> Guesses:
        lexicon, space = self.lexicon, self.space
        candidates = find_candidates(lexicon, space, queries)
        effects = self.edit_effects.of(candidates.matches.edits)
        features = compute_features(Comparison(lexicon, space, self.counts, occurrences, queries, candidates, effects))
        mix = mix_donors(self.ranker, candidates.matches.donors, features, candidates.directions)
        confidence = expected_cosine(self.confidence, mix.summary)
        direction = self.correction.apply(lexicon.spellings, space, queries.spellings, mix, confidence)

        shares, context_shares, evidence = mix.shares[:, :-1], mix.shares[:, -1], _main_evidence(mix)
        lengths = (shares * lexicon.lengths[mix.donors]).sum(axis=1) + context_shares * lexicon.usual_length
        guesses = Guesses.of(space.restore(direction, lengths), evidence).crediting(mix.donors, shares)
        guesses.context_weights[:], guesses.confidence[:] = context_shares, confidence * (evidence != Evidence.NONE)
        guesses.vectors[evidence == Evidence.NONE] = lexicon.neutral
        return guesses


def _main_evidence(mix: Mix) -> np.ndarray:
    tests = {
        Evidence.NONE: ~mix.shares.any(axis=1),
        Evidence.DISGUISE: mix.summary[:, Pair.LOOSE_DISGUISE] > 0.5,
        Evidence.CONTEXT: mix.shares[:, -1] > 0.5,
        Evidence.PARTS: (mix.summary[:, Pair.PIECE] > 0.5) & (mix.summary[:, Pair.WORD_COVERED] < 0.45),
    }
    return np.select(list(tests.values()), list(tests), Evidence.SPELLING)
