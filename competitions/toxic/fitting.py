"""Fit one network on one fold."""

from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import expit

from competitions.common import training
from competitions.common.cache import Arrays, load_arrays
from competitions.common.workers import Fit
from competitions.toxic.networks import Classifier
from competitions.toxic.profiles import Recipe
from competitions.toxic.scores import mean_auc
from competitions.toxic.text import SPELLINGS, disguised

TRAINING_DISGUISES = 0.15  # A share of the words.
USUAL_EPOCHS = 7  # Where early stopping comes, for a trial's forecast.
_HERE = Path(__file__)
_SOURCES = [*training.SOURCES, *(_HERE.with_stem(name) for name in ("fitting", "networks", "text", "scores"))]


@dataclass(frozen=True)
class Task:
    network: str
    matrix: Path
    recipe: Recipe
    fold: int
    seed: int
    pseudo_labels: np.ndarray | None = None  # Logits for the test comments.
    train_on_disguises: bool = False
    variants: Path | None = None  # Other spellings of the training comments, to predict in place of the test's.


def network_fit(rows: Path, task: Task, device: str) -> Fit:
    """`rows` holds the tokens, labels, folds and spellings."""
    model = task.network, task.matrix, task.pseudo_labels is None, task.train_on_disguises
    return Fit(fit_network, (rows, task, device), _SOURCES, model)


def fit_network(rows: Path, task: Task, device: str) -> Arrays:
    """Return logits for the fold's own rows and for the test comments."""
    data, recipe = load_arrays(rows), task.recipe
    labels, folds = data["labels"], data["folds"]
    tokens, test = data["tokens"][: len(labels)], data["tokens"][len(labels) :]
    random = training.seeded(task.seed, task.fold)
    network = Classifier(task.network, training.load_matrix(task.matrix, device), recipe.width).to(device)

    # Early stopping watches the next fold, never the one that is scored.
    held = folds == task.fold
    watched = (folds == (task.fold + 1) % (folds.max() + 1)) & (recipe.schedule.patience is not None)
    inputs, targets = tokens[~held & ~watched], labels[~held & ~watched]
    if task.pseudo_labels is not None:
        # Drawing fewer clean comments raised the teachers' odds, and the student's draw will raise them again.
        guessed = expit(task.pseudo_labels + np.log(recipe.clean_share)).astype(np.float32)
        inputs, targets = np.concatenate([inputs, test]), np.concatenate([targets, guessed])
    chances = recipe.clean_share + (1 - recipe.clean_share) * targets.max(axis=1)

    def draw_epoch() -> tuple[training.Inputs, np.ndarray]:
        drawn = random.random(len(inputs)) < chances
        if task.train_on_disguises:
            spellings = data["spellings"][:, : SPELLINGS // 2]
            return (disguised(inputs[drawn], spellings, TRAINING_DISGUISES, random),), targets[drawn]
        return (inputs[drawn],), targets[drawn]

    def predict(rows: np.ndarray) -> np.ndarray:
        return training.predict_unless_trial(network, (rows,), recipe.schedule, training.PREDICTION_BATCH)

    history, best = [], None
    for epoch in training.train(network, draw_epoch, recipe.schedule, random):
        if recipe.schedule.patience:
            history.append([mean_auc(labels[part], predict(tokens[part])) for part in (watched, held)])
            best_epoch = int(np.argmax([scores[0] for scores in history]))
            best = deepcopy(network.state_dict()) if best_epoch == epoch else best
            has_stalled = epoch - best_epoch >= recipe.schedule.patience
            if epoch + 1 == USUAL_EPOCHS if recipe.schedule.is_trial else has_stalled:
                break
    if best is not None:
        network.load_state_dict(best)

    other = {"test": test} if task.variants is None else {k: v[held] for k, v in load_arrays(task.variants).items()}
    parts = other | {"held": tokens[held]}
    return {name: predict(part) for name, part in parts.items()} | {"history": np.array(history)}
