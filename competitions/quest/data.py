"""Read and check Kaggle's files."""

import html
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from competitions.common.tables import check_cells, numbers, read_frame, require_data
from oovimpute import OovImputeError

TEXTS = ["question_title", "question_body", "answer"]
INPUTS = [
    *TEXTS,
    *(f"{role}_user_{field}" for role in ("question", "answer") for field in ("name", "page")),
    *("url", "category", "host"),
]
_OF_QUESTION = (
    "asker_intent_understanding body_critical conversational expect_short_answer fact_seeking "
    "has_commonly_accepted_answer interestingness_others interestingness_self multi_intent not_really_a_question "
    "opinion_seeking type_choice type_compare type_consequence type_definition type_entity type_instructions "
    "type_procedure type_reason_explanation type_spelling well_written"
)
_OF_ANSWER = (
    "helpful level_of_information plausible relevance satisfaction type_instructions type_procedure "
    "type_reason_explanation well_written"
)
TARGETS = [*(f"question_{name}" for name in _OF_QUESTION.split()), *(f"answer_{name}" for name in _OF_ANSWER.split())]
PARTS = {"question": slice(0, 21), "answer": slice(21, 30), "all": slice(0, 30)}


@dataclass(frozen=True)
class Data:
    frame: pd.DataFrame  # The training rows, then the test ones, indexed by qa_id.
    labels: np.ndarray
    questions: np.ndarray  # Each row's question, numbered in order of appearance.

    @property
    def train(self) -> pd.DataFrame:
        return self.frame.iloc[: len(self.labels)]

    @property
    def test(self) -> pd.DataFrame:
        return self.frame.iloc[len(self.labels) :]


def read_data(folder: Path, folds: int) -> Data:
    require_data(folder, "quest", "google-quest-challenge")
    train = read_frame(folder / "train.csv", "qa_id", [*INPUTS, *TARGETS])
    labels = numbers(train[TARGETS])
    check_cells(folder / "train.csv", train[TARGETS], (labels >= 0) & (labels <= 1), "a number from 0 to 1")
    for column in np.flatnonzero(np.ptp(labels, axis=0) == 0)[:1]:
        raise OovImputeError(f"{folder / 'train.csv'}: {TARGETS[column]} is the same in every row")
    frame = pd.concat([train[INPUTS], read_frame(folder / "test.csv", "qa_id", INPUTS)])
    frame[TEXTS] = frame[TEXTS].map(lambda text: html.unescape(text).replace("\r\n", "\n").strip())
    questions = pd.factorize((frame["question_title"] + "\n" + frame["question_body"]).map(_squeezed))[0]
    if (count := len(np.unique(questions[: len(train)]))) < 2 * folds:
        raise OovImputeError(f"{folder / 'train.csv'}: it has {count} questions, but {folds} folds need {2 * folds}")
    return Data(frame, labels, questions)


def _squeezed(text: str) -> str:
    return " ".join(text.casefold().split())
