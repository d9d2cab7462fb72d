"""Make a generating model predict its new tokens about as often as they occur. Nothing is trained."""

from typing import Any

import numpy as np
import torch
from scipy.optimize import brentq
from scipy.special import expit, logsumexp

from oovimpute.transformers.tokenizing import Family

SAMPLE_TOKENS, WINDOW = 2048, 64
LIKELIEST_TOKENS = 4096  # Enough of the output layer to tell a softmax's denominator.
STRONG_AXES = 30
# Of their frequency in the corpus. Words that are chosen for it come in bursts, and are rarer in other texts.
MASS = 0.5


class _Reached(Exception):
    """Stops a model before its output layer, which is a third of a small one's work."""


@torch.no_grad()
def hidden_states(model: Any, family: Family, texts: list[str]) -> np.ndarray:
    """Return what the output layer is given, for a few thousand tokens of the texts."""
    window = min(WINDOW, getattr(model.config, "max_position_embeddings", None) or WINDOW)
    start = [family.tokenizer.bos_token_id] if family.tokenizer.bos_token_id is not None else []
    rows = [[*start, *ids][:window] for ids in family.encode(texts) if ids]
    rows.sort(key=len, reverse=True)  # Full windows first: padding would be wasted work.
    rows = rows[: 1 + np.searchsorted(np.cumsum([len(row) for row in rows]), SAMPLE_TOKENS)]
    lengths, device = torch.tensor([len(row) for row in rows]), model.get_input_embeddings().weight.device
    ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], batch_first=True)
    mask = torch.arange(ids.shape[1]) < lengths[:, None]

    def reached(_: Any, inputs: tuple[torch.Tensor]) -> None:
        raise _Reached(inputs[0].float().cpu()[mask].numpy())

    modes = {module: module.training for module in model.modules()}
    with model.get_output_embeddings().register_forward_pre_hook(reached):
        try:
            model.eval()(input_ids=ids.to(device), attention_mask=mask.long().to(device), use_cache=False)
        except _Reached as states:
            return states.args[0]
        finally:
            for module, mode in modes.items():
                module.training = mode
    raise RuntimeError("the model didn't use its output layer")


def serving_both(reading: np.ndarray, writing: np.ndarray, states: np.ndarray) -> np.ndarray:
    """Return rows for a tied layer. The states vary along few axes, and only those matter much to the output."""
    centred = states - states.mean(axis=0)
    spectrum, axes = np.linalg.eigh(centred.T @ centred)
    halfway = spectrum[-1 - min(STRONG_AXES, len(states) // 40, len(spectrum) // 24)]
    return reading + ((writing - reading) @ axes * (spectrum / (spectrum + halfway + 1e-9))) @ axes.T


def log_denominators(states: np.ndarray, rows: np.ndarray, bias: np.ndarray) -> np.ndarray:
    likeliest = np.argsort(-(rows @ states.mean(axis=0) + bias))[:LIKELIEST_TOKENS]
    return torch.from_numpy(states @ rows[likeliest].T + bias[likeliest]).logsumexp(dim=1).numpy()


def offsets_for(logits: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """Return what to add to each new token's logits, which are given against the old tokens' denominator."""
    offsets = np.log(frequencies) - logsumexp(logits, axis=0)
    together, wanted = logsumexp(logits + offsets, axis=1), MASS * min(frequencies.sum(), 1)
    return (offsets + brentq(lambda shift: expit(together + shift).mean() - wanted, -1e4, 1e4)).astype(np.float32)


def as_bias(states: np.ndarray) -> np.ndarray:
    """Return a short row whose product with any state is near 1. Adding it does what a bias would."""
    moments = states.T.astype(np.float64) @ states / len(states)
    penalty = 3e-4 * np.trace(moments) / len(moments) + 1e-12
    return np.linalg.solve(moments + penalty * np.eye(len(moments)), states.mean(axis=0)).astype(np.float32)
