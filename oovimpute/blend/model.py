"""A fitted blend: from words to vectors, through each stage in turn."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from oovimpute.blend.candidates import Candidates, Habits, Queries, block_size, find_candidates
from oovimpute.blend.certain import Certain
from oovimpute.blend.confidence import expected_cosine
from oovimpute.blend.context.occurrences import Occurrences
from oovimpute.blend.correction import Correction
from oovimpute.blend.corrector import Corrector, Shortlist
from oovimpute.blend.features import Comparison, compute_features
from oovimpute.blend.lexicon import Lexicon
from oovimpute.blend.network import Layers
from oovimpute.blend.ranker import SUMMARY_EXTRAS, Mix, mix_donors
from oovimpute.blend.roles import pull_to_roles, roles_of, words_in
from oovimpute.blend.space import Space, normalised
from oovimpute.blend.spelling.edits import EditEffects
from oovimpute.blend.spelling.likeness_kernels import Pair
from oovimpute.core.arrays import lengths
from oovimpute.core.blas import serial_blas
from oovimpute.core.runtime import for_spans
from oovimpute.vectors.guesses import Evidence, Guesses
from oovimpute.vectors.table import Vectors

ANSWER_EXTRAS = 5


class Answer(NamedTuple):
    """The ranker's mix and the corrector's donors, each weighed by its chance."""

    shares: np.ndarray  # The donors', then the context's.
    direction: np.ndarray
    summary: np.ndarray  # For the confidence.
    chances: np.ndarray  # That the word is an error; and that it is a disguise.


def combine(mix: Mix, expected: np.ndarray, shortlist: Shortlist, chances: np.ndarray, meant: np.ndarray) -> Answer:
    """`expected` is the mix's direction times its expected cosine, and `meant` the mean of the donors' by `chances`."""
    error, means = chances.sum(axis=1), (chances[:, None] @ shortlist.features)[:, 0]
    total, shares = meant + (1 - error[:, None]) * expected, (1 - error[:, None]) * mix.shares
    shares[np.arange(len(shares))[:, None], shortlist.places] += chances
    extras = [
        lengths(total),
        error,
        chances.max(axis=1),
        lengths(expected),
        (normalised(meant) * mix.direction).sum(axis=1),
    ]
    summary = np.column_stack([*extras, means + (1 - error[:, None]) * mix.summary[:, SUMMARY_EXTRAS:]]).astype(
        np.float32
    )
    return Answer(shares, normalised(total), summary, np.column_stack([error, means[:, Pair.DISGUISE]]))


@dataclass(frozen=True)
class Blend:
    lexicon: Lexicon
    space: Space
    counts: np.ndarray  # Of each table row, in the corpus that it was fitted on.
    habits: Habits
    edit_effects: EditEffects
    ranker: Layers
    mix_confidence: Layers
    correction: Correction
    corrector: Corrector
    confidence: Layers
    role_means: np.ndarray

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
            roles = roles_of(spelled := [certain.words[place] for place in places.tolist()])
            spelled = [
                word if word.isalnum() else words_in(self.lexicon, word, role)
                for word, role in zip(spelled, roles, strict=True)
            ]
            queries = Queries.of(spelled, ranges[places], contexts[places] if len(contexts) else contexts)
            pull_to_roles(blended := self._blend(queries, occurrences), roles, self.role_means, self.space)
            guesses.put(places, blended)

        for_spans(blend, len(others), block_size(self.lexicon))
        return certain.with_clitics(self.lexicon, self.space)

    def describe(self, queries: Queries, occurrences: Occurrences | None) -> tuple[Candidates, np.ndarray]:
        found = find_candidates(self.lexicon, self.space, self.habits, queries)
        effects = self.edit_effects.of(found.matches.edits)
        return found, compute_features(
            Comparison(self.lexicon, self.space, self.counts, occurrences, queries, found, effects)
        )

    def _blend(self, queries: Queries, occurrences: Occurrences | None) -> Guesses:
        lexicon, space, (found, features) = self.lexicon, self.space, self.describe(queries, occurrences)
        donors = found.matches.donors
        mix = mix_donors(self.ranker, donors, features, found.directions)
        sureness = expected_cosine(self.mix_confidence, mix.summary)
        expected = self.correction.apply(lexicon.spellings, space, queries.spellings, mix, sureness)
        chances = self.corrector.chances(shortlist := Shortlist.of(donors, features), queries.ranges)
        meant = (chances[:, None] @ found.directions[np.arange(len(donors))[:, None], shortlist.places])[:, 0]
        answer = combine(mix, normalised(expected) * sureness[:, None], shortlist, chances, meant)

        shares, context_shares, evidence = answer.shares[:, :-1], answer.shares[:, -1], _main_evidence(mix, answer)
        sizes = (shares * lexicon.lengths[donors]).sum(axis=1) + context_shares * lexicon.usual_length
        guesses = Guesses.of(space.restore(answer.direction, sizes), evidence).crediting(donors, shares)
        guesses.context_weights[:] = context_shares
        guesses.confidence[:] = expected_cosine(self.confidence, answer.summary) * (evidence != Evidence.NONE)
        guesses.vectors[evidence == Evidence.NONE] = lexicon.neutral
        return guesses


def _main_evidence(mix: Mix, answer: Answer) -> np.ndarray:
    error, disguise = answer.chances.T
    tests = {
        Evidence.NONE: ~mix.shares.any(axis=1),
        Evidence.DISGUISE: disguise + (1 - error) * mix.mean(Pair.DISGUISE) > 0.5,
        Evidence.MISSPELLING: error > 0.5,
        Evidence.CONTEXT: mix.shares[:, -1] > 0.5,
        Evidence.PARTS: (mix.mean(Pair.PIECE) > 0.5) & (mix.mean(Pair.WORD_COVERED) < 0.45),
    }
    return np.select(list(tests.values()), list(tests), Evidence.SPELLING)
