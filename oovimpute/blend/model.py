"""A fitted blend: from words to vectors, through each stage in turn."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from oovimpute.blend.candidates import Habits, Queries, block_size, find_candidates
from oovimpute.blend.certain import Certain
from oovimpute.blend.confidence import expected_cosine
from oovimpute.blend.context.regression import ContextModel, Contexts
from oovimpute.blend.context.sums import Known
from oovimpute.blend.context.texts import Windows
from oovimpute.blend.correction import Correction
from oovimpute.blend.corrector import Corrector, Shortlist
from oovimpute.blend.features import Comparison, Gaps, compute_features
from oovimpute.blend.lexicon import Lexicon
from oovimpute.blend.network import Layers
from oovimpute.blend.ranker import SUMMARY_EXTRAS, Mix, mix_donors
from oovimpute.blend.roles import pull_to_roles
from oovimpute.blend.space import Space, dots, normalised, norms
from oovimpute.blend.spelling.edits import EditEffects
from oovimpute.blend.spelling.likeness_kernels import Pair
from oovimpute.core.forks import lazy
from oovimpute.core.runtime import for_spans
from oovimpute.vectors.guesses import Evidence, Guesses
from oovimpute.vectors.table import Vectors

ANSWER_EXTRAS = 5
BOLDER_IN_TEXTS = 0.8  # In log odds.
REAL_ERRORS_DOUBT = 0.3  # People mean a word far from the one written more often than the training set's errors do.


class Answer(NamedTuple):
    """The ranker's mix and the corrector's donors, each weighed by its chance."""

    shares: np.ndarray  # The donors', then the context's.
    direction: np.ndarray
    summary: np.ndarray  # For the confidence.
    error: np.ndarray  # The chance that the word is an error,
    disguise: np.ndarray  # and that it is a disguise.


def combine(mix: Mix, expected: np.ndarray, shortlist: Shortlist, chances: np.ndarray, meant: np.ndarray) -> Answer:
    """`expected` is the mix's direction times its expected cosine, and `meant` the mean of the donors' by `chances`."""
    error, means = chances.sum(axis=1), (chances[:, None] @ shortlist.features)[:, 0]
    rest = np.maximum(1 - error[:, None], 0)
    total, shares = meant + rest * expected, rest * mix.shares
    shares[np.arange(len(shares))[:, None], shortlist.places] += chances
    extras = [norms(total), error, chances.max(axis=1), norms(expected), dots(normalised(meant), mix.direction)]
    summary = np.concatenate([np.array(extras).T, means + rest * mix.summary[:, SUMMARY_EXTRAS:]], axis=1)
    return Answer(shares, normalised(total), summary, error, means[:, Pair.DISGUISE])


@dataclass(frozen=True)
class Blend:
    lexicon: Lexicon
    space: Space
    counts: np.ndarray  # Of each table row, in the corpus that it was fitted on.
    context_model: ContextModel | None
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

    @lazy
    def known(self) -> Known:
        return Known.of(self.space, self.counts)

    @lazy
    def _for_texts(self) -> Blend:
        """Return the blend for words in new texts, of whose share of errors the corpus says little.

        They are corrected as boldly as bare words are, and a little more, since their contexts protect the real ones.
        """
        shifts = self.corrector.shifts.copy()
        shifts[1:] = np.maximum(shifts[1:], shifts[0] + BOLDER_IN_TEXTS)
        return replace(self, corrector=self.corrector._replace(shifts=shifts))

    def guess_in_windows(
        self, words: list[str], places: np.ndarray, windows: np.ndarray, ranges: np.ndarray
    ) -> Guesses:
        """Impute the `words` at some `places`, each from its range of `windows`."""
        wanted = [words[place] for place in places.tolist()]
        if self.context_model is None:
            return self.guess(wanted)
        around = Windows(self.lexicon, self.known, words, windows, ranges)
        return self._for_texts.guess(wanted, around.contexts(self.context_model), around.gaps)

    def guess(self, words: list[str], contexts: Contexts | None = None, gaps: Gaps | None = None) -> Guesses:
        """Impute words that the table lacks. Words of a text bring what it says of them."""
        known = contexts or Contexts.none(len(words), self.table.dim)
        if 0 < len(words) <= (size := block_size(self.lexicon)):
            return self._guess_block(words, known, gaps)
        guesses = Guesses.of(np.empty((len(words), self.table.dim), np.float32))
        for_spans(lambda s: guesses.put(s, self._guess_block(words[s], known.part(s), gaps)), len(words), size)
        return guesses

    def describe(self, queries: Queries, gaps: Gaps | None) -> tuple[np.ndarray, np.ndarray]:
        """Return the donors and their features."""
        found = find_candidates(self.lexicon, self.space, self.habits, queries)
        effects = self.edit_effects.of(found.matches.edits)
        comparison = Comparison(self.lexicon, self.counts, gaps, queries, found, effects)
        return found.matches.donors, compute_features(comparison)

    def _guess_block(self, words: list[str], contexts: Contexts, gaps: Gaps | None) -> Guesses:
        certain = Certain.of(self.lexicon, words)
        if len(left := np.flatnonzero(certain.is_left)):
            queries = Queries.of([certain.words[place] for place in left.tolist()], contexts.part(left))
            certain.guesses.put(left, self._blend(queries, gaps))
        pull_to_roles(certain.guesses, certain.roles, self.role_means, self.space)
        return certain.with_clitics(self.lexicon, self.space)

    def _blend(self, queries: Queries, gaps: Gaps | None) -> Guesses:
        lexicon, space = self.lexicon, self.space
        donors, features = self.describe(queries, gaps)
        mix = mix_donors(self.ranker, space, donors, features, queries.contexts.directions)
        sureness = expected_cosine(self.mix_confidence, mix.summary)
        expected = normalised(self.correction.apply(lexicon.spellings, space, queries, mix, sureness))
        shortlist = Shortlist.of(donors, features)
        chances = self.corrector.chances(shortlist, queries.contexts.ranges)
        answer = combine(mix, expected * sureness[:, None], shortlist, chances, space.sums(shortlist.donors, chances))

        shares, context_shares, evidence = answer.shares[:, :-1], answer.shares[:, -1], _main_evidence(mix, answer)
        sizes = dots(shares, lexicon.lengths[donors]) + context_shares * np.float64(lexicon.usual_length)
        guesses = Guesses.of(space.restore(answer.direction, sizes), evidence).crediting(donors, shares)
        guesses.context_weights[:] = context_shares
        doubt = (1 - expected_cosine(self.confidence, answer.summary)) * (1 + REAL_ERRORS_DOUBT * answer.error)
        guesses.confidence[:] = np.maximum(1 - doubt, 0.02) * (evidence != Evidence.NONE.value)
        guesses.vectors[evidence == Evidence.NONE.value] = lexicon.neutral
        return guesses


def _main_evidence(mix: Mix, answer: Answer) -> np.ndarray:
    """The first test that holds decides."""
    tests = {
        Evidence.NONE: ~mix.shares.any(axis=1),
        Evidence.DISGUISE: answer.disguise + (1 - answer.error) * mix.mean(Pair.DISGUISE) > 0.5,
        Evidence.MISSPELLING: answer.error > 0.5,
        Evidence.CONTEXT: mix.shares[:, -1] > 0.5,
        Evidence.PARTS: (mix.mean(Pair.PIECE) > 0.5) & (mix.mean(Pair.WORD_COVERED) < 0.45),
        Evidence.SPELLING: np.ones(len(answer.error), bool),
    }
    return np.array(list(tests), np.uint8)[np.array(list(tests.values())).argmax(axis=0)]
