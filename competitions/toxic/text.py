"""Comments as rows of word ids, and disguised spellings of their words."""

import re
from dataclasses import dataclass
from random import Random

import numpy as np

import oovimpute

SPELLINGS = 4  # Disguises of each word: the first half to train on, the second to test with.
FEWEST_OCCURRENCES, FEWEST_LETTERS = 5, 4
_DIGITS = str.maketrans("aeiost", "431057")


@dataclass(frozen=True)
class Text:
    corpus: oovimpute.Corpus
    ids: dict[str, int]  # From 1: the corpus's words, then their disguises. Id 0 is padding.
    tokens: np.ndarray
    spellings: np.ndarray  # For each id, the ids of its disguises; itself if it has none.


def encode(texts: list[str], max_words: int) -> Text:
    dice, ids = Random(0), dict[str, int]()
    corpus, tokens = rows_of_ids(texts, ids, max_words)
    spellings = np.tile(np.arange(len(ids) + 1, dtype=np.int32)[:, None], SPELLINGS)
    for number, (word, count) in enumerate(zip(corpus.words, corpus.counts, strict=True), 1):
        if count >= FEWEST_OCCURRENCES and len(word) >= FEWEST_LETTERS and word.isalpha():
            spellings[number] = [ids.setdefault(_disguise(word, dice), len(ids) + 1) for _ in range(SPELLINGS)]
    return Text(corpus, ids, tokens, spellings)


def rows_of_ids(texts: list[str], ids: dict[str, int], max_words: int) -> tuple[oovimpute.Corpus, np.ndarray]:
    """Tokenise the texts, and return each one's first words too. Those that `ids` lacks are added to it."""
    corpus = oovimpute.read_corpus(texts, lowercase=True)
    numbers = np.array([ids.setdefault(word, len(ids) + 1) for word in corpus.words])
    inside = np.arange(max_words) < np.diff(corpus.bounds)[:, None]
    tokens = np.zeros(inside.shape, np.int32)
    tokens[inside] = numbers[corpus.ids[(corpus.bounds[:-1, None] + np.arange(max_words))[inside]]]
    return corpus, tokens


def rewritten(texts: list[str], pairs: list[tuple[str, str]]) -> list[str]:
    """Swap each word that is meant in one of the (written, meant) pairs for one of the ways it was written."""
    dice, ways = Random(0), dict[str, list[str]]()
    for written, meant in pairs:
        ways.setdefault(meant.lower(), []).append(written)
    return [re.sub(r"\w+", lambda word: dice.choice(ways.get(word[0].lower(), [word[0]])), text) for text in texts]


def _disguise(word: str, dice: Random) -> str:
    at = dice.randrange(1, len(word) - 1)
    head, letter, tail = word[:at], word[at], word[at + 1 :]
    middles = ["*" + tail, letter * dice.randint(3, 6) + tail, tail[0] + letter + tail[1:], tail]
    return dice.choice([word.translate(_DIGITS), *(head + middle for middle in middles)])


def disguised(tokens: np.ndarray, spellings: np.ndarray, share: float, random: np.random.Generator) -> np.ndarray:
    """Swap a share of the words for one of their `spellings`. The labels play no part, so the swaps give none away."""
    swaps = spellings[tokens, random.integers(spellings.shape[1], size=tokens.shape, dtype=np.int8)]
    return np.where(random.random(tokens.shape, np.float32) < share, swaps, tokens)
