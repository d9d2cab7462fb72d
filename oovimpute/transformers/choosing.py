"""Decide which forms to add. Each comes with the old tokens that spell it."""

from heapq import heappush, heappushpop

from oovimpute.core.errors import OovImputeError, excerpt, warn
from oovimpute.core.runtime import spans
from oovimpute.corpus import Corpus
from oovimpute.transformers.tokenizing import ByteLevel, Family

LONGEST_WORD = 100  # WordPiece gives up on longer ones, and they are no words.


def shortening_words(family: Family, text: Corpus, count: int) -> dict[str, list[int]]:
    """Return the words that save the most tokens."""
    best: list[tuple[int, int, str, list[int]]] = []  # A heap.
    counts = text.counts.tolist()
    for span in spans(len(counts) if count else 0, 4096):
        # A word has no more pieces than bytes, which rules out most rare words unseen.
        least = best[0][0] if len(best) == count else 0
        places = [
            at
            for at in range(span.start, span.stop)
            if counts[at] * len(text.words[at].encode(errors="replace")) > least
        ]
        places = [at for at in places if text.words[at] not in family.forms and len(text.words[at]) <= LONGEST_WORD]
        for at, pieces in zip(places, family.encode([text.words[at] for at in places]), strict=True):
            saving = counts[at] * (len(pieces) - 1)
            if saving > least and family.can_add(text.words[at]):
                (heappush if len(best) < count else heappushpop)(best, (saving, -at, text.words[at], pieces))
    if len(best) < count:
        warn(f"the corpus has only {len(best):,} words that take several tokens, not {count:,}")
    return {word: pieces for _, _, word, pieces in sorted(best, reverse=True)}


def listed_words(family: Family, text: Corpus, words: list[str]) -> dict[str, list[int]]:
    forms, present = [], set(text.words)
    for word in words:
        bare = family.form_of_word(word.removeprefix("Ġ").removeprefix("▁").strip()).strip()
        if not bare or len(bare) > LONGEST_WORD or len(bare.split()) > 1:
            raise OovImputeError(f"a token must be one word of at most {LONGEST_WORD} characters, not {excerpt(word)}")
        forms += [f" {bare}", *([bare] if isinstance(family, ByteLevel) and word == bare and bare in present else [])]
    unknown = [family.tokenizer.unk_token_id]
    spelled = dict(zip(forms, family.encode(forms), strict=True))
    return {f: ids for f, ids in spelled.items() if (len(ids) > 1 or ids == unknown) and not family.has(f)}
