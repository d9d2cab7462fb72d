"""New tokens' rows for all of a model's layers: estimated, calibrated for the output, and refined for the input."""

from functools import partial

import numpy as np
import torch
from torch import Tensor

from oovimpute.transformers.calibration import Calibration, sample_windows
from oovimpute.transformers.estimates import estimate
from oovimpute.transformers.layers import Layers
from oovimpute.transformers.passages import Passages
from oovimpute.transformers.refining import Guard, Refiner
from oovimpute.transformers.running import Frozen
from oovimpute.transformers.tokenizing import Family
from oovimpute.transformers.training_set import Text, TrainingSet

ALL_PASSAGES = 16_000  # By default,
FEWEST_PASSAGES, MOST_PASSAGES = 8, 56  # within these for each token.


def passages_each(tokens: int, effort: float) -> int:
    return max(round(effort * np.clip(ALL_PASSAGES / tokens, FEWEST_PASSAGES, MOST_PASSAGES)), 1)


class Filling:
    """`rows` has a row for each form. The model isn't changed."""

    def __init__(
        self, model: Frozen, old: Family, text: Text, forms: list[str], pieces: list[list[int]], seed: int
    ) -> None:
        self._model, self._old, self._text, self.pieces, self._seed = model, old, text, pieces, seed
        self._calibration: Calibration | None = None
        self._refiner: Refiner | None = None
        self.drift, known = np.full(len(forms), np.nan), Layers.of(model.model)
        training = TrainingSet.of(old, text.named(old, forms), forms, pieces, seed)
        inputs = estimate(self._as_array(known.inputs), training)
        head = inputs if known.head is None else estimate(self._as_array(known.head), training)
        bias = by_layer = None
        if known.bias is not None:  # A word is no likelier than its least likely piece.
            bias = torch.stack([known.bias[: old.size][ids or slice(None)].min() for ids in pieces]).float()
        if known.by_layer is not None:  # As while refining.
            by_layer = known.by_layer[[ids[-1] if ids else 0 for ids in pieces]]
        tensor = partial(torch.tensor, dtype=torch.float32, device=model.device)
        self.is_tied = model.head is not None and known.head is None
        if not model.generates:
            self.rows = Layers(
                tensor(inputs.meaning), None if known.head is None else tensor(head.meaning), bias, by_layer
            )
            return
        calibration = self._calibrated()
        outputs = tensor(calibration.serving_both(inputs.reading, inputs.writing) if self.is_tied else head.writing)
        masses = calibration.wanted_masses(outputs, training.frequencies)
        if bias is None:
            outputs = calibration.shifted(outputs, masses)
        else:
            bias = calibration.offsets(outputs, masses)
        self.rows = (
            Layers(outputs, None, bias, by_layer)
            if self.is_tied
            else Layers(tensor(inputs.reading), outputs, bias, by_layer)
        )

    def _as_array(self, weight: Tensor) -> np.ndarray:
        return weight[: self._old.size].detach().float().cpu().numpy()

    def _calibrated(self) -> Calibration:
        if self._calibration is None:
            windows = sample_windows(self._model, self._text, self.pieces, self._old.frame[0], self._seed)
            self._calibration = Calibration(self._model, windows)
        return self._calibration

    def refine(self, chosen: list[int], count: int, are_parts: bool = False) -> None:
        """Refine some rows on `count` passages each. A tied row's token stays as likely as it was."""
        if not (chosen := [row for row in chosen if self.pieces[row]]):  # The model never knew the others.
            return
        rows, bias, places = self.rows.inputs, self.rows.bias, torch.tensor(chosen, device=self._model.device)
        if self._refiner is None:
            passages = Passages(self._model, self._old, self._text, self.pieces, self._seed)
            self._refiner = Refiner(self._model, passages, self.pieces, self._seed)
        guard = None
        if self.is_tied:
            calibration = self._calibrated()
            masses = calibration.log_masses(rows[places], 0.0 if bias is None else bias[places])

            def shift(rows: Tensor) -> Tensor:
                return rows.index_copy(0, places, calibration.shifted(rows[places], masses, 1))

            if bias is None:
                guard = Guard(shift, calibration.damping())
            elif self._model.generates:
                guard = Guard(torch.clone, calibration.damping())
        rows, self.drift[chosen] = self._refiner.refine(rows, chosen, count, guard, are_parts)
        if self.is_tied and bias is not None:
            bias = bias.index_copy(0, places, calibration.offsets(rows[places], masses))
        self.rows = self.rows._replace(inputs=rows, bias=bias)
