"""From a method's outcome to the result."""

import numpy as np

from oovimpute.core.runtime import spans
from oovimpute.corpus.numbering import Reading
from oovimpute.corpus.sentences import Sentences
from oovimpute.job import Job, Outcome
from oovimpute.result.imputed import Imputed
from oovimpute.result.stored import Record, words_only
from oovimpute.vectors.special import PADDING
from oovimpute.vectors.table import Vectors


def assemble(
    job: Job, outcome: Outcome, vocabulary: list[str], method: str, reading: Reading, keep_table: bool
) -> Imputed:
    table, text, guesses = job.table, job.corpus, outcome.guesses
    if method not in ("blend", "nearest"):
        guesses.vectors[[at for at, word in enumerate(job.missing) if PADDING.fullmatch(word)]] = 0
    words = [*table.words, *job.missing] if keep_table else vocabulary
    result = Vectors(words, _among_known(guesses.vectors, table, rows := table.rows(words)))
    asked, missing, counts = result.rows(vocabulary), np.flatnonzero(rows < 0), np.zeros(len(words), np.int64)
    sentences = None
    if text is not None:
        counts[asked[: len(text.words)]] = text.counts
        in_text = np.flatnonzero(rows[asked[: len(text.words)]] < 0)
        order = by_concern(text.counts[in_text], guesses.confidence[: len(in_text)])
        sentences = Sentences(text, in_text[order])
    used = getattr(text, "_reading", reading)
    settings = {
        "method": method,
        "seed": int(job.seed),
        "lowercase": reading.lowercase or used.lowercase,
        "tokenizer": "default" if used.tokenizer is None else "custom",
        "conventions": list(outcome.conventions),
    }
    # Without any fastText n-grams, which would make it gigabytes larger to pickle.
    kept = Vectors._checked(table._index, table._rows) if method == "blend" or keep_table else words_only(table._index)
    kept = kept if outcome.blend is None else outcome.blend.table
    explanations = guesses._replace(vectors=result.array[:0])
    record = Record(
        settings, counts, missing, explanations, kept, outcome.blend, used.tokenizer, asked if keep_table else None
    )
    return Imputed(result, record, sentences)


def by_concern(counts: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    """Order missing words by their count times their doubt, so the least sure frequent ones come first."""
    return np.argsort(-(counts + 0.5) * (1 - np.nan_to_num(confidence)), kind="stable")


def _among_known(imputed: np.ndarray, table: Vectors, rows: np.ndarray) -> np.ndarray:
    """Grow the imputed rows into the whole result, in place: for a large corpus they are most of the memory."""
    array, places = np.require(imputed, requirements=["C", "W", "O"]), np.flatnonzero(rows < 0)
    array.resize((len(rows), table.dim), refcheck=False)
    for span in reversed(spans(len(places), 2**12)):
        array[places[span]] = array[span].copy()
    known = np.flatnonzero(rows >= 0)
    for span in spans(len(known), 2**12):
        array[known[span]] = table._rows[rows[known[span]]]
    return array
