"""The exploration and the error analysis, each one HTML page with no scripts."""

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from competitions.quest.charts import correlation_matrix, counts_chart, grid, histogram, pie, word_cloud
from competitions.quest.data import TARGETS, TEXTS, Data
from competitions.quest.scores import spearman
from oovimpute import tokenize
from oovimpute.reporting.markup import Html, bar_chart, page, table, tag

_NAMES = {"question_title": "Title", "question_body": "Body", "answer": "Answer"}


def _word_counts(texts: pd.Series) -> np.ndarray:
    return np.array([len(text.split()) for text in texts])


def exploration(data: Data) -> str:
    rows, labels = data.train, data.labels
    lengths = [histogram(_NAMES[name], _word_counts(rows[name]), unit="words") for name in TEXTS]
    lengths += [
        histogram(_NAMES[name], np.log1p(_word_counts(rows[name])), unit="log of 1 + words") for name in TEXTS[1:]
    ]
    users = [
        counts_chart(f"Words in the {who}'s name", [f"{n}" for n in _word_counts(rows[f"{role}_user_name"])])
        for role, who in [("question", "asker"), ("answer", "answerer")]
    ]
    values, counts = np.unique(labels, return_counts=True)
    summary = (
        f"{len(rows):,} training rows, which answer {len(np.unique(data.questions[: len(rows)])):,} distinct questions."
    )
    return page(
        "QUEST: exploration",
        tag("p", summary),
        tag("h2", "Lengths"),
        grid(*lengths, narrow=True),
        grid(*users),
        tag("h2", "Hosts and categories"),
        grid(
            counts_chart(f"Rows of each of {rows['host'].nunique()} hosts", list(rows["host"])),
            counts_chart("Rows of each category", list(rows["category"])),
        ),
        tag("h2", "Targets"),
        grid(
            *(
                histogram(name.replace("_", " "), labels[:, at], np.linspace(0, 1, 21))
                for at, name in enumerate(TARGETS)
            ),
            narrow=True,
        ),
        grid(
            correlation_matrix(
                "Correlation between targets (blue positive, red negative)", TARGETS, np.corrcoef(labels.T)
            )
        ),
        grid(
            bar_chart(
                f"The {len(values)} distinct values",
                [(f"{v}", n, f"{n:,}") for v, n in zip(values[:100], counts, strict=False)],
            )
        ),
    )


def error_analysis(data: Data, held: np.ndarray) -> str:
    """`held` are out-of-fold predictions: a model's errors on rows that it trained on would say little."""
    errors = np.square(held - data.labels).mean(axis=1)
    ranked = data.train.assign(error=errors).sort_values("error", kind="stable")
    ends = {"best": ranked, "worst": ranked[::-1]}
    categories, scores = sorted(set(ranked["category"])), spearman(data.labels, held)

    def words(texts: pd.Series) -> list[str]:
        return [
            word
            for text in texts
            for word in tokenize(text.lower())
            if word not in ENGLISH_STOP_WORDS and len(word) > 1
        ]

    def lengths(name: str, end: str) -> Html:
        longest = max(_word_counts(rows[name][:30]).max() for rows in ends.values())
        return histogram(
            f"{_NAMES[name]}, {end} 30", _word_counts(ends[end][name][:30]), np.linspace(0, longest + 1, 16), "words"
        )

    def listing(end: str) -> Html:
        cells = [[f"{row.error:.4f}", tag("bdi", row.question_title), row.host] for row in ends[end][:5].itertuples()]
        return table([f"{end} 5", "question", "host"], cells)

    by_target = [(TARGETS[at], scores[at], f"{scores[at]:.3f}") for at in np.argsort(-scores)]
    return page(
        "QUEST: error analysis",
        tag("p", "Rows are ranked by the mean squared error of their out-of-fold predictions, before post-processing."),
        grid(
            histogram("Mean squared error of a row", 100 * errors, unit="x 100"),
            bar_chart("Spearman of each target", by_target, full=1),
        ),
        tag("h2", "The best and the worst 5 rows"),
        *(grid(listing(end)) for end in ends),
        grid(
            *(
                word_cloud(f"{_NAMES[name]}, {end} 5", words(rows[name][:5]))
                for name in TEXTS
                for end, rows in ends.items()
            )
        ),
        tag("h2", "Lengths of the best and the worst 30"),
        grid(*(lengths(name, end) for name in TEXTS for end in ends)),
        tag("h2", "Hosts and categories of the best and the worst 100"),
        grid(*(counts_chart(f"Hosts, {end} 100", list(rows["host"][:100])) for end, rows in ends.items())),
        grid(
            *(
                word_cloud(f"Hosts, {end} 100", [host.split(".stackexchange")[0] for host in rows["host"][:100]])
                for end, rows in ends.items()
            )
        ),
        grid(*(pie(f"Categories, {end} 100", list(rows["category"][:100]), categories) for end, rows in ends.items())),
    )
