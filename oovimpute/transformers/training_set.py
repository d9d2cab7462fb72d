"""What a corpus and an old vocabulary say of new tokens, whatever matrix is to be filled."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np
from tokenizers import Tokenizer

from oovimpute.core.arrays import offsets
from oovimpute.core.errors import OovImputeError
from oovimpute.core.runtime import spans
from oovimpute.corpus import Corpus
from oovimpute.corpus.numbering import Vocabulary
from oovimpute.corpus.sources import Document
from oovimpute.transformers.tokenizing import Family

HIDDEN, LONGEST_PIECE, PASSAGE = 5000, 40, 512


def as_texts(documents: Iterable[Document]) -> list[str]:
    texts = (document if isinstance(document, str) else " ".join(document) for document in documents)
    # Tokenizers refuse lone surrogates.
    if not (kept := [t if t.isascii() else t.encode(errors="replace").decode() for t in texts if t.strip()]):
        raise OovImputeError("the corpus holds no words")
    return kept


@dataclass(frozen=True)
class Text:
    """A corpus's distinct texts in the new tokens. Each is an old id, or `old.size` plus the place of a new row."""

    ids: np.ndarray
    bounds: np.ndarray
    counts: np.ndarray  # Of each new row, in the corpus with its repeats.

    @classmethod
    def of(cls, texts: list[str], tokenizer: Tokenizer, sources: np.ndarray, old_size: int) -> Text:
        repeats = Counter(texts)
        distinct, parts, lengths = list(repeats), [], list[int]()
        for span in spans(len(distinct), 1024):
            found = [own.ids for own in tokenizer.encode_batch_fast(distinct[span], add_special_tokens=False)]
            parts.append(sources[np.fromiter(chain.from_iterable(found), np.int32)].astype(np.int32))
            lengths += map(len, found)
        ids, bounds = np.concatenate(parts), offsets(lengths)
        if not len(ids):
            raise OovImputeError("the corpus holds no words")
        new = np.flatnonzero(ids >= old_size)
        weights = np.array(list(repeats.values()))[np.searchsorted(bounds, new, "right") - 1]
        return cls(
            ids, bounds, np.bincount(ids[new] - old_size, weights, max(sources.max() + 1 - old_size, 0)).astype(int)
        )

    def named(self, old: Family, forms: list[str]) -> Corpus:
        """Return it with forms for words, the most frequent first."""
        names = {number: form for form, number in old.forms.items()} | dict(enumerate(forms, old.size))
        counts = np.bincount(self.ids)
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        vocabulary, numbers = Vocabulary(), np.zeros(len(counts), np.int32)
        numbers[order] = vocabulary.add([names.get(n, f"\0{n}") for n in order.tolist()], counts[order])
        return Corpus(vocabulary.words, numbers[self.ids], self.bounds)


def in_old_ids(ids: list[int], pieces: list[list[int]], old_size: int) -> list[int]:
    """Spell the new tokens among a `Text`'s ids with their pieces."""
    return [piece for number in ids for piece in ([number] if number < old_size else pieces[number - old_size])]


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
    def of(cls, old: Family, corpus: Corpus, forms: list[str], pieces: list[list[int]], seed: int) -> TrainingSet:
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
