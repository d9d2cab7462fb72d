"""A bidirectional GRU that ignores padding."""

from typing import Any

import torch
from torch import Tensor, nn

MOST_UNITS = 30  # Up to here `_Recurrence` trains 1.7 to 2.2 times as fast as torch's loop. At 128 it is slower.


class BiGRU(nn.Module):
    """Two GRUs, the second on each comment reversed within its own length: exact, without the cost of packing."""

    def __init__(self, inputs: int, units: int) -> None:
        super().__init__()
        self.ahead, self.back = (nn.GRU(inputs, units, batch_first=True) for _ in range(2))

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        count, steps, _ = values.shape
        mirrored = (mask.sum(dim=1) - 1 - torch.arange(steps, device=mask.device)) % steps
        places = (mirrored + steps * torch.arange(count, device=mask.device)[:, None]).flatten()

        def mirror(sequence: Tensor) -> Tensor:
            return sequence.flatten(0, 1).index_select(0, places).view(count, steps, -1)

        if values.is_cuda or self.ahead.hidden_size > MOST_UNITS:
            ahead, back = self.ahead(values)[0], self.back(mirror(values))[0]
        else:
            both = (self.ahead, self.back)
            first, second = (nn.functional.linear(values, gru.weight_ih_l0, gru.bias_ih_l0) for gru in both)
            gates = torch.stack([first.permute(1, 2, 0), mirror(second).permute(1, 2, 0)], dim=1)
            weights, biases = (
                torch.stack([getattr(gru, name) for gru in both]) for name in ("weight_hh_l0", "bias_hh_l0")
            )
            ahead, back = _Recurrence.apply(gates, weights, biases).permute(1, 3, 0, 2)
        return torch.cat([ahead, mirror(back)], dim=2)


class _Recurrence(torch.autograd.Function):
    """The GRU's loop over time, for a CPU, where torch's own spends most of its time starting tiny operations.

    Both directions step together, and the backward pass does all that it can for every step at once. Tensors are
    (time, direction, features, batch), with features in torch's order: reset, update, new.
    """

    @staticmethod
    def forward(context: Any, gates: Tensor, weights: Tensor, biases: Tensor) -> Tensor:
        units, gates, hidden = weights.shape[2], gates.clone(), torch.empty_like(gates)
        states = gates.new_zeros((len(gates) + 1, 2, units, gates.shape[3]))
        parts = (*gates.split(units, dim=2), gates[:, :, : 2 * units], hidden, *hidden.split(2 * units, dim=2))
        state, biases = states[0], biases[..., None]
        for reset, update, new, switches, own, own_switches, own_new, after in zip(*parts, states[1:], strict=True):
            torch.baddbmm(biases, weights, state, out=own)
            switches.add_(own_switches).sigmoid_()
            state = torch.lerp(new.addcmul_(reset, own_new).tanh_(), state, update, out=after)
        context.save_for_backward(gates, hidden, states, weights)
        return states[1:]

    @staticmethod
    def backward(context: Any, outer: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        gates, hidden, states, weights = context.saved_tensors
        reset, update, new = gates.chunk(3, dim=2)
        # How each state moves with what goes into its gates. The loop only has to scale these.
        by_new = (1 - update) * (1 - new * new)
        by_reset = by_new * hidden.chunk(3, dim=2)[2] * reset * (1 - reset)
        slopes = torch.stack([by_reset, (states[:-1] - new) * update * (1 - update), by_new * reset], dim=2)
        totals, carried = outer.clone(memory_format=torch.contiguous_format), torch.zeros_like(states[0])
        flat, turned = slopes.flatten(2, 3), weights.mT.contiguous()
        for total, wide, slope, joined, kept in reversed(
            list(zip(totals, totals[:, :, None], slopes, flat, update, strict=True))
        ):
            total.add_(carried)
            slope.mul_(wide)
            carried = (total * kept).baddbmm_(turned, joined)
        of_weights, of_biases = (flat @ states[:-1].mT).sum(dim=0), flat.sum(dim=(0, 3))
        slopes[:, :, 2] = by_new * totals
        return flat, of_weights, of_biases
