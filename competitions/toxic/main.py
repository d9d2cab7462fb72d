"""The Toxic Comment solution: embeddings, five models, and four levels of ensembling.

python competitions/toxic/main.py --data DIR --vectors glove.840B.300d.txt --vectors wiki.en.bin
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

from competitions.common.folds import average
from competitions.common.options import run, say, with_trial
from competitions.toxic import grid, ladder
from competitions.toxic.study import Study, toxic_parser


def main() -> None:
    study = Study(with_trial(toxic_parser(__doc__)).parse_args())
    matrices = grid.make_embeddings(study)
    with study.workers() as workers:
        members, histories = grid.fit_published(study, workers, matrices)
        members |= grid.fit_beyond(study, workers, matrices, members)
        by_seed = [ladder.over_embeddings(members, seed) for seed in range(study.profile.seeds)]
        stacks = ladder.stack(study, workers, by_seed)
    final = average(stacks)
    ladder.write_table(study, "submission.csv", study.data.test_ids, final.test)
    if study.is_trial:
        say(f"Wrote a placeholder submission to {study.results}\n\n{workers.forecast}")
        return
    ladder.write_out_of_fold(study, members, final)
    study.write("results.md", results := ladder.describe(study, members, by_seed, stacks, histories))
    say(f"Wrote submission.csv, oof.csv and results.md to {study.out}\n\n{results}")


if __name__ == "__main__":
    run(main)
