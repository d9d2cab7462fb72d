"""Keep a model's new tokens about as likely as they should be, whatever else their rows are made to do."""

import numpy as np
import torch
from scipy.optimize import brentq
from torch import Tensor

from oovimpute.transformers.running import Frozen
from oovimpute.transformers.training_set import Text, in_old_ids

SAMPLE_TOKENS, WINDOW = 2048, 64
STRONG_AXES = 30
# Of their frequency in the corpus. Words that are chosen for it come in bursts, and are rarer in other texts.
MASS = 0.5
MASKED = 0.3


def sample_windows(model: Frozen, text: Text, pieces: list[list[int]], start: list[int], seed: int) -> list[list[int]]:
    """Return a few thousand tokens of the corpus, in the old ids."""
    window, windows = min(WINDOW, model.longest - 2) if model.longest > 0 else WINDOW, []
    for at in np.random.default_rng(seed).integers(len(text.ids), size=SAMPLE_TOKENS // WINDOW).tolist():
        ids = text.ids[min(at, max(len(text.ids) - window, 0)) :][:window].tolist()
        windows.append([*start, *in_old_ids(ids, pieces, model.size), 0][:window])
    return windows


class Calibration:
    """What the output layer is given on a sample of the corpus, and the old tokens' part of the softmax there."""

    def __init__(self, model: Frozen, windows: list[list[int]]) -> None:
        self.model, (ids, mask) = model, model.padded(windows)
        scored = mask
        if model.mask_id is not None:
            scored = mask & (torch.rand(mask.shape, generator=torch.Generator().manual_seed(0)) < MASKED).to(mask)
            ids = ids.masked_fill(scored, model.mask_id)
        self.states = model.head_states(ids, mask)[scored]
        self.denominators = torch.cat([model.old_logits(part).logsumexp(dim=1) for part in self.states.split(256)])
        self._strong_axes = min(STRONG_AXES, len(self.states) // 40, self.states.shape[1] // 24)
        # A short row whose product with any state is near 1. Adding it does what a bias would.
        wide = self.states.cpu().double()
        moments = wide.T @ wide / len(wide)
        ridge = (3e-4 * moments.trace() / len(moments) + 1e-12) * torch.eye(len(moments))
        self.as_bias = torch.linalg.solve(moments + ridge, wide.mean(dim=0)).to(self.states)

    def serving_both(self, reading: np.ndarray, writing: np.ndarray) -> np.ndarray:
        """Return rows for a tied layer. The states vary along few axes, and only those matter much to the output."""
        centred = (self.states - self.states.mean(dim=0)).cpu().numpy()
        spectrum, axes = np.linalg.eigh(centred.T @ centred)
        halfway = spectrum[-1 - self._strong_axes]
        return reading + ((writing - reading) @ axes * (spectrum / (spectrum + halfway + 1e-9))) @ axes.T

    def damping(self) -> Tensor:
        """Return a matrix that takes the states' strong axes out of a step. Along them, a logit can run wild."""
        spectrum, axes = torch.linalg.eigh((self.states.T @ self.states).cpu())
        halfway = spectrum[-1 - self._strong_axes].clamp(min=0) + 1e-9
        return ((axes * (halfway / (spectrum.clamp(min=0) + halfway))) @ axes.T).to(self.states)

    def _log_odds(self, rows: Tensor, bias: Tensor | float) -> Tensor:
        return self.model.real_logits(self.states @ rows.T + bias) - self.denominators[:, None]

    def log_masses(self, rows: Tensor, bias: Tensor | float = 0.0) -> Tensor:
        """Return the log of each row's mean odds against the old tokens."""
        return self._log_odds(rows, bias).logsumexp(dim=0) - np.log(len(self.states))

    def wanted_masses(self, rows: Tensor, frequencies: np.ndarray) -> Tensor:
        """Return the `log_masses` that make the tokens as likely as their frequencies say."""
        masses, wanted = torch.from_numpy(np.log(frequencies)).to(rows), MASS * min(frequencies.sum(), 1)
        together = self._log_odds(rows, self.offsets(rows, masses)).logsumexp(dim=1).cpu().double()
        return masses + brentq(lambda shift: float((together + shift).sigmoid().mean()) - wanted, -1e4, 1e4)

    def offsets(self, rows: Tensor, masses: Tensor) -> Tensor:
        """Return the bias that gives rows these `log_masses`. A cap on the logits takes a few rounds."""
        bias = torch.zeros_like(masses)
        for _ in range(3):
            bias = bias + (masses - self.log_masses(rows, bias)) / self.model.logit_scale
        return bias

    def shifted(self, rows: Tensor, masses: Tensor, rounds: int = 3) -> Tensor:
        """Return the rows moved to these `log_masses`, for an output layer that has no bias."""
        for _ in range(rounds):
            rows = rows + ((masses - self.log_masses(rows)) / self.model.logit_scale)[:, None] * self.as_bias
        return rows
