"""Move new input rows until the frozen model's last states are those that the old pieces gave.

This is Token Distillation (Dobler et al., 2025), with guards for a row that is also its token's output row.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from oovimpute.core.runtime import progress_bar, spans
from oovimpute.transformers.passages import Passage, Passages
from oovimpute.transformers.running import Frozen

BATCH_TOKENS, MOST_STEPS, MOMENTUM = 1536, 32, 0.5
CAUSAL_STEP, STEP = 0.15, 0.3  # The first step, as a share of a usual row's length.
MASKED, UNMASKED_WEIGHT = 0.4, 0.5  # For a model that fills masks, whose other states hardly draw on their context.
POOLED_WEIGHT, FIRST_WEIGHT = 5.0, 0.1  # Of a bare encoder's mean state and its class token's, against all tokens'.
# A tied token's logit should stay this far under its first piece's, or else under that of the token that does follow.
UNDER_FIRST, UNDER_NEXT, EXCESS_WEIGHT = 2.0, 6.0, 0.02
SHORTFALL_WEIGHT = 0.1  # But where the word comes next, its logit should reach its first piece's.
MOST_PADDING = 150  # Tokens. Another batch costs about as much.
MEASURED = 3  # Passages of each token that are kept back, to measure its drift on.
LOSS_SCALE = 64  # Keeps float16 gradients from vanishing.


class Guard(NamedTuple):
    """What keeps tied rows fit for the output layer."""

    shift: Callable[[Tensor], Tensor]  # Moves them to where their tokens are as likely as before.
    damping: Tensor  # A matrix that takes out of a step what would change their logits most.


class Batch(NamedTuple):
    new: tuple[Tensor, Tensor]  # Ids and their mask,
    old: tuple[Tensor, Tensor]  # and the same in old tokens.
    firsts: Tensor  # Each token's first and last old piece.
    lasts: Tensor
    weights: Tensor  # Of each token's state.
    rows: list[int]  # That each passage was chosen for.


class Refiner:
    def __init__(self, model: Frozen, passages: Passages, pieces: list[list[int]], seed: int) -> None:
        self._model, self._passages, self._pieces, self._rng = model, passages, pieces, np.random.default_rng(seed)
        self._stand_ins = torch.tensor([own[-1] if own else 0 for own in pieces], device=model.device)
        self._pools = not model.is_causal and model.mask_id is None
        old = model.inputs.weight[: model.size : model.size // 8192 + 1].detach().float()
        self._blank = old.mean(dim=0)
        self._step = (CAUSAL_STEP if model.is_causal else STEP) * (old - self._blank).norm(dim=1).median()

    def refine(
        self, rows: Tensor, chosen: list[int], count: int, guard: Guard | None, are_parts: bool
    ) -> tuple[Tensor, np.ndarray]:
        """Return the rows with the `chosen` ones refined on `count` passages each, and the drift of those."""
        passages, active = self._passages.of(chosen, count + MEASURED * (not are_parts), are_parts), set(chosen)
        steps, direction = min(count, MOST_STEPS), torch.zeros_like(rows)
        writes = guard is not None and self._model.generates
        with progress_bar("Refining", len(chosen) * count, " passages") as advance:
            for step in range(steps):
                slope, given = torch.zeros_like(rows), rows.clone().requires_grad_()
                for batch in self._batches([p for own in passages for p in own[step:count:steps]], active):
                    wanted = self._model.states(*batch.old)
                    with torch.enable_grad():
                        loss = LOSS_SCALE * self._losses(batch, given, wanted, writes).sum()
                    slope += torch.autograd.grad(loss, given)[0].nan_to_num(0, 0, 0)
                    advance(len(batch.rows))
                if guard is not None:
                    with torch.enable_grad():
                        slope = torch.autograd.grad(guard.shift(given), given, slope)[0].detach() @ guard.damping
                direction.lerp_(torch.nn.functional.normalize(slope, dim=1), 1 - MOMENTUM)
                rows = rows - self._step * (1 - step / steps) * direction
                rows = rows if guard is None else guard.shift(rows)
        if are_parts:  # Nobody reads their drift.
            return rows, np.full(len(chosen), np.nan)
        return rows, self._drift(rows, [passage for own in passages for passage in own[count:]])[chosen]

    def _drift(self, rows: Tensor, passages: list[Passage]) -> np.ndarray:
        """Return each row's loss, as a share of a blank row's."""
        sums = np.zeros((2, len(rows)))
        for batch in self._batches(passages, set()):
            wanted = self._model.states(*batch.old)
            for own, tried in zip(sums, (rows, self._blank.expand_as(rows)), strict=True):
                np.add.at(own, batch.rows, self._losses(batch, tried, wanted).cpu().numpy())
        return sums[0] / sums[1].clip(min=1e-12)

    def _batches(self, passages: list[Passage], active: set[int]) -> Iterator[Batch]:
        laid_out = sorted((self._lay_out(passage, active) for passage in passages), key=lambda own: len(own[1]))
        for span in _batch_spans([len(own[1]) for own in laid_out]):
            new, old, firsts, lasts, weights, rows = zip(*laid_out[span], strict=True)
            pad, wide = self._model.padded, pad_sequence(list(map(torch.tensor, weights)), batch_first=True)
            yield Batch(pad(new), pad(old), pad(firsts)[0], pad(lasts)[0], wide.to(self._model.device), list(rows))

    def _lay_out(self, passage: Passage, active: set[int]) -> tuple:
        """Return a `Batch`'s fields for one passage. Other new tokens stand as their old pieces, unless `active`."""
        model, (ids, focus) = self._model, passage
        new, old, firsts, weights = list[int](), list[int](), list[int](), list[float]()
        for at, number in enumerate(ids):
            pieces = [number] if number < model.size else self._pieces[number - model.size]
            is_new, weight = at == focus or number - model.size in active, float(at >= focus or not model.is_causal)
            if model.mask_id is not None:
                is_masked = not is_new and 0 < at < len(ids) - 1 and self._rng.random() < MASKED
                pieces, weight = ([model.mask_id], 1.0) if is_masked else (pieces, UNMASKED_WEIGHT)
            own = [number] if is_new else pieces
            firsts += range(len(old), len(old) + len(own))
            new, old, weights = new + own, old + pieces, weights + [weight] * len(own)
        return new, old, firsts, [at - 1 for at in [*firsts[1:], len(old)]], weights, ids[focus] - model.size

    def _losses(self, batch: Batch, rows: Tensor, old_states: Tensor, writes: bool = False) -> Tensor:
        """Return each passage's loss. A new token's state should be its pieces' mean, or in a decoder the last's."""
        model, (ids, mask), old_mask = self._model, batch.new, batch.old[1]
        states, places = model.states(ids, mask, rows, self._stand_ins), torch.arange(old_mask.shape[1]).to(ids)
        firsts = batch.lasts if model.is_causal else batch.firsts
        is_piece = (places >= firsts[..., None]) & (places <= batch.lasts[..., None])
        wanted = is_piece / is_piece.sum(dim=2, keepdim=True) @ old_states
        # A few dimensions of a decoder's states are far larger than the rest, and say little.
        distances = ((states - wanted).square() / (old_states[old_mask].var(dim=0, correction=0) + 1e-6)).mean(dim=2)
        losses = (distances * batch.weights).sum(dim=1)
        if self._pools:
            means = [(own * inside[..., None]).sum(dim=1) for own, inside in ((states, mask), (old_states, old_mask))]
            pooled = 2 - 2 * torch.cosine_similarity(means[0], means[1])
            return losses / mask.sum(dim=1) + POOLED_WEIGHT * pooled + FIRST_WEIGHT * distances[:, 0]
        return losses + self._output_loss(batch, rows, states, wanted) if writes else losses

    def _output_loss(self, batch: Batch, rows: Tensor, states: Tensor, wanted: Tensor) -> Tensor:
        """Return how far each passage's tied row is from being predicted where its word comes next, and only there.

        A row that says all that its word means is also like the states after it, and the model would repeat it.
        """

        def logits(given: Tensor, outputs: Tensor) -> Tensor:
            return self._model.real_logits((given * outputs.to(given)).sum(dim=2))

        table, (ids, mask) = self._model.head.weight.detach(), batch.new
        own = logits(states, rows[batch.rows, None])
        first = logits(wanted, table[[self._pieces[row][0] for row in batch.rows], None])
        following = logits(wanted, table[batch.old[0].roll(-1, dims=1).gather(1, batch.lasts)])
        excess = (own - torch.maximum(first - UNDER_FIRST, following - UNDER_NEXT)).relu().square()
        is_next = ids.roll(-1, dims=1) == self._model.size + torch.tensor(batch.rows).to(ids)[:, None]
        return (torch.where(is_next, SHORTFALL_WEIGHT * (first - own).relu(), EXCESS_WEIGHT * excess) * mask).sum(dim=1)


def _batch_spans(lengths: list[int]) -> Iterator[slice]:
    """Cut rising lengths into batches. A few words' passages would fit in one, but half of it would be padding."""
    for span in spans(len(lengths), BATCH_TOKENS * len(lengths) // sum(lengths)):
        own = np.array(lengths[span])
        saved = np.arange(1, len(own) + 1) * (own[-1] - own)  # By a cut after each.
        cut = span.start + int(saved.argmax()) + 1
        yield from [slice(span.start, cut), slice(cut, span.stop)] if saved.max() > MOST_PADDING else [span]
