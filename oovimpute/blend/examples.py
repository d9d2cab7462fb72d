"""The words on which a run calibrates itself: known words that it hides, disguises or joins."""

from itertools import chain, repeat
from random import Random
from typing import NamedTuple

import numpy as np

from oovimpute.blend.occurrences import Occurrences
from oovimpute.kernels.likeness import NEIGHBOURING_KEYS
from oovimpute.vectors import Vectors

HIDDEN, WITHOUT_CONTEXT = 17_000, 2_500  # Hidden words in all, and how many at least come without contexts.
DISGUISED, JOINED = 0.25, 0.04  # As shares of the hidden words.
_STAND_INS = {"a": "4@", "e": "3", "i": "1!", "l": "1", "o": "0", "s": "5$", "t": "7"}


class Examples(NamedTuple):
    words: list[str]
    targets: np.ndarray  # Up to three table rows whose directions add up to the answer; -1 for none.
    hidden: np.ndarray  # The row to hide from the word, or -1.
    spots: np.ndarray  # Its occurrences in the corpus.
    anchors: int  # The first this many examples are the first anchors, with all their contexts.


def make_examples(
    table: Vectors, usable: np.ndarray, found: Occurrences | None, anchors: np.ndarray, random: np.random.Generator
) -> Examples:
    rows, spots = np.empty(0, np.int64), np.empty((0, 2), np.int64)
    if found is not None:
        anchors = anchors[: HIDDEN - WITHOUT_CONTEXT]
        rows, spots = found.rows[anchors], found.spots(anchors)
    others = np.setdiff1d(usable, rows, assume_unique=True)
    chances = 1 / np.sqrt(others + 1000)  # A table's last rows are its noisiest.
    drawn = np.argsort(random.exponential(1 / chances))[: HIDDEN - len(rows)]
    rows = np.concatenate([rows, others[drawn]])
    runs = zip(rows.tolist(), chain(spots.tolist(), repeat((0, 0))), strict=False)
    examples = [(table.words[row], [row], row, spot) for row, spot in runs]

    def common_rows(count: int) -> list[int]:
        """Tables list frequent words first, and those are the ones that people mistype."""
        return usable[(len(usable) * random.random(count) ** 4).astype(int)].tolist()

    dice, count = Random(int(random.integers(2**62))), int(DISGUISED * len(rows))
    originals = [(row, (0, 0)) for row in common_rows(count)]
    if found is not None:  # Half come with the context of one occurrence.
        chances = np.sqrt(found.counts) * (found.rows >= 0)
        for i, word in enumerate(random.choice(len(chances), count // 2, p=chances / chances.sum()).tolist()):
            start = dice.randrange(found.starts[word], found.starts[word + 1])
            originals[i] = (found.rows[word], (start, start + 1))
    for row, spot in originals:
        if 4 <= len(table.words[row]) <= 30 and (word := _disguise(table.words[row], dice)) not in table:
            examples.append((word, [row], -1, spot))
    for _ in range(int(JOINED * len(rows))):
        parts = common_rows(dice.choice([2, 2, 2, 3]))
        if (word := dice.choice(["-", "-", ""]).join(table.words[row] for row in parts)) not in table:
            examples.append((word, parts, -1, (0, 0)))

    words, targets, hidden, places = zip(*examples, strict=True)
    padded = np.array([[*parts, -1, -1][:3] for parts in targets])
    return Examples(list(words), padded, np.array(hidden), np.array(places), len(spots))


def _disguise(word: str, dice: Random) -> str:
    at = dice.randrange(len(word))
    head, letter, tail = word[:at], word[at], word[at + 1 :]
    near = np.flatnonzero(NEIGHBOURING_KEYS[ord(letter)]) if letter.isascii() and dice.random() < 0.5 else ()
    # Failing a neighbouring key, a letter from the word's own script, whichever that is.
    wrong = chr(dice.choice(near) if len(near) else ord(dice.choice(word)) ^ dice.randrange(4))
    slips = [tail, wrong + tail, dice.choice([wrong + letter, letter + wrong]) + tail, tail[:1] + letter + tail[1:]]
    if dice.random() < 0.7:
        return head + dice.choice(slips)
    changes = [lambda c: c * dice.randint(2, 5), lambda c: "*", lambda c: dice.choice(_STAND_INS.get(c) or str(c))]
    change = dice.choice(changes)
    chance = 0.6 if change is changes[-1] else 0.1
    return "".join(change(c) if place == at or dice.random() < chance else c for place, c in enumerate(word))
