"""What a corpus and an old vocabulary say of new tokens, whatever matrix is to be filled."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from random import Random

import numpy as np

from oovimpute.corpus import Corpus, read_corpus
from oovimpute.corpus.numbering import Vocabulary
from oovimpute.corpus.sources import Document
from oovimpute.transformers.tokenizing import Family

HIDDEN, LONGEST_PIECE, PASSAGE = 5000, 40, 512
SAMPLE_TEXTS, SAMPLE_CHARACTERS = 256, 400


class Sampler:
    """Passes texts through, and keeps excerpts of a random few."""

    def __init__(self, seed: int) -> None:
        self._rng, self._kept = Random(seed), list[str]()

    def passing(self, documents: Iterable[Document]) -> Iterator[str]:
        texts = (document if isinstance(document, str) else " ".join(document) for document in documents)
        # Tokenizers refuse lone surrogates.
        texts = (text if text.isascii() else text.encode(errors="replace").decode() for text in texts)
        for seen, text in enumerate(filter(str.strip, texts)):
            place = self._rng.randint(0, seen)
            if place < SAMPLE_TEXTS:
                excerpt = text[self._rng.randint(0, max(0, len(text) - SAMPLE_CHARACTERS)) :][:SAMPLE_CHARACTERS]
                self._kept[place : place + (seen >= SAMPLE_TEXTS)] = [excerpt]
            yield text

    @property
    def texts(self) -> list[str]:
        return self._kept


def renamed(corpus: Corpus, forms: list[str]) -> Corpus:
    """Give each word a new name. Words with one name become one."""
    vocabulary = Vocabulary()
    numbers = vocabulary.add(forms, corpus.counts)
    words, _, places = vocabulary.by_frequency()
    return Corpus(words, places[numbers][corpus.ids], corpus.bounds)


def read_words(texts: Iterable[str], family: Family) -> Corpus:
    corpus = read_corpus(map(family.split, texts))
    return renamed(corpus, [family.form_of_word(word) for word in corpus.words])


def greedy_pieces(form: str, known: dict[str, int]) -> list[int]:
    """Spell a form with the longest known tokens, from the left. What none of them spells is left out."""
    pieces, at = [], 0
    while at < len(form):
        size = next((n for n in range(min(len(form) - at, LONGEST_PIECE), 0, -1) if form[at : at + n] in known), 0)
        pieces += [known[form[at : at + size]]] if size else []
        at += size or 1
    return pieces


@dataclass(frozen=True)
class TrainingSet:
    """New tokens, and old ones that are hidden and cut into pieces, to learn from them what the new ones' rows are."""

    corpus: Corpus
    donors: dict[str, int]  # The old tokens that aren't hidden.
    hidden_ids: list[int]
    forms: list[str]  # The hidden tokens, then the new ones.
    pieces: list[list[int]]
    frequencies: np.ndarray  # Of the new tokens, as shares of the corpus.
    seed: int

    @classmethod
    def of(cls, old: Family, corpus: Corpus, forms: list[str], pieces: list[list[int]], seed: int) -> "TrainingSet":
        counts = dict(zip(corpus.words, corpus.counts.tolist(), strict=True))
        # A vocabulary's first tokens are its commonest, which new ones aren't like. Nor are they like its suffixes,
        # unless they have some among them.
        starts = {form.startswith(" ") for form in forms}
        later = list(old.forms)[len(old.forms) // 12 :]
        pool = [form for form in later if len(form) > 3 and form.strip().isalnum() and form.startswith(" ") in starts]
        chances = np.array([min(counts.get(form, 0), 10) + 0.3 for form in pool])
        drawn = np.argsort(np.random.default_rng(seed).exponential(1 / chances))[: min(HIDDEN, len(pool) // 4)]
        hidden, donors = [pool[place] for place in drawn.tolist()], dict(old.forms)
        hidden_ids = [donors.pop(form) for form in hidden]
        return cls(
            corpus,
            donors,
            hidden_ids,
            hidden + forms,
            [greedy_pieces(f, donors) for f in hidden] + pieces,
            _frequencies(corpus, forms),
            seed,
        )


def _frequencies(corpus: Corpus, forms: list[str]) -> np.ndarray:
    """Share the forms' occurrences out by how many passages hold each. A burst in one says little of other texts."""
    places = {form: place for place, form in enumerate(forms)}
    owners = np.array([places.get(word, -1) for word in corpus.words], np.int32)[corpus.ids]
    found = np.flatnonzero(owners >= 0)
    spread = np.bincount(np.unique(found // PASSAGE * len(forms) + owners[found]) % len(forms), minlength=len(forms))
    return spread.clip(min=0.5) / spread.clip(min=0.5).sum() * max(len(found), 0.5) / len(corpus.ids)
