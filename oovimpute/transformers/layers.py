"""A model's rows for its tokens: read, imputed and written back, for the input and any output layer and bias."""

from collections import Counter
from copy import deepcopy
from math import gcd
from typing import Any, NamedTuple

import numpy as np
import torch

from oovimpute.core.errors import OovImputeError
from oovimpute.transformers import calibration
from oovimpute.transformers.estimates import estimate
from oovimpute.transformers.tokenizing import Family
from oovimpute.transformers.training_set import TrainingSet

MOST_PADDING = 128


class Layers(NamedTuple):
    """A row of each for every token. `head` is None if it is tied to the input, or if there is no output layer."""

    inputs: Any
    head: Any
    bias: Any

    @classmethod
    def of(cls, model: Any) -> "Layers":
        if not hasattr(model, "get_input_embeddings"):
            raise OovImputeError(f"the model must be one of transformers, not {type(model).__name__}")
        inputs, output = model.get_input_embeddings().weight, model.get_output_embeddings()
        head = None if output is None or output.weight.data_ptr() == inputs.data_ptr() else output.weight
        for weight in [inputs, *([] if head is None else [head])]:
            if not weight.is_floating_point() or weight.is_meta or len(weight) != len(inputs):
                raise OovImputeError("the model's input and output rows must be in memory, unquantised and as many")
        return cls(inputs, head, getattr(output, "bias", None))


def _as_array(weight: Any, size: int) -> Any:
    return None if weight is None else weight[:size].detach().float().cpu().numpy()


def impute_layers(model: Any, old: Family, training: TrainingSet, sample: list[str]) -> Layers:
    """Return the new tokens' rows. The model isn't changed."""
    if len(Layers.of(model).inputs) < old.size:
        raise OovImputeError(f"the tokenizer has {old.size:,} tokens, more than the model has rows")
    inputs, head, bias = (_as_array(weight, old.size) for weight in Layers.of(model))
    of_inputs = estimate(inputs, training)
    of_head = of_inputs if head is None else estimate(head, training)
    pieces = training.pieces[len(training.hidden_ids) :]
    # A word is no likelier than its least likely piece.
    new_bias = None if bias is None else np.array([bias[ids or slice(None)].min() for ids in pieces], np.float32)
    if model.get_output_embeddings() is None or not model.can_generate() or model.config.is_encoder_decoder:
        return Layers(of_inputs.meaning, None if head is None else of_head.meaning, new_bias)

    states = calibration.hidden_states(model, old, sample)
    rows = calibration.serving_both(of_inputs.reading, of_inputs.writing, states) if head is None else of_head.writing
    known = inputs if head is None else head
    denominators = calibration.log_denominators(states, known, np.zeros(old.size, np.float32) if bias is None else bias)
    offsets = calibration.offsets_for(states @ rows.T - denominators[:, None], training.frequencies)
    if bias is None:
        rows = rows + offsets[:, None] * calibration.as_bias(states)
    new_bias = None if bias is None else offsets
    return Layers(rows, None, new_bias) if head is None else Layers(of_inputs.reading, rows, new_bias)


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
    separate = _unshared(model)
    with torch.random.fork_rng():
        model.resize_token_embeddings(size, mean_resizing=False)
    places = torch.from_numpy(sources)
    moved, fresh = (places < old_size) & (places != torch.arange(len(places))), places >= old_size
    for now, old, added in zip(Layers.of(model), before, new or (None,) * 3, strict=True):
        if now is not None:
            now[: len(places)][moved] = old[places[moved]]
            if added is not None:
                now[: len(places)][fresh] = torch.from_numpy(added).to(old)[places[fresh] - old_size]
            if size > len(places) and size != height:  # The model has learnt not to predict its old padding.
                now[len(places) :] = old[old_size:].mean(dim=0)
    # Resizing makes an untied BERT's two biases one. Only one would be saved, and the other not restored.
    for name in separate - _unshared(model):
        owner, _, attribute = name.rpartition(".")
        setattr(model.get_submodule(owner), attribute, deepcopy(model.get_parameter(name)))


def _unshared(model: Any) -> set[str]:
    named = dict(model.named_parameters(remove_duplicate=False))
    uses = Counter(map(id, named.values()))
    return {name for name, parameter in named.items() if uses[id(parameter)] == 1}
