"""Run a model on old tokens and on rows that it doesn't have yet. It is left as it was."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from oovimpute.core.devices import cpu_has_bfloat16
from oovimpute.transformers.layers import table_by_layer
from oovimpute.transformers.tokenizing import Family


class _Reached(Exception):
    """Stops a model before its output layer, which is a third of a small one's work."""


@contextmanager
def frozen(model: Any, old: Family) -> Iterator[Frozen]:
    modes = {module: module.training for module in model.modules()}
    try:
        # While any autocast is open, the inner ones keep the weights that they have cast.
        with torch.inference_mode(False), torch.no_grad(), torch.autocast("cpu", enabled=False):
            yield Frozen(model.eval(), old)
    finally:
        for module, mode in modes.items():
            module.training = mode


class Frozen:
    def __init__(self, model: Any, old: Family) -> None:
        weight, self.size = model.get_input_embeddings().weight, old.size
        self.device = weight.device
        self._mixes = self.device.type == "cpu" and cpu_has_bfloat16()
        # A CPU emulates the 16-bit types that it lacks, many times more slowly.
        is_emulated = self.device.type == "cpu" and weight.element_size() == 2
        is_emulated &= not (cpu_has_bfloat16() and weight.dtype == torch.bfloat16)
        self.model = deepcopy(model).float() if is_emulated else model
        self.is_seq2seq, self.head = bool(model.config.is_encoder_decoder), self.model.get_output_embeddings()
        self.inputs = (self.model.get_encoder() if self.is_seq2seq else self.model).get_input_embeddings()
        self.generates = self.head is not None and model.can_generate() and not self.is_seq2seq
        is_masked = self.head is not None and not self.generates and not self.is_seq2seq
        self.mask_id: int | None = old.tokenizer.mask_token_id if is_masked else None
        self.longest = getattr(model.config.get_text_config(), "max_position_embeddings", None) or -1

    def precision(self) -> torch.autocast:
        return torch.autocast("cpu", torch.bfloat16, self._mixes)

    def padded(self, sequences: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
        """Return the ids and their mask."""
        lengths = np.array([len(ids) for ids in sequences])
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.zeros(mask.shape, np.int64)
        ids[mask] = np.concatenate(sequences)
        return torch.from_numpy(ids).to(self.device), torch.from_numpy(mask).to(self.device)

    def states(self, ids: Tensor, mask: Tensor, rows: Tensor | None = None, stand_ins: Tensor | None = None) -> Tensor:
        """Return the last hidden states; of an encoder-decoder, the encoder's.

        Ids from `size` on count through `rows`. In any second table, the model finds their `stand_ins`.
        """
        if rows is None or stand_ins is None:
            return self._last_states(ids, mask)
        given: list[Tensor] = []  # As the table gets them, which may be transposed or padded.

        def stand_in(_: Any, inputs: tuple[Tensor]) -> Tensor:
            given.append(own := inputs[0].to(self.device))
            return torch.where(own >= self.size, stand_ins[(own - self.size).clamp(min=0)], own).to(inputs[0])

        def replace(_: Any, __: Any, found: Tensor) -> Tensor:
            new = (self._scale * rows[(given[-1] - self.size).clamp(min=0)]).to(found)
            return torch.where((given[-1] >= self.size)[..., None].to(found.device), new, found)

        with ExitStack() as hooks:
            for table in filter(None, [self.inputs, table_by_layer(self.model)]):
                hooks.enter_context(table.register_forward_pre_hook(stand_in))
            hooks.enter_context(self.inputs.register_forward_hook(replace))
            return self._last_states(ids, mask)

    def _last_states(self, ids: Tensor, mask: Tensor) -> Tensor:
        if self.head is not None and not self.is_seq2seq:
            return self.head_states(ids, mask)
        body = self.model.get_encoder() if self.is_seq2seq else self.model.base_model
        with self.precision():
            return body(input_ids=ids, attention_mask=mask.long(), **self._uncached)[0].to(self.device, torch.float32)

    def head_states(self, ids: Tensor, mask: Tensor) -> Tensor:
        """Return what the output layer is given. An encoder-decoder is made to copy its input."""

        def reached(_: Any, inputs: tuple[Tensor]) -> None:
            raise _Reached(inputs[0].to(self.device, torch.float32))

        with self.head.register_forward_pre_hook(reached), self.precision():
            try:
                self._call(ids, mask)
            except _Reached as states:
                return states.args[0]
        raise RuntimeError("the model didn't use its output layer")

    def _call(self, ids: Tensor, mask: Tensor) -> Any:
        more = {"decoder_input_ids": ids.roll(1, dims=1)} if self.is_seq2seq else {}
        return self.model(input_ids=ids, attention_mask=mask.long(), **self._uncached, **more)

    @cached_property
    def _uncached(self) -> dict[str, bool]:
        return {"use_cache": False} if self.generates or self.is_seq2seq else {}

    @cached_property
    def _scale(self) -> Tensor:
        """What the table multiplies its rows by, as Gemma's does."""
        table = self.inputs
        ids = torch.arange(self.size, device=self.device)[-16:]
        with torch.no_grad():
            return table.forward(ids).float().norm() / table.weight[ids].float().norm()

    @cached_property
    def is_causal(self) -> bool:
        """Whether a token's state is blind to what follows. A decoder may come without its output layer."""
        if self.head is not None or self.is_seq2seq:
            return self.generates
        texts = self.size - 1 - torch.tensor([[[0, 1, 2]], [[0, 1, 3]]], device=self.device)
        first, second = (self.states(ids, torch.ones_like(ids))[0, 0] for ids in texts)
        return torch.equal(first, second)

    @cached_property
    def _scale_and_cap(self) -> tuple[float, float]:
        """Granite and Cohere scale the output layer's values, and Gemma caps them. Some made-up values tell how."""
        made_up = torch.tensor([0, 2.0**-4, 2.0**15], device=self.device)[None, :, None]
        ids = torch.full((1, 3), self.size - 1, device=self.device)
        with self.head.register_forward_hook(lambda _, __, values: made_up.to(values).expand_as(values).clone()):
            zero, small, large = self._call(ids, torch.ones_like(ids)).logits[0, :, self.size - 1].tolist()
        scale = (small - zero) * 2**4
        return scale, large - zero if large - zero < 0.5 * scale * 2**15 else 0.0

    @property
    def logit_scale(self) -> float:
        return self._scale_and_cap[0]

    def real_logits(self, values: Tensor) -> Tensor:
        """Return what the model makes of its output layer's values."""
        scale, cap = self._scale_and_cap
        logits = values.float() if scale == 1 else values.float() * scale
        return cap * torch.tanh(logits / cap) if cap else logits

    def old_logits(self, states: Tensor) -> Tensor:
        with self.precision():
            return self.real_logits(self.head(states.to(self.head.weight))[..., : self.size]).to(self.device)
