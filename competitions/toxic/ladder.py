"""Climb the ensemble's levels, and report each."""

import numpy as np
import pandas as pd
from scipy.special import expit

from competitions.common.cache import save_arrays
from competitions.common.folds import Prediction, average
from competitions.common.options import markdown_table
from competitions.common.workers import Workers
from competitions.toxic.data import LABELS
from competitions.toxic.ensemble import stack_fit
from competitions.toxic.grid import NB_SVM, Grid
from competitions.toxic.scores import mean_auc
from competitions.toxic.study import Study

STACK_SEEDS = 3
LINEAR_SHARE = 0.3  # NB-SVM's part in the stack's starting point: it errs least like the others.

Models = dict[str, Prediction]


def over_embeddings(grid: Grid, seed: int) -> Models:
    models = dict.fromkeys(cell.model for cell in grid)
    return {m: average(grid[cell] for cell in grid if (cell.model, cell.seed) == (m, seed)) for m in models}


def stack(study: Study, workers: Workers, by_seed: list[Models]) -> list[Prediction]:
    fits = {}
    for seed, models in enumerate(by_seed):
        networks = average(prediction for name, prediction in models.items() if name != NB_SVM)
        parts = zip(networks, models[NB_SVM], strict=True)
        start = Prediction(*((1 - LINEAR_SHARE) * deep + LINEAR_SHARE * linear for deep, linear in parts))
        for own_seed in range(seed * STACK_SEEDS, (seed + 1) * STACK_SEEDS):
            fits[own_seed] = stack_fit(list(models.values()), start, study.data.labels, study.folds, own_seed)
    return [Prediction(fit["held"], fit["test"]) for fit in workers.run("The stack", fits).values()]


def describe(
    study: Study, grid: Grid, by_seed: list[Models], stacks: list[Prediction], histories: list[np.ndarray]
) -> str:
    """Return the model x embedding table and the ladder. Each figure is a mean over the seeds, until the last."""

    def held(predictions: list[Prediction]) -> float:
        return float(np.mean([mean_auc(study.data.labels, p.held) for p in predictions]))

    def test(predictions: list[Prediction]) -> str:
        score = np.mean([mean_auc(study.data.test_labels, p.test) for p in predictions])
        return "" if np.isnan(score) else f"{score:.4f}"

    cells: dict[tuple[str, str], list[Prediction]] = {}
    for cell, prediction in grid.items():
        cells.setdefault((cell.model, cell.embedding), []).append(prediction)
    scores = {name: held(predictions) for name, predictions in cells.items()}
    models = {name: [own[name] for own in by_seed] for name in by_seed[0]}
    embeddings = [name for name in dict.fromkeys(cell.embedding for cell in grid) if name]
    rows = [
        [name, *(f"{scores[name, e]:.4f}" if (name, e) in scores else "" for e in embeddings), f"{held(own):.4f}"]
        for name, own in models.items()
    ]
    best_cell, best_model = max(scores, key=scores.__getitem__), max(models, key=lambda name: held(models[name]))
    levels = {
        f"1a. folds averaged (best: {', '.join(filter(None, best_cell))})": cells[best_cell],
        f"1b. embeddings averaged (best: {best_model})": models[best_model],
        "2a. LightGBM stack": stacks,
        f"2b. seeds averaged ({len(stacks)})": [average(stacks)],
    }
    ladder = [[name, f"{held(own):.4f}", test(own)] for name, own in levels.items()]
    tables = [
        markdown_table(["out-of-fold AUC", *embeddings, "all embeddings"], rows),
        markdown_table(["level", "out-of-fold AUC", "test AUC"], ladder),
    ]
    return "\n".join([*tables, _on_early_stopping(histories)])


def _on_early_stopping(histories: list[np.ndarray]) -> str:
    if not histories[0].size:
        return "No early stopping: every fit ran a fixed schedule, so no score was used to choose anything.\n"
    flattery = np.mean([scores[:, 1].max() - scores[scores[:, 0].argmax(), 1] for scores in histories])
    return (
        "Early stopping watched a fold that isn't scored. "
        f"Choosing the epoch on the scored fold would have added {flattery:.4f} to a network's AUC.\n"
    )


def write_table(study: Study, name: str, ids: list[str], logits: np.ndarray) -> None:
    frame = pd.DataFrame(expit(logits.astype(np.float64)), pd.Index(ids, name="id"), LABELS)
    study.write(name, frame.to_csv(float_format="%.8g"))


def write_out_of_fold(study: Study, grid: Grid, final: Prediction) -> None:
    write_table(study, "oof.csv", study.data.train_ids, final.held)
    members = {f"{cell.model}, {cell.embedding}, seed {cell.seed}": p.held for cell, p in grid.items()}
    save_arrays(study.out / "oof_members.npz", members | {"folds": study.folds})
