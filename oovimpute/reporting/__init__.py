"""One self-contained HTML page about a result."""

from collections import Counter
from os import PathLike

import numpy as np

from oovimpute.core.outputs import replacing
from oovimpute.evaluation import Evaluation
from oovimpute.reporting.markup import Html, bar_chart, page, table, tag
from oovimpute.result.assembling import by_concern
from oovimpute.result.explanation import Explanation
from oovimpute.result.imputed import Imputed

_BANDS = {"once": 1, "2 to 4 times": 2, "5 to 19": 5, "20 to 99": 20, "100 or more": 100}


def report(result: Imputed, path: str | PathLike[str], *, evaluation: Evaluation | None = None, top: int = 200) -> None:
    """Write one HTML page, with no scripts, on a result's coverage and its missing words.

    Parameters
    ----------
    result : Imputed
    path : str or Path
    evaluation : Evaluation, optional
        From `evaluate`, to chart the methods side by side.
    top : int
        How many missing words to list with their donors. Each also has a sentence, unless the result was loaded: a file
        holds none of the corpus's text.

    Examples
    --------
    >>> report(impute("glove.txt", "train.csv"), "report.html")  # doctest: +SKIP
    """
    explanations = [result.explain(word) for word in result.missing]
    sections = [_tiles(result), tag("div", *_charts(result, explanations), class_="charts")]
    if result.conventions:
        found = f"The table's conventions: {', '.join(result.conventions)}."
        sections.insert(1, tag("p", f"{found} With them, it has {result.matched_coverage:.1%} of the tokens."))
    if evaluation is not None:
        sections += _comparison(evaluation)
    order = by_concern(result.counts[result._record.missing], result._record.guesses.confidence)
    sections += [tag("h2", "Missing words, the least sure frequent ones first")]
    sections += [_word_table(result, [explanations[at] for at in order[:top].tolist()])]
    with replacing(path) as draft:
        draft.write_text(page("Imputation report", *sections), encoding="utf-8", errors="xmlcharrefreplace")


def _tiles(result: Imputed) -> Html:
    figures = {
        f"words, in {result.dim} dimensions": f"{len(result._asked):,}",
        f"missing, imputed by {result.method}": f"{len(result.missing):,}",
        "of words were known": f"{result.word_coverage:.1%}",
        "of tokens were known": f"{result.token_coverage:.1%}",
    }
    tiles = (tag("div", tag("b", value), label) for label, value in figures.items())
    return tag("div", *tiles, class_="tiles", style="margin-bottom:1rem")


def _charts(result: Imputed, explanations: list[Explanation]) -> list[Html]:
    bands = np.digitize(result.counts, list(_BANDS.values()))
    totals, lacking = (
        np.bincount(b, minlength=len(_BANDS) + 1)[1:] for b in (bands, bands[result.rows(result.missing)])
    )
    by_count = [
        (b, n / total, f"{n:,} of {total:,}") for b, n, total in zip(_BANDS, lacking, totals, strict=True) if total
    ]
    kinds = Counter(explanation.evidence for explanation in explanations).most_common()
    charts = [
        bar_chart("Share of words missing, by how often they occur", by_count, full=1),
        bar_chart("Missing words, by their main evidence", [(kind, n, f"{n:,}") for kind, n in kinds]),
    ]
    if confidence := [e.confidence for e in explanations if e.confidence is not None]:
        counts, edges = np.histogram(confidence, bins=5, range=(0, 1))
        bars = [(f"{low:.1f} to {low + 0.2:.1f}", n, f"{n:,}") for low, n in zip(edges, counts.tolist(), strict=False)]
        charts.append(bar_chart("Missing words, by confidence (expected cosine)", bars))
    return charts


def _comparison(evaluation: Evaluation) -> list[Html]:
    scores = sorted(evaluation.scores.items(), key=lambda item: -item[1].cosine)
    cosine = bar_chart("Cosine with the true vector", [(m, s.cosine, f"{s.cosine:.3f}") for m, s in scores], full=1)
    recall = bar_chart("Recall@10", [(m, s.recall, f"{s.recall:.3f}") for m, s in scores], full=1)
    return [
        tag("h2", f"Methods compared on {evaluation.subject}"),
        tag("div", cosine, recall, class_="charts"),
    ]


def _word_table(result: Imputed, explanations: list[Explanation]) -> Html:
    sentence_of = result._sentence_of

    def word(text: str) -> Html:  # bdi keeps right-to-left words from reordering their neighbours.
        return tag("bdi", text if len(text) <= 80 else text[:80] + "…")

    def row(e: Explanation, count: int) -> list[str]:
        donors = (
            tag("span", word(d), tag("small", f"{w:.0%} "))
            for d, w in zip(e.donors[:4], e.weights, strict=False)
            if w >= 0.01
        )
        confidence = "" if e.confidence is None else f"{e.confidence:.2f}"
        return [
            tag("b", word(e.word)),
            f"{count:,}",
            tag("span", *donors),
            f"{e.context_weight:.0%}",
            e.evidence,
            confidence,
            *([tag("small", tag("bdi", sentence_of(e.word)[:300]))] if sentence_of else []),
        ]

    counts = result.counts[result.rows(e.word for e in explanations)].tolist()
    header = ["word", "count", "donors", "context", "evidence", "confidence", *["in the corpus"] * bool(sentence_of)]
    return table(header, map(row, explanations, counts, strict=True))
