"""A model's rows for its tokens, read and written: for the input, and any output layer and bias."""

from collections import Counter
from copy import deepcopy
from math import gcd
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import PreTrainedModel

from oovimpute.core.errors import OovImputeError

MOST_PADDING = 128


def transformer_in(model: Any) -> Any:
    """Return the model itself, or the one in a SentenceTransformer or a PEFT model."""
    modules = model.modules() if isinstance(model, torch.nn.Module) else ()
    if (found := next((module for module in modules if isinstance(module, PreTrainedModel)), None)) is None:
        raise OovImputeError(f"the model must be one of transformers, not {type(model).__name__}")
    return found


def table_by_layer(model: Any) -> Any:
    """Return Gemma's second table, which gives each layer an input of its own, or None."""
    return next((module for name, module in model.named_modules() if name.endswith("embed_tokens_per_layer")), None)


class Layers(NamedTuple):
    """A row of each for every token. `head` is None if it is tied to the input, or if there is no output layer."""

    inputs: Any
    head: Any
    bias: Any
    by_layer: Any = None

    @classmethod
    def of(cls, model: Any) -> Layers:
        table, output = model.get_input_embeddings(), model.get_output_embeddings()
        if not isinstance(table, torch.nn.Embedding) or not isinstance(output, torch.nn.Linear | None):
            raise OovImputeError(
                "the model's input or output layer is wrapped, as PEFT does for modules_to_save; "
                "add the tokens before the adapter, or merge it first"
            )
        inputs = table.weight
        head = None if output is None or output.weight.data_ptr() == inputs.data_ptr() else output.weight
        second = getattr(table_by_layer(model), "weight", None)
        for weight in [own for own in (inputs, head, second) if own is not None]:
            if not weight.is_floating_point() or weight.is_meta or len(weight) != len(inputs):
                raise OovImputeError("the model's tables of rows must be in memory, unquantised and of one length")
        return cls(inputs, head, getattr(output, "bias", None), second)


def looks_untrained(model: Any, number: int) -> bool:
    """Whether a token has what resizing gives: the mean of the others, or noise that shares nothing."""
    table = Layers.of(model).inputs.detach()
    row, others = table[number].float(), table[:: len(table) // 4096 + 1].float()
    mean, chance = others.mean(dim=0), 4 / len(row) ** 0.5
    spread = getattr(model.config.get_text_config(), "initializer_range", 0.02)
    is_noise = abs(row.std() / spread - 1) < chance and torch.cosine_similarity(row, mean, dim=0) < chance
    return bool(is_noise or (row - mean).norm() < 0.2 * (others - mean).norm(dim=1).median())


@torch.inference_mode(False)
@torch.no_grad()
def rewrite(model: Any, old_size: int, sources: np.ndarray, new: Layers | None) -> None:
    """Give token `i` the old row `sources[i]`. Those from `old_size` on count through the `new` rows.

    Rows past the tokenizer's are padding. New tokens take their place, and a matrix that had some stays padded.
    """
    before = Layers(*(None if weight is None else weight.detach() for weight in Layers.of(model)))
    height, size = len(before.inputs), len(sources)
    if height > old_size:
        step = gcd(height, MOST_PADDING)
        size = height if old_size <= size <= height else -(-size // step) * step
    try:
        _resize(model, size)
        places = torch.from_numpy(sources)
        moved, fresh = (places < old_size) & (places != torch.arange(len(places))), places >= old_size
        # Gathered first, so that whatever can fail does so before a row is written.
        changes = [
            (
                now,
                old[places[moved]],
                None if added is None else added.to(old)[places[fresh] - old_size],
                old[old_size:].mean(dim=0),
            )
            for now, old, added in zip(Layers.of(model), before, new or (None,) * len(before), strict=True)
            if now is not None
        ]
    except BaseException:
        _resize(model, height)
        for now, old in zip(Layers.of(model), before, strict=True):
            if now is not None:
                now.copy_(old)
        raise
    for now, kept, added, padding in changes:
        now[: len(places)][moved] = kept
        if added is not None:
            now[: len(places)][fresh] = added
        if size > len(places) and size != height:  # The model has learnt not to predict its old padding.
            now[len(places) :] = padding


def _resize(model: Any, size: int) -> None:
    separate, device = _unshared(model), model.get_input_embeddings().weight.device
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        model.resize_token_embeddings(size, mean_resizing=False)
    # Resizing makes an untied BERT's two biases one. Only one would be saved, and the other not restored.
    for name in separate - _unshared(model):
        owner, _, attribute = name.rpartition(".")
        setattr(model.get_submodule(owner), attribute, deepcopy(model.get_parameter(name)))


def _unshared(model: Any) -> set[str]:
    named = dict(model.named_parameters(remove_duplicate=False))
    uses = Counter(map(id, named.values()))
    return {name for name, parameter in named.items() if uses[id(parameter)] == 1}
