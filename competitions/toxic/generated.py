"""Made-up comments and vectors, for the smoke profile. Each label has its own few words."""

from pathlib import Path
from random import Random

import numpy as np
import pandas as pd

from competitions.toxic.data import LABELS
from oovimpute import Vectors


def write_generated(folder: Path) -> Path:
    """Write Kaggle's three files and a vector file into `folder`, and return the last."""
    dice, random = Random(0), np.random.default_rng(0)
    words = list(
        dict.fromkeys("".join(dice.choice("bdfgklmnprst") + dice.choice("aeiou") for _ in range(3)) for _ in range(400))
    )
    cues, plain = [words[4 * label : 4 * label + 4] for label in range(len(LABELS))], words[4 * len(LABELS) :]
    labels = (random.random((1100, len(LABELS))) < 0.12).astype(int)

    def comment(row: np.ndarray) -> str:
        chosen = dice.choices(plain, k=dice.randint(3, 12))
        chosen += [word for label in np.flatnonzero(row) for word in dice.choices(cues[label], k=2)]
        return " ".join(word + "s" * (dice.random() < 0.03) for word in dice.sample(chosen, len(chosen)))

    frame = pd.DataFrame({"id": range(len(labels)), "comment_text": [comment(row) for row in labels]})
    frame[LABELS] = labels
    frame.loc[1050:, LABELS] = -1
    folder.mkdir(parents=True, exist_ok=True)
    frame[:800].to_csv(folder / "train.csv", index=False)
    frame[800:].drop(columns=LABELS).to_csv(folder / "test.csv", index=False)
    frame[800:].drop(columns="comment_text").to_csv(folder / "test_labels.csv", index=False)
    rows = random.standard_normal((len(words), 24))
    rows[: 4 * len(LABELS)] += 1.5 * np.repeat(random.standard_normal((len(LABELS), 24)), 4, axis=0)
    Vectors(words, rows).save(folder / "generated.vec")
    return folder / "generated.vec"
