"""Fit the corrector, and set how boldly it corrects in this run."""

from typing import Any

import numpy as np

from oovimpute.blend.candidates import Queries, block_size
from oovimpute.blend.corrector import BANDS, Corrector, Shortlist, band_of, softmax_chances
from oovimpute.blend.describing import Described
from oovimpute.blend.features import NAMES
from oovimpute.blend.lexicon import Lexicon
from oovimpute.blend.model import Blend
from oovimpute.blend.network import FEWEST_EXAMPLES, Layers, backward, new_layers, train
from oovimpute.blend.space import dots
from oovimpute.blend.usage import Usage
from oovimpute.core.runtime import parallel_map, spans

EPOCHS, BATCH, RATE = 8, 128, 0.012
MISSING_SAMPLE = 2000  # Missing words from which the share of errors is estimated.
USUAL_SHARE, WORDS_TO_TELL, SHARES = 0.45, 20, (0.05, 0.8)  # That share by default; that default's weight; its limits.
MOST_LOSS, LOSS_FOR_ODDS = 0.034, 0.15  # The share of their cosine that real words may lose to the corrector.
BOLDNESS = np.arange(2, -1, -0.1)


def fit_corrector(lexicon: Lexicon, words: Described, rng: np.random.Generator) -> tuple[Corrector, float]:
    """Also return the share of errors among those that were learned from."""
    shortlist, is_error = words.shortlist, words.meant >= 0
    is_meant = (shortlist.donors == words.meant[:, None]) & is_error[:, None]
    rows = np.flatnonzero(np.where(is_error, is_meant.any(axis=1), ~_may_be_errors(lexicon, words)))
    layers = new_layers(len(NAMES), rng)

    def gradient(batch: np.ndarray) -> Layers:
        features, priors = words.shortlisted(rows[batch]), shortlist.priors[rows[batch]]
        return backward(layers, features, softmax_chances(layers, features, priors, 0.0) - is_meant[rows[batch]])

    train(layers, gradient, len(rows), EPOCHS, BATCH, RATE, rng)
    # With too little to learn from, it stays silent, and the ranker's prior handles errors too.
    shift = 0 if min(len(rows), 4 * is_meant.sum()) >= FEWEST_EXAMPLES else -99
    return Corrector(layers, np.full(BANDS, shift, np.float32)), is_meant.sum() / max(len(rows), 1)


def _may_be_errors(lexicon: Lexicon, words: Described) -> np.ndarray:
    """Mark the hidden words that are the table's own misspellings. The corrector mustn't learn that they are none."""
    shortlist, rows = words.shortlist, np.arange(len(words.donors))
    is_commoner = 6 * lexicon.ranks[shortlist.donors] < lexicon.ranks[words.queries.hidden, None]
    prefix, suffix, seen = (words.shortlisted(rows, NAMES.index(name)) for name in ("prefix", "suffix", "edit_count"))
    is_inflected = ((prefix == 0) | (suffix == 0)) & (seen > 0.4)
    is_close = np.take_along_axis(words.cosines, shortlist.places, axis=1) > 0.2
    return ((shortlist.priors > -7) & is_close & is_commoner & ~is_inflected).any(axis=1)


def error_shares(
    blend: Blend, usage: Usage, missing: list[str], trained_share: float, rng: np.random.Generator
) -> np.ndarray:
    """Estimate the share of errors among the missing words of each band, by EM (Saerens et al., 2002)."""
    words = [word for word in missing if word.isalpha()]
    words = [words[at] for at in rng.permutation(len(words))[:MISSING_SAMPLE].tolist()]
    queries = Queries.of(words, usage.contexts_of(words))

    def error_chances(span: slice) -> np.ndarray:
        shortlist = Shortlist.of(*blend.describe(queries.part(span), usage.gaps))
        return blend.corrector.chances(shortlist, queries.contexts.ranges[span]).sum(axis=1)

    chances = np.concatenate([np.empty(0), *parallel_map(error_chances, spans(len(words), block_size(blend.lexicon)))])
    ratios, bands = odds_of(chances.clip(max=1)) / odds_of(trained_share), band_of(queries.contexts.ranges)
    shares = np.full(BANDS, USUAL_SHARE)
    for _ in range(50):
        odds = ratios * odds_of(shares)[bands]
        errors = np.bincount(bands, odds / (1 + odds), BANDS) + USUAL_SHARE * WORDS_TO_TELL
        shares = errors / (np.bincount(bands, minlength=BANDS) + WORDS_TO_TELL)
    return shares.clip(*SHARES)


def boldest_shift(
    share: float, trained_share: float, error: np.ndarray, meant: np.ndarray, expected: np.ndarray, truth: np.ndarray
) -> float:
    """Return the shift of the log odds for words with this share of errors. The arrays are of real words.

    People want a misspelling put right, more than the mean cosine shows. So the odds are raised past what the share
    gives, for as long as real words lose little by it.
    """
    pairs = [(meant, truth), (expected, truth), (meant, meant), (meant, expected), (expected, expected)]
    of_meant, of_mix, meant_square, both, mix_square = (dots(a, b).astype(np.float64) for a, b in pairs)

    def cosine(shift: float) -> float:
        up, rest = np.exp(shift), 1 - error.astype(np.float64).clip(max=1 - 1e-7)
        squares = up**2 * meant_square + 2 * up * rest * both + rest**2 * mix_square
        return float(np.mean((up * of_meant + rest * of_mix) / np.sqrt(squares.clip(min=1e-60))))

    least = cosine(-50) * (1 - min(MOST_LOSS, LOSS_FOR_ODDS * odds_of(share) ** 2))
    shifts = np.log(odds_of(share) / odds_of(trained_share)) + BOLDNESS
    return next((shift for shift in shifts if cosine(shift) >= least), shifts[-1])


def odds_of(share: Any) -> Any:
    return (share + 1e-9) / (1 - share + 1e-9)
