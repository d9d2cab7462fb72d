"""The words on which a run calibrates itself: known words that it hides, joins, misspells or disguises."""

from random import Random
from typing import NamedTuple

import numpy as np

from oovimpute.blend.lexicon import Lexicon
from oovimpute.blend.spelling.errors import Edit
from oovimpute.blend.spelling.noise import Noise
from oovimpute.blend.usage import Usage

HIDDEN, WITHOUT_CONTEXT = 17_000, 3_500  # Hidden words in all, and how many at least come without contexts.
JOINED, MISSPELLED, DISGUISED, STARRED = 0.06, 0.45, 0.07, 0.04  # As shares of the hidden words.
NO_RANGE = (0, 0)


class Example(NamedTuple):
    word: str
    targets: tuple[int, int, int]  # The table rows whose directions add up to the answer; -1 for none.
    hidden: int = -1  # The row that the word must do without.
    occurrences: tuple[int, int] = NO_RANGE  # A range of them.
    is_error: bool = False


def make_training_set(
    lexicon: Lexicon, usage: Usage, edits: list[Edit], disguised: np.ndarray, generator: np.random.Generator
) -> tuple[list[Example], int]:
    """Return the examples, real words first, and how many of them are the context model's first training words."""
    examples = _corpus_words(lexicon, usage)
    left_out, rng = len(examples), Random(int(generator.integers(2**62)))
    others = np.setdiff1d(lexicon.donors, [example.hidden for example in examples], assume_unique=True)
    ranks = lexicon.ranks[others]  # No missing word is like a table's commonest, and its rarest are its noisiest.
    chances = (ranks + 1000.0) ** -0.6 * np.where(ranks > min(8000, len(lexicon.donors) // 40), 1, 1e-3)
    drawn = others[np.argsort(generator.exponential(1 / chances))[: HIDDEN - left_out]]
    examples += [Example(lexicon.words[row], (row, -1, -1), row) for row in drawn.tolist()]
    hidden, ranks = len(examples), np.arange(len(lexicon.donors))

    def draw(share: float, chances: np.ndarray) -> list[int]:
        return generator.choice(lexicon.donors, int(share * hidden), p=chances / chances.sum()).tolist()

    # People misspell common words. The tail must stay thin, or the table's own misspellings would count as meant.
    written = (ranks + min(3000, len(ranks) / 20)) ** -2.2
    parts = iter(draw(3.1 * JOINED, (ranks + 10.0) ** -0.75))
    for first, second, third in zip(parts, parts, parts, strict=False):
        rows = (first, second, third if rng.random() < 0.25 else -1)
        examples.append(Example(rng.choice(["-", ""]).join(lexicon.words[row] for row in rows if row >= 0), rows))

    noise = Noise(edits, "".join(lexicon.words[row].lower() for row in draw(0.1, written)), rng)
    originals = [(lexicon.words[row], row, NO_RANGE) for row in draw(MISSPELLED + DISGUISED, written)]
    # As large a share of them as of the real words comes with contexts, so having some says nothing of being an error.
    sizes = [end - start for _, _, _, (start, end), _ in examples[:left_out]]
    in_text = _occurrences(
        lexicon, usage, generator.choice(sizes or [0], len(originals) * left_out // hidden), generator
    )
    originals[: len(in_text)] = in_text
    changes = rng.choices([noise.misspell, noise.disguise], [MISSPELLED, DISGUISED], k=len(originals))
    originals += [(lexicon.words[row], row, NO_RANGE) for row in draw(STARRED, written * np.exp(disguised))]
    for (word, row, span), change in zip(originals, changes + [noise.star] * len(originals), strict=False):
        if 2 <= len(word) <= 30 and word.isalpha() and (changed := change(word.lower())):
            case = rng.random() < 0.4 and change != noise.misspell and rng.choice([str.upper, noise.mix_case])
            case = case or (rng.random() < 0.15 and str)
            case = case or (str.upper if word.isupper() else str.capitalize if word[0].isupper() else str)
            examples.append(Example(case(changed), (row, -1, -1), -1, span, True))
    return [e for e in examples if e.hidden >= 0 or lexicon.conventions.row(e.word) < 0], left_out


def _corpus_words(lexicon: Lexicon, usage: Usage) -> list[Example]:
    if usage.occurrences is None or usage.corpus is None:
        return []
    known = usage.training_words[: HIDDEN - WITHOUT_CONTEXT]
    listed = zip(
        known.tolist(), usage.occurrences.rows[known].tolist(), usage.occurrences.ranges(known).tolist(), strict=True
    )
    words = usage.corpus.words  # As the corpus writes them, whose capitals say something of missing words too.
    return [
        Example(words[n] if words[n].isalpha() else lexicon.words[row], (row, -1, -1), row, span)
        for n, row, span in listed
    ]


def _occurrences(
    lexicon: Lexicon, usage: Usage, sizes: np.ndarray, generator: np.random.Generator
) -> list[tuple[str, int, tuple[int, int]]]:
    """Return corpus words, each with its row and with some of its occurrences: at most `sizes`, and often one."""
    if (found := usage.occurrences) is None or usage.corpus is None:
        return []
    chances = found.counts / (1 + 500 / (lexicon.ranks[found.rows] + 1)) * (found.rows >= 0) + 1e-9 * (found.rows >= 0)
    words = generator.choice(len(chances), len(sizes), p=chances / chances.sum())
    room = np.diff(found.starts)[words]
    sizes = np.where(generator.random(len(sizes)) < 0.5, 1, sizes).clip(max=room)
    starts = found.starts[words] + generator.integers(room - sizes + 1)
    listed = zip(words.tolist(), found.rows[words].tolist(), starts.tolist(), (starts + sizes).tolist(), strict=True)
    return [(usage.corpus.words[word], row, (start, end)) for word, row, start, end in listed]
