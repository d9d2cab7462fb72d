"""Check fine-tuning without a whole grid: one fold beside the frozen encoder, or a few timed steps.

python competitions/quest/trial.py fold --finetune sentence-transformers/all-MiniLM-L6-v2
python competitions/quest/trial.py speed --profile full --finetune google-bert/bert-base-uncased
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

import numpy as np

from competitions.common import training
from competitions.common.cache import load_arrays
from competitions.common.options import markdown_table, positive, run, say
from competitions.quest.data import PARTS
from competitions.quest.finetuning import Tuned, Tuning, adam, finetuning_fit, inputs_of
from competitions.quest.grid import fit_frozen
from competitions.quest.profiles import MINILM
from competitions.quest.scores import mean_spearman
from competitions.quest.study import Study, quest_parser


def one_fold(study: Study, tuning: Tuning) -> list[list[str]]:
    held, columns = study.folds == 0, PARTS[tuning.part]
    encoded = study.encoded(tuning.encoder, tuning.part)
    name = Path(tuning.encoder.source).name
    with study.workers() as workers:
        models = {
            name: own.held[held, columns] for name, own in fit_frozen(study, workers, {name: tuning.encoder}).items()
        }
        tuned = workers.run("Fine-tuning", {0: finetuning_fit(tuning, study.rows, encoded, 0, 0, study.device)})[0][
            "held"
        ]
    models |= {
        f"fine-tuned {name}": tuned,
        "their average": np.mean([tuned, np.mean(list(models.values()), axis=0)], axis=0),
    }
    return [[name, f"{mean_spearman(study.data.labels[held, columns], own):.4f}"] for name, own in models.items()]


def speed(study: Study, tuning: Tuning) -> list[list[str]]:
    data = load_arrays(study.rows) | load_arrays(study.encoded(tuning.encoder, tuning.part))
    inputs, labels = inputs_of(data), data["labels"][:, PARTS[tuning.part]]
    groups = training.typical_batches(inputs[0][: len(labels)], tuning.schedule.batch, study.arguments.steps)
    training.seeded(0)
    network = Tuned(tuning, data["features"].shape[1], labels).to(study.device)
    step, rows = training.Stepper(network, adam(network, tuning)), np.concatenate(groups)

    def loss() -> float:
        logits = training.predict(network, training.take(inputs, rows), tuning.schedule.batch)
        network.train()
        return float(np.mean(np.logaddexp(0, logits) - labels[rows] * logits))

    before = loss()
    fast = training.rows_per_second(step, [(training.take(inputs, own), labels[own]) for own in groups])
    # Padded batches all cost the same, so a few will do.
    slow = training.rows_per_second(step, [(tuple(array[own] for array in inputs), labels[own]) for own in groups[:2]])
    cells = [f"{fast:.2f}", f"{slow:.2f}", f"{fast / slow:.1f}x", f"{before:.3f} to {loss():.3f}"]
    return [[Path(tuning.encoder.source).name, *cells]]


def main() -> None:
    parser = quest_parser(__doc__)
    parser.add_argument("check", choices=["fold", "speed"])
    parser.add_argument("--part", choices=list(PARTS), default="question", help="which of the three models")
    parser.add_argument("--steps", type=positive, default=8, help="to time")
    study, rows = Study(arguments := parser.parse_args()), []
    for source in study.profile.finetuned or [MINILM]:
        tuning = study.tuning(study.extended(study.encoder(source)), arguments.part)
        rows += (one_fold if arguments.check == "fold" else speed)(study, tuning)
    timed = [
        "rows a second",
        "grouped by length",
        f"padded to {study.profile.tuned_tokens or study.profile.max_tokens}",
        "ratio",
        "loss on these rows",
    ]
    say(
        "\n\n"
        + markdown_table(
            [f"fold 0, {arguments.part} targets", "Spearman"] if arguments.check == "fold" else timed, rows
        )
    )


if __name__ == "__main__":
    run(main)
