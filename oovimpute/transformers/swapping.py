"""Move a model to another tokenizer."""

import re
from copy import deepcopy
from typing import Any

import numpy as np

from oovimpute.core.errors import OovImputeError
from oovimpute.transformers.tokenizing import Family
from oovimpute.transformers.training_set import greedy_pieces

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
    tokens = new.tokens
    forms = [new.form_of_token(tokens.get(number, "")) for number in range(new.size)]
    pieces = []
    for form, (encoded, _) in zip(forms, old.spell([f if f.startswith(" ") else " " for f in forms]), strict=True):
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


def check_padding(model: Any, tokenizer: Any) -> None:
    counts_from_padding = any(
        hasattr(item, "padding_idx") and hasattr(item, "position_embeddings") for item in model.modules()
    )
    if counts_from_padding and tokenizer.pad_token_id != model.config.pad_token_id:
        raise OovImputeError(
            f"this model counts positions from its padding id, {model.config.pad_token_id}; the new one differs"
        )


def adopt_special_ids(model: Any, new: Any, sources: np.ndarray) -> None:
    """Make every id in the model's settings the new tokenizer's. Those of tokens that it lacks are dropped."""
    renumbered = {source: number for number, source in reversed(list(enumerate(sources.tolist())))}

    def renumber(value: Any) -> Any:
        if isinstance(value, int):
            return renumbered.get(value)
        found = [renumber(item) for item in value]
        return found if None not in found else None

    configs = [model.config, model.config.get_text_config(), getattr(model, "generation_config", None)]
    for config in {id(own): own for own in configs if own is not None}.values():
        for name, value in list(vars(config).items()):
            if value is None or not re.fullmatch(r"\w+_token_id|\w*suppress_tokens|bad_words_ids", name):
                continue
            found = renumber(value) if isinstance(value, int) else [n for n in map(renumber, value) if n is not None]
            found = new.pad_token_id if found is None and name.startswith("decoder_start") else found
            setattr(config, name, None if found == [] else found)
        for name in [own for own in ("pad_token_id", "bos_token_id", "eos_token_id") if hasattr(config, own)]:
            own, found = getattr(new, name), getattr(config, name)
            if isinstance(found, list):  # A chat model ends its turn with any of several.
                own = list(dict.fromkeys([*([] if own is None else [own]), *found]))
            setattr(config, name, own)
    if (rows := model.get_input_embeddings()).padding_idx is not None:
        rows.padding_idx = new.pad_token_id


def adopt_tokenizer(wrapper: Any, old: Any, new: Any) -> None:
    """Give a SentenceTransformer the new tokenizer, with the old one's limit on length."""
    for module in wrapper.modules():
        for name in [name for name, value in vars(module).items() if value is old]:
            setattr(module, name, copy := deepcopy(new))
            copy.model_max_length = old.model_max_length
