"""Misspell and disguise known words, to learn from."""

from collections import defaultdict
from random import Random

import numpy as np

from oovimpute.blend.spelling.errors import Edit
from oovimpute.blend.spelling.likeness_kernels import NEIGHBOURING_KEYS

EDITS, EDIT_SHARES = (1, 2, 3), (0.72, 0.23, 0.05)
LEARNED, ENOUGH_EDITS = 0.85, 300  # The most edits that are copied from real ones, and how many that takes.
_STAND_INS = {"a": "44@@ā", "e": "333ē", "i": "11!!ī", "l": "1", "o": "000ō", "s": "5$", "t": "7"}
_NEIGHBOURS = {chr(key): [*map(chr, np.flatnonzero(row))] for key, row in enumerate(NEIGHBOURING_KEYS) if row.any()}


class Noise:
    def __init__(self, edits: list[Edit], letters: str, rng: Random) -> None:
        """`letters` is a sample of the table's, from which wrong ones are drawn."""
        self._rng, self._share = rng, LEARNED * min(1, len(edits) / ENOUGH_EDITS)
        self._letters: defaultdict[int, list[str]] = defaultdict(list)  # By script, roughly.
        for letter in filter(str.isalpha, letters):
            self._letters[ord(letter) >> 8].append(letter)
        self._rewrites: defaultdict[str, list[str]] = defaultdict(list)  # Each with one letter of context.
        for edit in edits:
            left, right = edit.before[-1:] or "^", edit.after[:1] or "$"
            self._rewrites[left + edit.meant].append(left + edit.written)
            self._rewrites[edit.meant + right].append(edit.written + right)

    def misspell(self, word: str) -> str:
        for _ in range(min(self._rng.choices(EDITS, EDIT_SHARES)[0], len(word) // 3)):
            word = self._copy_edit(word) if self._rng.random() < self._share else self._slip(word)
        return word

    def disguise(self, word: str) -> str:
        rng, at = self._rng, self._rng.randrange(len(word))
        stretch = rng.random() < 0.55
        chance = rng.choice([0, 0.2, 0.5])
        changed = (
            (c * rng.choice([2, 2, 3, 3, 4]) if stretch else rng.choice(_STAND_INS.get(c, c)))
            if place == at or rng.random() < chance
            else c
            for place, c in enumerate(word)
        )
        return "".join(changed)

    def mix_case(self, word: str) -> str:
        return "".join(self._rng.choice([letter, letter.upper()]) for letter in word)

    def star(self, word: str) -> str:
        first = self._rng.choice([1, 1, 1, 2, self._rng.randrange(len(word))])
        count = min(self._rng.choice([1, 1, 2, 2, 3, 4, 9]), len(word) - max(first, 1))
        return word[:first] + "*" * count + word[first + count :]

    def _copy_edit(self, word: str) -> str:
        text = f"^{word}$"
        places = [(at, text[at : at + size]) for size in (1, 2, 3) for at in range(len(text) - size + 1)]
        places = [(at, part) for at, part in places if part in self._rewrites]
        if not places:
            return self._slip(word)
        # A frequent part would be chosen often anyway, so its count is damped.
        weights = [len(self._rewrites[part]) ** 0.5 * len(part) ** 2 for _, part in places]
        at, part = self._rng.choices(places, weights)[0]
        return (text[:at] + self._rng.choice(self._rewrites[part]) + text[at + len(part) :])[1:-1]

    def _slip(self, word: str) -> str:
        rng, at = self._rng, self._rng.randrange(len(word) or 1)
        head, letter, tail = word[:at], word[at : at + 1] or "a", word[at + 1 :]
        wrong = rng.choice(
            _NEIGHBOURS[letter]
            if letter in _NEIGHBOURS and rng.random() < 0.4
            else self._letters[ord(letter) >> 8] or letter
        )
        return head + rng.choice(
            [tail, wrong + tail, rng.choice([wrong + letter, letter + wrong]) + tail, tail[:1] + letter + tail[1:]]
        )
