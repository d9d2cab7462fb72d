"""Compare methods on the user's own data, by hiding words whose vectors are known."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from time import perf_counter
from typing import NamedTuple

import numpy as np

from oovimpute.blend.context.regression import draw_like_missing
from oovimpute.core.arrays import lengths, unit_rows
from oovimpute.core.errors import OovImputeError, check_choice, check_count, word_list
from oovimpute.core.runtime import configured, spans
from oovimpute.corpus import CorpusSource, Tokenizer, read_whole
from oovimpute.corpus.numbering import Reading
from oovimpute.job import Job
from oovimpute.local import train_local
from oovimpute.methods import COMPARABLE, NEED_LOCAL, method_named
from oovimpute.result.loading import load
from oovimpute.result.pretrained import Pretrained
from oovimpute.search import check_backend
from oovimpute.vectors.sources import Source
from oovimpute.vectors.table import Vectors

FEWEST_KNOWN = 50


class Score(NamedTuple):
    """A method's result. The arrays have an entry for each hidden word."""

    cosines: np.ndarray
    ranks: np.ndarray
    confidence: np.ndarray
    seconds: float

    @property
    def cosine(self) -> float:
        return float(self.cosines.mean())

    @property
    def recall(self) -> float:
        """The share of words whose true vector is among the ten known corpus words nearest to the imputed one."""
        return float((self.ranks <= 10).mean())


@dataclass(frozen=True, repr=False)
class Evaluation:
    """Each method's `Score` on the same hidden words. It prints as a table."""

    hidden: list[str]
    known: int  # The corpus words that the table knows, among which the hidden ones are ranked.
    scores: dict[str, Score] = field(default_factory=dict)

    def __getitem__(self, method: str) -> Score:
        return self.scores[method]

    def __repr__(self) -> str:
        lines = [f"{'method':<10}{'cosine':>8}{'recall@10':>11}{'seconds':>9}"]
        for name, score in sorted(self.scores.items(), key=lambda item: -item[1].cosine):
            lines.append(f"{name:<10}{score.cosine:>8.3f}{score.recall:>11.3f}{score.seconds:>9.1f}")
        return "\n".join([*lines, f"{len(self.hidden):,} hidden words, ranked among {self.known:,}"])


def evaluate(
    pretrained: Source,
    corpus: CorpusSource,
    *,
    methods: str | Iterable[str] = COMPARABLE,
    hidden: int = 2000,
    local: Source | None = None,
    backend: str = "auto",
    columns: str | Iterable[str] | None = None,
    tokenizer: Tokenizer | None = None,
    lowercase: bool = False,
    encoding: str = "utf-8",
    seed: int = 0,
    threads: int | None = None,
    progress: bool = False,
) -> Evaluation:
    """Hide known corpus words from the table, impute them with each method, and score the results.

    The `hidden` words, at most a fifth of the known ones, are drawn to be as rare in the corpus as those that the
    table really lacks. Vectors are compared after centring, so that the mean vector earns nothing.

    Parameters
    ----------
    methods : str or list of str
        By default, all but "subword".
    hidden : int
        How many words to hide.
    pretrained, corpus, local, backend, columns, tokenizer, lowercase, encoding, seed, threads, progress
        As in `impute`.

    Returns
    -------
    Evaluation
        It prints as a table, and `evaluation["blend"]` has that method's `cosine` and `recall`.

    Examples
    --------
    >>> print(evaluate("glove.txt", "train.csv", methods=["blend", "nearest"]))  # doctest: +SKIP
    """
    names = word_list([methods] if isinstance(methods, str) else methods, "methods")
    for name in names:
        check_choice("method", name, COMPARABLE)
    check_count("hidden", hidden)
    check_count("seed", seed, least=0)
    check_backend(backend)
    source = Pretrained(pretrained)
    with configured(threads, progress):
        text = read_whole(corpus, source.reading(Reading(columns, tokenizer, lowercase, encoding)))
        table = source.whole()
        rows = table.rows(text.words)
        known = np.append(lengths(table.array), 0)[rows] > 0
        if known.sum() < FEWEST_KNOWN:
            raise OovImputeError(f"the table knows {known.sum()} of the corpus's words; scoring needs {FEWEST_KNOWN}")
        rng = np.random.default_rng([seed, 1])
        drawn = draw_like_missing(text.counts, known, rng)[: min(hidden, known.sum() // 5)]
        kept = np.delete(np.arange(len(table)), rows[drawn])
        reduced = Vectors([table.words[row] for row in kept.tolist()], table.array[kept])

        truth = unit_rows(table.array[rows[known]])
        centre = truth.mean(axis=0)
        truth, answers = unit_rows(truth - centre), np.cumsum(known)[drawn] - 1
        result = Evaluation([text.words[number] for number in drawn.tolist()], len(truth))

        start = perf_counter()
        if local is None and any((name in NEED_LOCAL) for name in names):
            local = train_local(text, seed=seed)
        job = Job(reduced, result.hidden, text, None if local is None else load(local), seed, backend)
        training = perf_counter() - start
        for name in names:
            start = perf_counter()
            guesses = method_named(name)(job).guesses
            seconds = perf_counter() - start + training * (name in NEED_LOCAL)
            guessed = unit_rows(unit_rows(guesses.vectors) - centre) * guesses.vectors.any(axis=1, keepdims=True)
            result.scores[name] = Score(*_compare(guessed, truth, answers), guesses.confidence, seconds)
    return result


def _compare(guessed: np.ndarray, truth: np.ndarray, answers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each guess's cosine with its answer, and the answer's rank. Ties count against it."""
    cosines, ranks = np.empty(len(answers)), np.empty(len(answers), np.int64)
    for span in spans(len(answers), 2**24 // len(truth)):
        scores = guessed[span] @ truth.T
        answer = np.take_along_axis(scores, answers[span, None], axis=1)
        cosines[span], ranks[span] = answer[:, 0], (scores >= answer).sum(axis=1)
    return cosines, ranks
