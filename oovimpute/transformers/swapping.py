"""Move a model to another tokenizer."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np

from oovimpute.core.errors import OovImputeError
from oovimpute.corpus import Corpus, read_corpus
from oovimpute.transformers.tokenizing import Family
from oovimpute.transformers.training_set import greedy_pieces, renamed

# Each special token's role, and the roles that may stand in for it.
_ROLES = {
    "pad": ["pad", "eos"],
    "unk": ["unk"],
    "mask": ["mask"],
    "sep": ["sep", "eos"],
    "cls": ["cls", "bos"],
    "bos": ["bos", "cls"],
    "eos": ["eos", "sep"],
}


def spell_in_old(old: Family, new: Family) -> tuple[list[str], list[list[int]]]:
    """Return each new token's form, and the old tokens that spell it."""
    tokens = {number: token for token, number in new.vocabulary.items()}
    forms = [new.form_of_token(tokens.get(number, "")) for number in range(new.size)]
    pieces = []
    for form, encoded in zip(forms, old.encode(forms), strict=True):
        plain = " " * form.startswith(" ") + old.normalised(form.strip())
        # To WordPiece, each mark starts a word.
        spellings = [form, plain, *([] if form.strip().isalnum() else [plain.strip(), f" {plain}"])]
        same = [old.forms[item] for item in spellings if item in old.forms][:1]
        is_encoded = form.startswith(" ") and old.special.isdisjoint(encoded)
        pieces.append(same or (encoded if is_encoded else greedy_pieces(plain, old.forms)))
    reserved = set(new.tokenizer.all_special_ids)
    for number in new.special:
        if tokens[number] in old.vocabulary or number in reserved:
            same = [old.vocabulary[tokens[number]]] if tokens[number] in old.vocabulary else []
            forms[number], pieces[number] = f"\0{number}", same
    for role, stand_ins in _ROLES.items():
        found = [item for name in stand_ins if (item := getattr(old.tokenizer, f"{name}_token_id")) is not None]
        if (number := getattr(new.tokenizer, f"{role}_token_id")) is not None and found:
            pieces[number] = found[:1]
    return forms, pieces


def read_tokens(texts: Iterable[str], new: Family, names: list[str]) -> Corpus:
    """Tokenise with the new tokenizer, and call each token by its name."""
    rest, labels = iter(texts), [str(number) for number in range(new.size)]
    batches = iter(lambda: list(islice(rest, 1024)), [])
    corpus = read_corpus([labels[number] for number in ids] for batch in batches for ids in new.encode(batch))
    return renamed(corpus, [names[int(label)] for label in corpus.words])


def check_padding(model: Any, tokenizer: Any) -> None:
    counts_from_padding = any(
        hasattr(item, "padding_idx") and hasattr(item, "position_embeddings") for item in model.modules()
    )
    if counts_from_padding and tokenizer.pad_token_id != model.config.pad_token_id:
        raise OovImputeError(
            f"this model counts positions from its padding id, {model.config.pad_token_id}; the new one differs"
        )


def adopt_special_ids(model: Any, tokenizer: Any, sources: np.ndarray) -> None:
    for config in filter(None, [model.config, getattr(model, "generation_config", None)]):
        for role in ("decoder_start", "forced_bos", "forced_eos"):
            if (number := getattr(config, f"{role}_token_id", None)) is not None:
                setattr(
                    config,
                    f"{role}_token_id",
                    next(iter(np.flatnonzero(sources == number).tolist()), tokenizer.pad_token_id),
                )
        for role in ("pad", "bos", "eos"):
            if hasattr(config, f"{role}_token_id"):
                setattr(config, f"{role}_token_id", getattr(tokenizer, f"{role}_token_id"))
    if (rows := model.get_input_embeddings()).padding_idx is not None:
        rows.padding_idx = tokenizer.pad_token_id
