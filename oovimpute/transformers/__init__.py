"""Give a transformer new tokens, or a whole new tokenizer, without training it."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from oovimpute.core.errors import check_count, require, word_list
from oovimpute.core.runtime import configured
from oovimpute.corpus import Corpus, CorpusSource
from oovimpute.corpus.numbering import Reading

for _module in ("torch", "transformers", "regex"):
    require(_module, "oovimpute.transformers", "torch transformers regex")

from oovimpute.transformers import swapping
from oovimpute.transformers.choosing import listed_words, shortening_words
from oovimpute.transformers.layers import Layers, impute_layers, rewrite
from oovimpute.transformers.tokenizing import family_of
from oovimpute.transformers.training_set import Sampler, TrainingSet, read_words

if TYPE_CHECKING:
    from transformers import PreTrainedModel, PreTrainedTokenizerBase

__all__ = ["NewTokens", "extend", "swap_tokenizer"]


@dataclass(frozen=True)
class NewTokens:
    """The tokens whose rows were imputed, as the tokenizer spells them.

    Attributes
    ----------
    tokens, ids : list
    occurrences : int
        How often they occur in the corpus.
    replaced : int
        The old tokens that those occurrences took.
    """

    tokens: list[str]
    ids: list[int]
    occurrences: int
    replaced: int

    def __str__(self) -> str:
        return f"{len(self.ids):,} new tokens occur {self.occurrences:,} times, in place of {self.replaced:,} old ones"


def extend(
    model: "PreTrainedModel",
    tokenizer: "PreTrainedTokenizerBase",
    corpus: CorpusSource,
    tokens: int | Iterable[str] = 1000,
    *,
    columns: str | Iterable[str] | None = None,
    encoding: str = "utf-8",
    seed: int = 0,
    threads: int | None = None,
    progress: bool = False,
) -> NewTokens:
    """Add whole words to a tokenizer and impute their rows in its model. Both are changed in place.

    Old tokens keep their ids and rows. A new token never fires inside a longer word.

    Parameters
    ----------
    model, tokenizer
        Of transformers. The tokenizer is WordPiece, byte-level BPE or SentencePiece.
    corpus, columns, encoding
        As in `read_corpus`: text in which the words occur.
    tokens : int or list of str
        Words to add, or how many to pick: those that shorten the corpus most. Words that already are one token are
        passed over. Byte-level BPE gets a listed word with its leading space, and also without if the corpus has that.
    seed, threads, progress
        As in `impute`.

    Returns
    -------
    NewTokens

    Examples
    --------
    >>> extend(model, tokenizer, "train.csv", ["nginx", "jQuery"]).tokens  # doctest: +SKIP
    """
    check_count("seed", seed, least=0)
    if isinstance(tokens, Integral):
        check_count("tokens", tokens, least=0)
    listed = None if isinstance(tokens, Integral) else word_list(tokens, "tokens")  # type: ignore[arg-type]
    family, sampler = family_of(tokenizer), Sampler(seed)
    Layers.of(model)
    with configured(threads, progress):
        text = read_words(sampler.passing(Reading(columns, encoding=encoding).documents(corpus)), family)
        chosen = shortening_words(family, text, tokens) if listed is None else listed_words(family, text, listed)  # type: ignore[arg-type]
        if not chosen:
            return NewTokens([], [], 0, 0)
        pieces = [[number for number in ids if number != tokenizer.unk_token_id] for ids in chosen.values()]
        rows = impute_layers(model, family, TrainingSet.of(family, text, list(chosen), pieces, seed), sampler.texts)
    family.add(list(chosen))
    rewrite(model, family.size, np.arange(family.size + len(chosen)), rows)
    return _report(tokenizer, list(range(family.size, family.size + len(chosen))), text, chosen)


def swap_tokenizer(
    model: "PreTrainedModel",
    tokenizer: "PreTrainedTokenizerBase",
    new_tokenizer: "PreTrainedTokenizerBase",
    corpus: CorpusSource,
    *,
    columns: str | Iterable[str] | None = None,
    encoding: str = "utf-8",
    seed: int = 0,
    threads: int | None = None,
    progress: bool = False,
) -> NewTokens:
    """Change a model in place, from `tokenizer`'s ids to `new_tokenizer`'s. The two may be of different families.

    Tokens that both have keep their rows, and special tokens those of their roles. The others are imputed.

    Parameters
    ----------
    model, tokenizer, new_tokenizer
        Of transformers. Neither tokenizer is changed.
    corpus, columns, encoding, seed, threads, progress
        As in `extend`.

    Returns
    -------
    NewTokens

    Examples
    --------
    >>> print(swap_tokenizer(model, tokenizer, new_tokenizer, "train.csv"))  # doctest: +SKIP
    """
    check_count("seed", seed, least=0)
    old, new, sampler = family_of(tokenizer), family_of(new_tokenizer), Sampler(seed)
    Layers.of(model)
    swapping.check_padding(model, new_tokenizer)
    forms, pieces = swapping.spell_in_old(old, new)
    # A token that the old vocabulary has goes by its old form, under which the rows are found.
    old_forms = {number: form for form, number in old.forms.items()}
    names = [old_forms.get(ids[0], form) if len(ids) == 1 else form for form, ids in zip(forms, pieces, strict=True)]
    chosen = {name: ids for name, ids in zip(names, pieces, strict=True) if len(ids) != 1}
    with configured(threads, progress):
        text = swapping.read_tokens(sampler.passing(Reading(columns, encoding=encoding).documents(corpus)), new, names)
        rows = None
        if chosen:
            rows = impute_layers(
                model, old, TrainingSet.of(old, text, list(chosen), list(chosen.values()), seed), sampler.texts
            )
    places = {name: place for place, name in enumerate(chosen, old.size)}
    sources = np.array([ids[0] if len(ids) == 1 else places[name] for name, ids in zip(names, pieces, strict=True)])
    if model.get_input_embeddings().padding_idx:  # It may lie past the new rows.
        model.get_input_embeddings().padding_idx = 0
    rewrite(model, old.size, sources, rows)
    swapping.adopt_special_ids(model, new_tokenizer, sources)
    return _report(new_tokenizer, np.flatnonzero(sources >= old.size).tolist(), text, chosen)


def _report(tokenizer: Any, ids: list[int], text: Corpus, chosen: dict[str, list[int]]) -> NewTokens:
    counts = {word: count for word, count in zip(text.words, text.counts.tolist(), strict=True) if word in chosen}
    replaced = sum(count * len(chosen[word]) for word, count in counts.items())
    return NewTokens(tokenizer.convert_ids_to_tokens(ids), ids, sum(counts.values()), replaced)
