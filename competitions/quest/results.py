"""Blend, post-process, and write the scores and the predictions."""

import numpy as np
import pandas as pd

from competitions.common.cache import save_arrays
from competitions.common.folds import Prediction, average
from competitions.common.options import markdown_table
from competitions.quest.data import PARTS, TARGETS
from competitions.quest.grid import SIDES, Models
from competitions.quest.postprocessing import binned, choose_ways, chosen_in_folds, in_folds, matched
from competitions.quest.scores import mean_spearman, spearman
from competitions.quest.study import Study
from oovimpute import OovImputeError


def describe(study: Study, models: Models, blended: Prediction, weights: np.ndarray) -> str:
    labels, folds = study.data.labels, study.folds

    def scores(held: np.ndarray) -> list[str]:
        treated = [
            held,
            *(in_folds(way, held, labels, folds) for way in (binned, matched)),
            chosen_in_folds(held, labels, folds),
        ]
        return [f"{mean_spearman(labels, own):.4f}" for own in treated]

    rows = [
        [name, *scores(own.held), " / ".join(f"{shares[PARTS[side]].mean():.2f}" for side in SIDES)]
        for (name, own), shares in zip(models.items(), weights, strict=True)
    ]
    rows += [
        ["blend, equal weights", *scores(average(models.values()).held), ""],
        ["blend, fitted weights", *scores(blended.held), ""],
    ]
    header = ["out-of-fold Spearman", "raw", "binned", "matched", "chosen by column", "weight: question / answer"]
    raw, final = (spearman(labels, own) for own in (blended.held, chosen_in_folds(blended.held, labels, folds)))
    by_target = [[name, f"{a:.3f}", f"{b:.3f}"] for name, a, b in zip(TARGETS, raw, final, strict=True)]
    return (
        markdown_table(header, rows) + "\n" + markdown_table(["the fitted blend", "raw", "chosen by column"], by_target)
    )


def _write_table(study: Study, name: str, rows: pd.DataFrame, values: np.ndarray) -> None:
    study.write(name, pd.DataFrame(values, rows.index, TARGETS).to_csv(float_format="%.8g"))


def write_submission(study: Study, blended: Prediction) -> None:
    labels = study.data.labels
    submission = choose_ways(blended.held, labels)(blended.test, labels)
    if not np.isfinite(blended.test).all() or (len(submission) > 1 and not np.ptp(submission, axis=0).all()):
        raise OovImputeError("the predictions for the test rows aren't finite, or are all alike; nothing was written")
    _write_table(study, "submission.csv", study.data.test, submission)


def write_out_of_fold(study: Study, models: Models, blended: Prediction) -> None:
    _write_table(study, "oof.csv", study.data.train, blended.held)
    save_arrays(
        study.out / "oof_members.npz", {name: own.held for name, own in models.items()} | {"folds": study.folds}
    )
