"""Decide which forms to add. Each comes with the old tokens that spell it."""

import re
from collections import Counter
from heapq import heappush, heappushpop

from oovimpute.core.codes import UNSPACED_SCRIPTS
from oovimpute.core.errors import OovImputeError, excerpt
from oovimpute.core.runtime import spans
from oovimpute.transformers.adding import is_in_model
from oovimpute.transformers.tokenizing import ByteLevel, Family, Spelling, WordPiece

LONGEST_WORD = 100  # WordPiece gives up on longer ones, and they are no words.
DOCUMENT = 20_000  # Characters. A longer text counts as several.
CHANCE_DOCUMENTS = 2  # That a word may be in by one writer's whim.


def shortening_words(family: Family, texts: list[str], count: int) -> dict[str, Spelling]:
    """Return the words that should save most tokens in other such text. A burst in one document says little of that."""
    in_documents, by_form = Counter[str](), Counter[str]()
    for text in dict.fromkeys(texts):
        for span in spans(len(text), DOCUMENT):
            in_documents.update(dict.fromkeys(family.split(text[span])).keys())
    for word, documents in in_documents.items():
        by_form[family.form_of_word(word)] += documents
    worth = [
        (form, max(documents - CHANCE_DOCUMENTS, documents**3 / 100 * (documents <= CHANCE_DOCUMENTS)))
        for form, documents in by_form.most_common()
        if not family.has(form) and len(form) <= LONGEST_WORD and re.fullmatch(r" ?\w+", form)
    ]
    best: list[tuple[float, int, str, Spelling]] = []  # A heap.
    for span in spans(len(worth) if count else 0, 4096):
        # A word has no more pieces than bytes, which rules out most rare words unseen.
        least = best[0][0] if len(best) == count else 0
        places = [at for at, (form, uses) in enumerate(worth[span], span.start) if uses * len(form.encode()) > least]
        for at, spelling in zip(places, family.spell([worth[at][0] for at in places]), strict=True):
            form, saving = worth[at][0], worth[at][1] * (len(spelling.pieces) - 1)
            if saving > least and _may_be_picked(family, form, spelling):
                (heappush if len(best) < count else heappushpop)(best, (saving, -at, form, spelling))
    return {form: spelling for _, _, form, spelling in sorted(best, reverse=True)}


def _may_be_picked(family: Family, form: str, spelling: Spelling) -> bool:
    """A run of a script without spaces is a clause, and an added token would cut longer words anywhere."""
    return not UNSPACED_SCRIPTS.search(form) and (isinstance(family, WordPiece) or is_in_model(family, form, spelling))


def form_of_listed(family: Family, word: str) -> str:
    bare = " ".join(word.removeprefix("Ġ").removeprefix("▁").split())
    if not family.normalised(bare).strip(" ▁") or len(bare) > LONGEST_WORD:
        raise OovImputeError(
            f"a token must have 1 to {LONGEST_WORD} characters that the tokenizer reads, not {excerpt(word)}"
        )
    return bare if UNSPACED_SCRIPTS.search(bare) else " " + family.form_of_word(bare).strip()


def listed_words(family: Family, texts: list[str], words: list[str]) -> dict[str, Spelling]:
    """A word that the corpus also has with no space before it gets a second token, where one wouldn't serve."""
    forms = [form_of_listed(family, word) for word in words]
    spellings = dict(zip(forms, family.spell(forms), strict=True))
    twins = [
        form[1:]
        for form, word in zip(forms, words, strict=True)
        if not word.startswith((" ", "Ġ", "▁")) and _needs_twin(family, form, spellings[form])
    ]
    if twins:
        find = re.compile(rf"(?<![\w ])(?:{'|'.join(map(re.escape, sorted(twins, reverse=True)))})(?!\w)").findall
        present = sorted({word for text in texts for word in find(text)})
        spellings |= dict(zip(present, family.spell(present), strict=True))
    unknown = [family.tokenizer.unk_token_id]
    return {
        f: own for f, own in spellings.items() if (len(own.pieces) > 1 or own.pieces == unknown) and not family.has(f)
    }


def _needs_twin(family: Family, form: str, spelling: Spelling) -> bool:
    if isinstance(family, WordPiece) or not form.startswith(" "):
        return False
    if is_in_model(family, form, spelling):
        return isinstance(family, ByteLevel)
    return form.isascii() or not isinstance(family, ByteLevel)  # Its decoder would take an added "é" for a byte.
