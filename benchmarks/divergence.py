"""How far a generating model's predictions move after a new token."""

from typing import Any

import torch

FOLLOWING = 10


def _predictions(model: Any, tokenizer: Any, text: str) -> tuple[list[int], dict[int, int], torch.Tensor]:
    """Return a text's ids, the token that ends at each character, and the states that the output layer is given."""
    found = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)
    ends = {end: at for at, (_, end) in enumerate(found["offset_mapping"])}
    return found["input_ids"], ends, model.base_model(torch.tensor([found["input_ids"]]))[0][0]


@torch.no_grad()
def divergences(
    original: Any, old: Any, changed: dict[str, tuple[Any, Any]], texts: list[str]
) -> dict[str, list[float]]:
    """Return each (model, tokenizer)'s mean KL divergence over the ten tokens after each text's first new word.

    The first tokenizer says where that is. A new token's chance counts as its first piece's, which starts alike.
    """
    firsts = {
        name: torch.tensor(
            [old.encode(own.decode([n]), add_special_tokens=False)[0] for n in range(len(old), len(own))]
        )
        for name, (_, own) in changed.items()
    }
    results: dict[str, list[float]] = {name: [] for name in changed}
    for text in texts:
        found = next(iter(changed.values()))[1](text, add_special_tokens=False, return_offsets_mapping=True)
        start = next((at for at, number in enumerate(found["input_ids"]) if at and number >= len(old)), None)
        if start is None or len(ends := [end for _, end in found["offset_mapping"][start:]]) <= FOLLOWING:
            continue
        text, ends = text[: ends[FOLLOWING]], ends[:FOLLOWING]
        _, places, states = _predictions(original, old, text)
        runs = {name: _predictions(model, own, text) for name, (model, own) in changed.items()}
        ends = [end for end in ends if end in places and all(end in run[1] for run in runs.values())]
        truth = original.lm_head(states[[places[end] for end in ends]]).float()[:, : len(old)].log_softmax(dim=1)
        for name, (_, own_places, own_states) in runs.items():
            chances = changed[name][0].lm_head(own_states[[own_places[end] for end in ends]]).float().softmax(dim=1)
            folded = chances[:, : len(old)].index_add(1, firsts[name], chances[:, len(old) : len(changed[name][1])])
            results[name].append(float((truth.exp() * (truth - folded.clamp(min=1e-30).log())).sum(dim=1).mean()))
    return results
