"""A pretrained encoder: its inputs, with its own special tokens, and its hidden states."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from competitions.common.cache import Arrays, key_of
from competitions.quest.truncation import padded, share_out
from oovimpute import OovImputeError

SPECIAL = -1  # In `owners`: a special token. 0 is padding, and 1 onwards the texts.
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


@dataclass(frozen=True)
class Encoder:
    """A model's name or folder, and a hash of its weights and tokenizer for the cache's keys."""

    source: str
    fingerprint: str

    @classmethod
    def open(cls, source: str) -> Encoder:
        source = str(Path(source).absolute()) if Path(source).is_dir() else source
        torch.manual_seed(0)  # For any layer that the checkpoint lacks.
        try:
            model, tokenizer = cls(source, "").model(), cls(source, "").tokenizer()
        except (OSError, ValueError) as error:
            raise OovImputeError(f"Can't load {source}: {str(error).splitlines()[0]}") from error
        weights = [tensor.numpy() for tensor in model.state_dict().values()]
        return cls(source, key_of(weights, model.config.to_diff_dict(), tokenizer.backend_tokenizer.to_str()))

    def model(self) -> Any:
        """Return fresh weights."""
        return transformers.AutoModel.from_pretrained(self.source, dtype=torch.float32)

    def tokenizer(self) -> Any:
        return transformers.AutoTokenizer.from_pretrained(self.source)


def encode(tokenizer: Any, texts: Sequence[Sequence[str]], max_tokens: int) -> Arrays:
    """Lay out one text, or a pair whose second is the last of the columns `texts` and whose first is all the others.

    `tokens` holds each id plus 1, `owners` the text that each came from, and `summary` where the class token is.
    """
    # The tokenizer shows its layout on a sample: BERT's class token comes first, XLNet's last, and RoBERTa has two
    # separators.
    sample = tokenizer(*["a", "a"][: len(texts)], return_token_type_ids=True)
    layout = list(zip(sample.sequence_ids(), sample["input_ids"], sample["token_type_ids"], strict=True))
    layout = [slot for at, slot in enumerate(layout) if slot[0] is None or not at or slot[0] != layout[at - 1][0]]
    room = min(max_tokens, tokenizer.model_max_length) - sum(segment is None for segment, _, _ in layout)
    members = [range(max(len(texts) - 1, 1)), [len(texts) - 1]]
    columns = [tokenizer(list(column), add_special_tokens=False)["input_ids"] for column in texts]
    special = set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}  # Users may have typed "[SEP]".

    def lay_out(row: Sequence[list[int]]) -> list[tuple[int, int, int]]:
        kept = share_out([[number for number in ids if number not in special] for ids in row], room)
        slots = (
            [(own + 1, kind, SPECIAL)]
            if segment is None
            else [(n + 1, kind, m + 1) for m in members[segment] for n in kept[m]]
            for segment, own, kind in layout
        )
        return list(chain.from_iterable(slots))

    rows = [np.array(lay_out(row)).T for row in zip(*columns, strict=True)]
    tokens, types, owners = (padded([row[field] for row in rows], max_tokens) for field in range(3))
    comes_last = layout[-1][1] == tokenizer.cls_token_id
    summary = (np.count_nonzero(tokens, axis=1) - 1) * comes_last
    return {"tokens": tokens, "types": types.astype(np.int8), "owners": owners.astype(np.int8), "summary": summary}


class _Float32Attention(TorchFunctionMode):
    """torch's attention for CPUs trains much more slowly in bfloat16."""

    def __torch_function__(self, function: Any, _: Any, arguments: Any = (), options: Any = None) -> Any:
        if function is not nn.functional.scaled_dot_product_attention or not arguments[0].is_cpu:
            return function(*arguments, **options or {})
        with torch.autocast("cpu", enabled=False):
            return function(*(own.float() for own in arguments[:3]), *arguments[3:], **options or {})


class HiddenStates(nn.Module):
    """Every layer's weighted sums of its tokens: (batch, layers, sums, width)."""

    mixes_on_cpu = True

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model, self.takes_types = model, "token_type_ids" in inspect.signature(model.forward).parameters
        self.layers, self.width = model.config.num_hidden_layers + 1, model.config.hidden_size

    def forward(self, tokens: Tensor, types: Tensor, weights: Tensor) -> Tensor:
        mask = tokens > 0
        ids = torch.where(mask, tokens - 1, self.model.config.pad_token_id or 0)
        more = {"token_type_ids": types[:, : tokens.shape[1]]} if self.takes_types else {}
        with _Float32Attention():
            states = self.model(ids, attention_mask=mask.long(), output_hidden_states=True, **more).hidden_states
        weights = weights[..., : tokens.shape[1]].float()
        weights = weights / weights.sum(dim=2, keepdim=True).clamp(min=1)
        return torch.stack([weights @ state for state in states], dim=1)
