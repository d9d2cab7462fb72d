"""The words on which a run calibrates itself: known words that it hides, joins, misspells or disguises."""

from random import Random
from typing import NamedTuple

import numpy as np

from oovimpute.blend.lexicon import Lexicon
from oovimpute.blend.spelling.errors import Edit
from oovimpute.blend.spelling.noise import Noise
from oovimpute.blend.usage import Usage

HIDDEN = 17_000  # Those that the corpus doesn't give come from the table, without contexts.
JOINED, MISSPELLED, DISGUISED, STARRED = 0.06, 0.45, 0.07, 0.04  # As shares of the hidden words.
REAL_CAPITALS, ERROR_CAPITALS = (0.15, 0.08), (0.1, 0.02)  # The shares that get a first capital, and all.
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
    rng, in_corpus = Random(int(generator.integers(2**62))), _corpus_words(lexicon, usage)
    hidden = in_corpus + _table_words(lexicon, [example.hidden for example in in_corpus], generator, rng)
    made_up = _joined_words(lexicon, len(hidden), generator, rng)
    made_up += _errors(lexicon, usage, in_corpus, len(hidden), edits, disguised, generator, rng)
    return hidden + [example for example in made_up if lexicon.conventions.row(example.word) < 0], len(in_corpus)


def _draw(lexicon: Lexicon, count: float, chances: np.ndarray, generator: np.random.Generator) -> list[int]:
    return generator.choice(lexicon.donors, int(count), p=chances / chances.sum()).tolist()


def _in_some_case(lexicon: Lexicon, word: str, shares: tuple[float, float], rng: Random) -> str:
    """If the table has no capitals, give some words a first one, or all. Else only disguises would ever have any."""
    chance = 1 if lexicon.conventions.is_cased else rng.random()
    return word.capitalize() if chance < shares[0] else word.upper() if chance < sum(shares) else word


def _table_words(lexicon: Lexicon, taken: list[int], generator: np.random.Generator, rng: Random) -> list[Example]:
    others = np.setdiff1d(lexicon.donors, taken, assume_unique=True)
    ranks = lexicon.ranks[others]  # No missing word is like a table's commonest, and its rarest are its noisiest.
    chances = (ranks + 1000.0) ** -0.6 * np.where(ranks > min(8000, len(lexicon.donors) // 40), 1, 1e-3)
    rows = others[np.argsort(generator.exponential(1 / chances))[: HIDDEN - len(taken)]].tolist()
    return [Example(_in_some_case(lexicon, lexicon.words[row], REAL_CAPITALS, rng), (row, -1, -1), row) for row in rows]


def _joined_words(lexicon: Lexicon, hidden: int, generator: np.random.Generator, rng: Random) -> list[Example]:
    chances, examples = (np.arange(len(lexicon.donors)) + 10.0) ** -0.75, []
    parts = iter(_draw(lexicon, 3.1 * JOINED * hidden, chances, generator))
    for first, second, third in zip(parts, parts, parts, strict=False):
        rows = (first, second, third if rng.random() < 0.25 else -1)
        word = rng.choice(["-", ""]).join(lexicon.words[row] for row in rows if row >= 0)
        examples.append(Example(_in_some_case(lexicon, word, REAL_CAPITALS, rng), rows))
    return examples


def _errors(
    lexicon: Lexicon,
    usage: Usage,
    in_corpus: list[Example],
    hidden: int,
    edits: list[Edit],
    disguised: np.ndarray,
    generator: np.random.Generator,
    rng: Random,
) -> list[Example]:
    def draw(share: float, chances: np.ndarray) -> list[tuple[str, int, tuple[int, int]]]:
        return [(lexicon.words[row], row, NO_RANGE) for row in _draw(lexicon, share * hidden, chances, generator)]

    # People misspell common words. The tail must stay thin, or the table's own misspellings would count as meant.
    written = (np.arange(len(lexicon.donors)) + min(3000, len(lexicon.donors) / 20)) ** -2.2
    noise = Noise(edits, "".join(word for word, _, _ in draw(0.1, written)).lower(), rng)
    originals = draw(MISSPELLED + DISGUISED, written)
    # As large a share of them as of the real words comes with contexts, so having some says nothing of being an error.
    sizes = [end - start for _, _, _, (start, end), _ in in_corpus]
    in_text = _occurrences(
        lexicon, usage, generator.choice(sizes or [0], len(originals) * len(sizes) // hidden), generator
    )
    originals[: len(in_text)] = in_text
    changes = rng.choices([noise.misspell, noise.disguise], [MISSPELLED, DISGUISED], k=len(originals))
    originals += draw(STARRED, written * np.exp(disguised))
    examples = []
    for (word, row, span), change in zip(originals, changes + [noise.star] * len(originals), strict=False):
        if not (2 <= len(word) <= 30 and word.isalpha() and (changed := change(word.lower()))):
            continue
        if change != noise.misspell and rng.random() < 0.4:
            changed = rng.choice([str.upper, noise.mix_case])(changed)
        elif word[0].isupper() and rng.random() < 0.85:
            changed = changed.upper() if word.isupper() else changed.capitalize()
        elif span == NO_RANGE:
            changed = _in_some_case(lexicon, changed, ERROR_CAPITALS, rng)
        examples.append(Example(changed, (row, -1, -1), -1, span, True))
    return examples


def _corpus_words(lexicon: Lexicon, usage: Usage) -> list[Example]:
    if usage.occurrences is None or usage.corpus is None:
        return []
    known = usage.training_words[: len(usage.left_out.ranges)]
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
