"""Add words to a tokenizer and their rows to its model. Neither is changed until all the rows are ready."""

from math import ceil
from typing import Any

import numpy as np

from oovimpute.core.errors import warn
from oovimpute.transformers.adding import Extension, plan
from oovimpute.transformers.choosing import form_of_listed, listed_words, shortening_words
from oovimpute.transformers.filling import FEWEST_PASSAGES, Filling, passages_each
from oovimpute.transformers.layers import looks_untrained, rewrite
from oovimpute.transformers.new_tokens import NewTokens, report
from oovimpute.transformers.running import frozen
from oovimpute.transformers.tokenizing import family_of
from oovimpute.transformers.training_set import Text

BAD_DRIFT, SPARES = 0.6, 0.1  # Spare words are picked as this share of those asked for.
# Of a word's passages: for its twin without a space, and for a token on the way to it. Fewer texts have those.
TWIN_SHARE, INTERMEDIATE_SHARE = 0.35, 0.25


def add_words(
    model: Any, tokenizer: Any, texts: list[str], wanted: int | list[str], effort: float, seed: int
) -> NewTokens:
    unfilled = {} if isinstance(wanted, int) else _unfilled(model, tokenizer, wanted)
    family = family_of(tokenizer, unfilled.values())
    if isinstance(wanted, int):
        spellings = shortening_words(family, texts, wanted + ceil(SPARES * wanted) * (effort > 0))
        if (count := min(len(spellings), wanted)) < wanted:
            warn(f"the corpus has only {count:,} words that take several tokens, not {wanted:,}")
    else:
        spellings = {f: own for f, own in listed_words(family, texts, wanted).items() if f" {f}" not in unfilled}
        count = len(spellings)
    if not count:
        return NewTokens([], [], 0, 0)

    additions = plan(family, spellings)
    draft = final = Extension(family, additions, spellings, unfilled)
    places = {addition.form: place for place, addition in enumerate(draft.additions)}
    text = Text.of(texts, draft.tokenizer(), _sources(draft, places), family.size)
    with frozen(model, family) as runner:
        filling = Filling(runner, family, text, list(places), [own.pieces for own in draft.additions], seed)
        if effort:
            kept = _refine(filling, draft.words, count, passages_each(count, effort))
            final = Extension(family, additions, [draft.words[place] for place in kept], unfilled)
    sources = _sources(final, places)
    if final.words != draft.words:
        text = Text.of(texts, final.tokenizer(), sources, family.size)

    rewrite(model, family.size, sources, filling.rows)
    final.add_to(tokenizer.backend_tokenizer)
    rows = [places[form] for form in final.words]
    return report(tokenizer, final.ids[:count], rows, text, filling, final.ids[count:])


def _refine(filling: Filling, words: list[str], count: int, passages: int) -> list[int]:
    """Refine the first `count` words, and return those to keep. Spare words take the place of any that stay bad."""
    firsts = set(words[:count])
    is_twin = np.array([f" {word}" in firsts for word in words[:count]])
    filling.refine(np.flatnonzero(~is_twin).tolist(), passages)
    filling.refine(np.flatnonzero(is_twin).tolist(), max(ceil(TWIN_SHARE * passages), min(passages, FEWEST_PASSAGES)))
    filling.refine(list(range(len(words), len(filling.pieces))), ceil(INTERMEDIATE_SHARE * passages), are_parts=True)
    bad = [row for row in np.argsort(-filling.drift[:count]).tolist() if filling.drift[row] > BAD_DRIFT]
    spares = list(range(count, len(words)))[: 2 * len(bad)]
    filling.refine(spares, passages)
    good = [row for row in spares if filling.drift[row] <= BAD_DRIFT][: len(bad)]
    return sorted({*range(count), *good} - set(bad[: len(good)]))


def _sources(extension: Extension, places: dict[str, int]) -> np.ndarray:
    sources = np.arange(max(extension.family.size, max(extension.ids) + 1))
    sources[extension.ids] = [extension.family.size + places[own.form] for own in extension.additions]
    return sources


def _unfilled(model: Any, tokenizer: Any, words: list[str]) -> dict[str, int]:
    """Return the listed words that were added by `add_tokens` and never got a real row, by form."""
    added = getattr(tokenizer, "added_tokens_decoder", {}).items()
    theirs = {t.content: n for n, t in added if not (t.special or t.single_word or t.content.startswith(" "))}
    if not theirs:
        return {}
    family = family_of(tokenizer)
    by_form = {family.form_of_word(content).strip(): number for content, number in theirs.items()}
    found = {form: by_form.get(form.strip()) for form in (form_of_listed(family, word) for word in words)}
    return {form: number for form, number in found.items() if number is not None and looks_untrained(model, number)}
