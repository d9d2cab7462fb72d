"""The Google QUEST solution: baselines, transformers, their blend, post-processing and two reports.

python competitions/quest/main.py --data DIR --vectors glove.840B.300d.txt
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

from competitions.common.options import run, say, with_trial
from competitions.quest import grid, reports, results
from competitions.quest.blending import blend
from competitions.quest.study import Study, quest_parser


def main() -> None:
    study = Study(with_trial(quest_parser(__doc__)).parse_args())
    study.write("exploration.html", reports.exploration(study.data))
    # Opened first, so that a model that can't be had shows before any training.
    frozen, finetuned = (
        {name: study.encoder(source) for name, source in grid.short_names(list(sources)).items()}
        for sources in (study.profile.frozen, study.profile.finetuned)
    )
    with study.workers() as workers:
        models = grid.fit_frozen(study, workers, frozen) | grid.fit_baselines(study, workers)
        models |= grid.fit_finetuned(study, workers, finetuned)
    blended, weights = blend(list(models.values()), study.data.labels, study.folds)
    results.write_submission(study, blended)
    if study.is_trial:
        say(f"Wrote a placeholder submission to {study.results}\n\n{workers.forecast}")
        return
    results.write_out_of_fold(study, models, blended)
    study.write("errors.html", reports.error_analysis(study.data, blended.held))
    study.write("results.md", tables := results.describe(study, models, blended, weights))
    say(f"Wrote submission.csv, oof.csv, results.md, exploration.html and errors.html to {study.out}\n")
    print(tables.partition("\n\n")[0])


if __name__ == "__main__":
    run(main)
