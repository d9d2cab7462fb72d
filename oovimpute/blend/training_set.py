"""The words on which a run calibrates itself: known words that it hides, disguises or joins."""

from itertools import chain, repeat
from random import Random
from typing import NamedTuple

import numpy as np

from oovimpute.blend.lexicon import Lexicon
from oovimpute.blend.spelling.likeness_kernels import NEIGHBOURING_KEYS
from oovimpute.blend.usage import Usage

HIDDEN, WITHOUT_CONTEXT = 17_000, 2_500  # Hidden words in all, and how many at least come without contexts.
DISGUISED, JOINED = 0.25, 0.04  # As shares of the hidden words.
_STAND_INS = {"a": "4@", "e": "3", "i": "1!", "l": "1", "o": "0", "s": "5$", "t": "7"}


class TrainingSet(NamedTuple):
    words: list[str]
    targets: np.ndarray  # Up to three table rows whose directions add up to the answer; -1 for none.
    hidden: np.ndarray  # The row to hide from the word, or -1.
    ranges: np.ndarray  # Its occurrences in the corpus.
    left_out: int  # The first this many are the context model's first training words, with all their occurrences.


def make_training_set(lexicon: Lexicon, usage: Usage, generator: np.random.Generator) -> TrainingSet:
    table, usable, occurrences = lexicon.table, lexicon.donors, usage.occurrences
    rows, ranges = np.empty(0, np.int64), np.empty((0, 2), np.int64)
    if occurrences is not None:
        known = usage.training_words[: HIDDEN - WITHOUT_CONTEXT]
        rows, ranges = occurrences.rows[known], occurrences.ranges(known)
    others = np.setdiff1d(usable, rows, assume_unique=True)
    chances = 1 / np.sqrt(lexicon.ranks[others] + 1000)  # A table's rarest words are its noisiest.
    drawn = np.argsort(generator.exponential(1 / chances))[: HIDDEN - len(rows)]
    rows = np.concatenate([rows, others[drawn]])
    runs = zip(rows.tolist(), chain(ranges.tolist(), repeat((0, 0))), strict=False)
    examples = [(lexicon.words[row], [row], row, span) for row, span in runs]

    def common_rows(count: int) -> list[int]:
        """Frequent words are the ones that people mistype."""
        return usable[(len(usable) * generator.random(count) ** 4).astype(int)].tolist()

    rng, count = Random(int(generator.integers(2**62))), int(DISGUISED * len(rows))
    originals = [(row, (0, 0)) for row in common_rows(count)]
    if occurrences is not None:  # Half come with the context of one occurrence.
        chances = np.sqrt(occurrences.counts) * (occurrences.rows >= 0)
        for i, word in enumerate(generator.choice(len(chances), count // 2, p=chances / chances.sum()).tolist()):
            start = rng.randrange(occurrences.starts[word], occurrences.starts[word + 1])
            originals[i] = (occurrences.rows[word], (start, start + 1))
    for row, span in originals:
        if 4 <= len(lexicon.words[row]) <= 30 and (word := _disguise(lexicon.words[row], rng)) not in table:
            examples.append((word, [row], -1, span))
    for _ in range(int(JOINED * len(rows))):
        parts = common_rows(rng.choice([2, 2, 2, 3]))
        if (word := rng.choice(["-", "-", ""]).join(lexicon.words[row] for row in parts)) not in table:
            examples.append((word, parts, -1, (0, 0)))

    words, targets, hidden, places = zip(*examples, strict=True)
    padded = np.array([[*parts, -1, -1][:3] for parts in targets])
    return TrainingSet(list(words), padded, np.array(hidden), np.array(places), len(ranges))


def _disguise(word: str, rng: Random) -> str:
    at = rng.randrange(len(word))
    head, letter, tail = word[:at], word[at], word[at + 1 :]
    near = np.flatnonzero(NEIGHBOURING_KEYS[ord(letter)]) if letter.isascii() and rng.random() < 0.5 else ()
    # Failing a neighbouring key, a letter from the word's own script, whichever that is.
    wrong = chr(rng.choice(near) if len(near) else ord(rng.choice(word)) ^ rng.randrange(4))
    slips = [tail, wrong + tail, rng.choice([wrong + letter, letter + wrong]) + tail, tail[:1] + letter + tail[1:]]
    if rng.random() < 0.7:
        return head + rng.choice(slips)
    changes = [lambda c: c * rng.randint(2, 5), lambda c: "*", lambda c: rng.choice(_STAND_INS.get(c) or str(c))]
    change = rng.choice(changes)
    chance = 0.6 if change is changes[-1] else 0.1
    return "".join(change(c) if place == at or rng.random() < chance else c for place, c in enumerate(word))
