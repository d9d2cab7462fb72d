"""Numbers that describe a row: lengths, the look of its texts, host and category, and any extras."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from competitions.common.tables import numbers, read_frame
from competitions.quest import extras
from competitions.quest.data import TEXTS

# Lengths, and what tokenizers and truncation hide.
_MARKS = [
    *(r"\S+", r"(?s).", r"\n\s*\n", r"\n", r"\?", r"!", r"[.?!]\s", r",", r"\d+", r"[A-Z]", r"[{}<>=;]", r"https?:"),
    *(r"\bi\b", r"\bI\b", r"(?i)\byou", r"(?i)\bor\b", r"[.?!]\s+[a-z]", r"\.\.", r" [,.?]", r"^[a-z]", r"\?$", r'"'),
]


def read_extras(path: Path, frame: pd.DataFrame) -> pd.DataFrame | None:
    """Return `fetch.py`'s columns for each row, or None if there are none."""
    if not path.exists():
        return None
    found = read_frame(path, "qa_id", ["url", *extras.NUMBERS, *extras.TEXTS]).set_index("url", append=True)
    return found.reindex(pd.MultiIndex.from_arrays([frame.index, frame["url"]]), fill_value="")


def describe_rows(frame: pd.DataFrame, fetched: pd.DataFrame | None) -> np.ndarray:
    """Return standardised columns. No label plays a part, so all rows may set the scale."""
    columns = []
    for name in TEXTS:
        counts = np.array([[len(re.findall(mark, text)) for mark in _MARKS] for text in frame[name]])
        columns += [np.log1p(counts), np.sqrt(counts[:, 1:] / (counts[:, :1] + 1))]
    columns += [[*map(extras.overlap, frame[name], frame["answer"], strict=True)] for name in TEXTS[:2]]
    columns.append(frame["question_user_page"] == frame["answer_user_page"])
    if fetched is not None:
        values = numbers(fetched[extras.NUMBERS])
        columns += [np.arcsinh(np.nan_to_num(values)), np.isnan(values), np.log1p(fetched[extras.TEXTS].map(len))]
        columns += [[*map(extras.overlap, fetched[name], frame["answer"], strict=True)] for name in extras.TEXTS]
    dense = np.column_stack(columns).astype(np.float64)
    dense = ((dense - dense.mean(axis=0)) / dense.std(axis=0).clip(min=1e-6)).clip(-4, 4)
    kinds = pd.get_dummies(frame[["host", "category"]].map(lambda name: name.strip().lower())).to_numpy(np.float64)
    return np.hstack([dense, 2 * (kinds - kinds.mean(axis=0))]).astype(np.float32)
