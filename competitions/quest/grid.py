"""The first-level fits. Each model ends as one matrix of 30 columns."""

from itertools import product
from pathlib import Path

import numpy as np

from competitions.common.folds import Prediction, average, join_folds
from competitions.common.workers import Fit, Workers
from competitions.quest.baselines import BASELINES, baseline_fit
from competitions.quest.encoders import Encoder
from competitions.quest.finetuning import finetuning_fit
from competitions.quest.frozen import frozen_features
from competitions.quest.light_head import head_fit
from competitions.quest.ridge import ridge_fit
from competitions.quest.study import Study

Models = dict[str, Prediction]
SIDES = ("question", "answer")


def short_names(sources: list[str]) -> dict[str, str]:
    names = [Path(source).name for source in sources]
    return dict(zip(names if len(set(names)) == len(names) else sources, sources, strict=True))


def _repeats(study: Study) -> list[tuple[int, int]]:
    return list(product(range(study.profile.folds), range(study.profile.seeds)))


def _run(study: Study, workers: Workers, label: str, fits: dict[tuple[str, int, int], Fit]) -> Models:
    """Run the fits of each (model, fold, seed), and average the seeds."""
    done = workers.run_folds(
        label, {((name, seed), fold): fit for (name, fold, seed), fit in fits.items()}, study.folds
    )
    joined = join_folds(study.folds, done)
    return {name: average(joined[name, seed] for seed in range(study.profile.seeds)) for name, _ in joined}


def _side_by_side(parts: list[Prediction]) -> Prediction:
    return Prediction(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))


def fit_baselines(study: Study, workers: Workers) -> Models:
    matrices = study.embeddings.all(study.vectors) or {"local": study.embeddings.local()}
    fits = {
        (f"{name}, {vectors}", fold, seed): baseline_fit(
            name, study.rows, study.words, matrix, study.profile, fold, seed, study.device
        )
        for (vectors, matrix), name, (fold, seed) in product(matrices.items(), BASELINES, _repeats(study))
    }
    return _run(study, workers, "Baselines", fits)


def fit_frozen(study: Study, workers: Workers, encoders: dict[str, Encoder]) -> Models:
    files = {
        name: frozen_features(own, study.data, study.profile.max_tokens, workers, study.device)
        for name, own in encoders.items()
    }
    ridges = {
        (name, side): ridge_fit(study.rows, path, study.texts, side)
        for (name, path), side in product(files.items(), SIDES)
    }
    done = {name: Prediction(fit["held"], fit["test"]) for name, fit in workers.run("Ridge", ridges).items()}
    heads = {
        (f"frozen {name}, network", fold, seed): head_fit(study.rows, path, fold, seed)
        for (name, path), (fold, seed) in product(files.items(), _repeats(study))
    }
    models = {f"frozen {name}, ridge": _side_by_side([done[name, side] for side in SIDES]) for name in files}
    return models | _run(study, workers, "Light heads", heads)


def fit_finetuned(study: Study, workers: Workers, encoders: dict[str, Encoder]) -> Models:
    """With the three published families these are the eight models, which make five matrices."""
    profile = study.profile
    fits: dict[tuple[str, int, int], Fit] = {}
    for place, (name, encoder) in enumerate(encoders.items()):
        encoder = study.extended(encoder)
        for part in (*SIDES, "all") if place < profile.joint_models else SIDES:
            tuning, encoded = study.tuning(encoder, part), study.encoded(encoder, part)
            fits |= {
                (f"{name}, {part}", *own): finetuning_fit(tuning, study.rows, encoded, *own, study.device)
                for own in _repeats(study)
            }
    done = _run(study, workers, "Fine-tuning", fits) if fits else {}
    joined = {f"{name}, 21 + 9": _side_by_side([done[f"{name}, {side}"] for side in SIDES]) for name in encoders}
    return joined | {f"{name}, 30": done[f"{name}, all"] for name in list(encoders)[: profile.joint_models]}
