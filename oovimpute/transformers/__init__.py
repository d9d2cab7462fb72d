"""Give a transformer new tokens, or a whole new tokenizer. Its old rows and weights never change."""

from collections.abc import Iterable
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np

from oovimpute.core.errors import OovImputeError, check_count, excerpt, require, word_list
from oovimpute.core.runtime import configured
from oovimpute.corpus import CorpusSource
from oovimpute.corpus.numbering import Reading

for _module in ("torch", "transformers", "regex"):
    require(_module, "oovimpute.transformers", "torch transformers regex")

from oovimpute.transformers import swapping
from oovimpute.transformers.extending import add_words
from oovimpute.transformers.filling import Filling, passages_each
from oovimpute.transformers.layers import Layers, rewrite, transformer_in
from oovimpute.transformers.new_tokens import NewTokens, report
from oovimpute.transformers.running import frozen
from oovimpute.transformers.saving import save
from oovimpute.transformers.tokenizing import family_of
from oovimpute.transformers.training_set import Text, as_texts

if TYPE_CHECKING:
    from torch.nn import Module
    from transformers import PreTrainedTokenizerBase

__all__ = ["NewTokens", "extend", "save", "swap_tokenizer"]

MOST_SWAPPED, MOST_EFFORT = 2000, 100  # A swap refines only its most frequent new tokens.


def extend(
    model: "Module",
    tokenizer: "PreTrainedTokenizerBase",
    corpus: CorpusSource,
    tokens: int | Iterable[str] = 1000,
    *,
    refine: float = 1.0,
    columns: str | Iterable[str] | None = None,
    encoding: str = "utf-8",
    seed: int = 0,
    threads: int | None = None,
    progress: bool = False,
) -> NewTokens:
    """Add whole words to a tokenizer and impute their rows in its model. Both are changed in place.

    Old tokens keep their ids and rows. A new token takes the place of its old pieces.

    Parameters
    ----------
    model, tokenizer
        Of transformers, or a `SentenceTransformer` and its `tokenizer`. The tokenizer is WordPiece, byte-level BPE or
        SentencePiece.
    corpus, columns, encoding
        As in `read_corpus`: text in which the words occur.
    tokens : int or list of str
        Words to add, or how many to pick: those that should shorten such text most. Words that already are one token
        are passed over. Byte-level BPE gets a listed word with its leading space, and also without if the corpus has
        that.
    refine : float
        Multiplies the work spent on making the model behave as it did with the old pieces. 0 keeps the first estimate.
    seed, threads, progress
        As in `impute`.

    Returns
    -------
    NewTokens

    Examples
    --------
    >>> extend(model, tokenizer, "train.csv", ["nginx", "jQuery"]).tokens  # doctest: +SKIP
    """
    if isinstance(tokens, Integral):
        check_count("tokens", tokens, least=0)
    wanted = int(tokens) if isinstance(tokens, Integral) else word_list(tokens, "tokens")  # type: ignore[arg-type]
    model = _checked(model, tokenizer, refine, seed)
    with configured(threads, progress):
        texts = as_texts(Reading(columns, encoding=encoding).documents(corpus))
        return add_words(model, tokenizer, texts, wanted, refine, seed)


def swap_tokenizer(
    model: "Module",
    tokenizer: "PreTrainedTokenizerBase",
    new_tokenizer: "PreTrainedTokenizerBase",
    corpus: CorpusSource,
    *,
    refine: float = 1.0,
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
    corpus, refine, columns, encoding, seed, threads, progress
        As in `extend`.

    Returns
    -------
    NewTokens

    Examples
    --------
    >>> print(swap_tokenizer(model, tokenizer, new_tokenizer, "train.csv"))  # doctest: +SKIP
    """
    wrapper, model = model, _checked(model, tokenizer, refine, seed)
    old, new = family_of(tokenizer), family_of(new_tokenizer)
    swapping.check_padding(model, new_tokenizer)
    forms, pieces = swapping.spell_in_old(old, new)
    chosen = {form: ids for form, ids in zip(forms, pieces, strict=True) if len(ids) != 1}
    places = {form: place for place, form in enumerate(chosen, old.size)}
    sources = np.array([ids[0] if len(ids) == 1 else places[form] for form, ids in zip(forms, pieces, strict=True)])
    filling = None
    with configured(threads, progress):
        texts = as_texts(Reading(columns, encoding=encoding).documents(corpus))
        text = Text.of(texts, new.plain, sources, old.size)
        with frozen(model, old) as runner:
            if chosen:
                filling = Filling(runner, old, text, list(chosen), list(chosen.values()), seed)
            frequent = np.argsort(-text.counts, kind="stable")[: min(np.count_nonzero(text.counts), MOST_SWAPPED)]
            if filling and refine and len(frequent):
                filling.refine(frequent.tolist(), passages_each(len(frequent), refine))
    if (padding := model.get_input_embeddings().padding_idx) and padding >= new.size:  # Resizing would refuse it.
        model.get_input_embeddings().padding_idx = 0
    rewrite(model, old.size, sources, filling and filling.rows)
    swapping.adopt_special_ids(model, new_tokenizer, sources)
    swapping.adopt_tokenizer(wrapper, tokenizer, new_tokenizer)
    ids = np.flatnonzero(sources >= old.size)
    if filling is None:
        return NewTokens([], [], 0, 0)
    return report(new_tokenizer, ids.tolist(), (sources[ids] - old.size).tolist(), text, filling, [])


def _checked(model: Any, tokenizer: Any, refine: float, seed: int) -> Any:
    check_count("seed", seed, least=0)
    if not isinstance(refine, Real) or not 0 <= refine <= MOST_EFFORT:
        raise OovImputeError(f"refine must be a number from 0 to {MOST_EFFORT}, not {excerpt(str(refine))}")
    rows = len(Layers.of(model := transformer_in(model)).inputs)
    if (size := max(tokenizer.get_vocab().values()) + 1 if hasattr(tokenizer, "get_vocab") else 0) > rows:
        raise OovImputeError(f"the tokenizer has {size:,} tokens, more than the model has rows; resize the model first")
    return model
