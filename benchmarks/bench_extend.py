"""Add a corpus's words to a model in several ways, and measure each one's time and what it changes on other text.

python benchmarks/bench_extend.py openai-community/gpt2 train.csv test.csv --column question_body --column answer

FOCUS needs the package `deepfocus`.
"""

import argparse
import html
import os
import tempfile
from collections.abc import Callable, Iterable
from copy import deepcopy
from functools import partial
from math import log
from pathlib import Path
from random import Random
from time import perf_counter
from typing import Any, NamedTuple

import torch
import transformers
from divergence import divergences
from measure import print_table, read_texts

from oovimpute.transformers import extend

CHARACTERS, MASKED, OURS, UNREFINED = 600, 0.15, "extend", "extend, refine=0"


class Passage(NamedTuple):
    ids: list[int]
    places: list[int]  # Where the model is scored,
    answers: list[int]  # and on what.


def causal_passages(text: str, *tokenizers: Any) -> list[Passage]:
    rows = ([own.bos_token_id, *own(text, add_special_tokens=False)["input_ids"]] for own in tokenizers)
    return [Passage(ids[:-1], list(range(len(ids) - 1)), ids[1:]) for ids in rows]


def masked_passages(text: str, *tokenizers: Any) -> list[Passage]:
    """Mask the same old tokens for all."""
    encodings = [own(text, return_offsets_mapping=True) for own in tokenizers]
    tokens, rng = [list(zip(own["offset_mapping"], own["input_ids"], strict=True)) for own in encodings], Random(text)
    chosen = [token for token in tokens[0][1:-1] if all(token in own for own in tokens) and rng.random() < MASKED]
    mask, answers = tokenizers[0].mask_token_id, [number for _, number in chosen]
    return [
        Passage([mask if t in chosen else t[1] for t in own], [own.index(t) for t in chosen], answers) for own in tokens
    ]


def predict(model: Any, passage: Passage, old_size: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the output layer's inputs at the scored places, and the old tokens' part of the softmax's denominator."""
    kept = []

    def narrow(_: Any, inputs: tuple[torch.Tensor]) -> tuple[torch.Tensor]:
        kept.append(inputs[0][0, passage.places])
        return (kept[0],)

    with model.get_output_embeddings().register_forward_pre_hook(narrow):
        logits = model(torch.tensor([passage.ids])).logits
    return kept[0], logits[:, :old_size].logsumexp(dim=1)


def loss(model: Any, passage: Passage, old_size: int, states: torch.Tensor, denominator: torch.Tensor) -> float:
    head = model.get_output_embeddings()
    bias = torch.zeros(len(head.weight)) if head.bias is None else head.bias
    new = (states @ head.weight[old_size:].T + bias[old_size:]).logsumexp(dim=1)
    right = (states * head.weight[passage.answers]).sum(dim=1) + bias[passage.answers]
    return float((torch.logaddexp(denominator, new) - right).sum())


def mean_resizing(model: Any, old: Any, new: Any, _: list[str]) -> None:
    model.resize_token_embeddings(len(new), mean_resizing=True)


def mean_of_pieces(model: Any, old: Any, new: Any, _: list[str]) -> None:
    model.resize_token_embeddings(len(new), mean_resizing=False)
    head = model.get_output_embeddings()
    for number in range(len(old), len(new)):
        pieces = old(new.decode([number]), add_special_tokens=False)["input_ids"]
        for rows in (model.get_input_embeddings().weight, head.weight, *([] if head.bias is None else [head.bias])):
            rows[number] = rows[pieces].mean(dim=0)


def focus(model: Any, old: Any, new: Any, texts: list[str]) -> None:
    """With its defaults, which fill the input rows. A bias is left to mean resizing."""
    from deepfocus import FOCUS

    (path := Path(os.environ["XDG_CACHE_HOME"], "corpus.txt")).write_text("\n".join(texts), encoding="utf-8")
    rows = FOCUS(new, old, model.get_input_embeddings().weight, target_training_data_path=str(path), verbosity="silent")
    mean_resizing(model, old, new, texts)
    model.get_input_embeddings().weight[len(old) :] = rows[len(old) :]


PEERS: dict[str, Callable[..., None]] = {
    "mean resizing": mean_resizing,
    "mean of the pieces": mean_of_pieces,
    "FOCUS": focus,
}


def timed(function: Callable[..., Any], *arguments: Any) -> float:
    start = perf_counter()
    function(*arguments)
    return perf_counter() - start


def score(
    unchanged: Any, models: dict[str, Any], passages: Iterable[list[Passage]], old_size: int
) -> dict[str, torch.Tensor]:
    """Return each model's loss on each passage, in nats."""
    losses: dict[str, list[float]] = {name: [] for name in ["unchanged", *models]}
    for before, *afters in passages:
        plain = predict(unchanged, before, old_size)
        losses["unchanged"].append(loss(unchanged, before, old_size, *plain))
        for (name, model), after in zip(models.items(), afters, strict=True):
            # Without a new token in it, a passage has the same states in all.
            own = plain if before == after else predict(model, after, old_size)
            losses[name].append(loss(model, after, old_size, *own))
    return {name: torch.tensor(own, dtype=torch.float64) for name, own in losses.items()}


@torch.no_grad()
def main(arguments: argparse.Namespace) -> None:
    texts, held = (
        [html.unescape(text) for text in read_texts(p, arguments.column)]
        for p in (arguments.corpus, arguments.held_out)
    )
    held = sorted(set(held) - set(texts))
    held = [text[:CHARACTERS].rsplit(" ", 1)[0] for text in Random(0).sample(held, min(arguments.passages, len(held)))]
    old, new, spare = (transformers.AutoTokenizer.from_pretrained(arguments.model) for _ in range(3))
    is_masked = old.mask_token is not None
    kind = transformers.AutoModelForMaskedLM if is_masked else transformers.AutoModelForCausalLM
    unchanged = kind.from_pretrained(arguments.model, dtype=torch.float32)
    extend(deepcopy(unchanged), deepcopy(old), texts[:200], 10, refine=0)  # Imports, and compiles if it must.
    if "FOCUS" in arguments.peers:
        import deepfocus  # noqa: F401
    changed = {name: (deepcopy(unchanged), new) for name in [OURS, *arguments.peers]} | {
        UNREFINED: (deepcopy(unchanged), spare)
    }
    seconds = {OURS: timed(extend, *changed[OURS], texts, arguments.tokens)}
    seconds[UNREFINED] = timed(partial(extend, refine=0), *changed[UNREFINED], texts, arguments.tokens)
    seconds |= {name: timed(PEERS[name], changed[name][0], old, new, texts) for name in arguments.peers}
    print(seconds, flush=True)

    held, cut = list(filter(str.strip, held)), masked_passages if is_masked else causal_passages
    passages = [cut(text, old, *(own for _, own in changed.values())) for text in held]
    losses = score(unchanged, {name: model for name, (model, _) in changed.items()}, passages, len(old))
    unit = sum(len(own[0].answers) for own in passages) if is_masked else len("".join(held).encode()) * log(2)
    moved = {} if is_masked else divergences(unchanged, old, changed, held)
    rows = [
        [
            name,
            with_margin((losses[name] - losses["unchanged"]) * len(held) / unit),
            with_margin(moved.get(name, [])),
            f"{seconds[name]:.1f}",
        ]
        for name in changed
    ]
    loss = f"{'nats a masked token' if is_masked else 'bits a byte'} added to {losses['unchanged'].sum() / unit:.4f}"
    print_table([arguments.model, loss, "KL after a new word", "seconds"], rows)
    print(f"{len(held)} passages, {sum(own[0] != own[1] for own in passages)} of them with new tokens")


def with_margin(values: Any) -> str:
    values = torch.as_tensor(values)
    return f"{values.mean():.4f} ± {1.96 * values.std() / len(values) ** 0.5:.4f}" if len(values) else ""


def run() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("held_out", type=Path)
    parser.add_argument("--column", action="append", default=[])
    parser.add_argument("--tokens", type=int, default=1000)
    parser.add_argument("--passages", type=int, default=400)
    parser.add_argument("--peers", nargs="*", choices=list(PEERS), default=list(PEERS))
    with tempfile.TemporaryDirectory() as cache:  # FOCUS would otherwise reuse its last run's work.
        os.environ |= {"XDG_CACHE_HOME": cache, "HF_DATASETS_CACHE": cache}
        main(parser.parse_args())


if __name__ == "__main__":
    run()
