"""Compare methods on the user's own data, by hiding words whose vectors are known."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from importlib.util import find_spec
from time import perf_counter
from typing import NamedTuple

import numpy as np

from oovimpute.blend.context.regression import draw_like_missing
from oovimpute.core.arrays import lengths, unit_rows
from oovimpute.core.errors import OovImputeError, check_choice, check_count, word_list
from oovimpute.core.runtime import configured, spans
from oovimpute.corpus import Corpus, CorpusSource, Tokenizer, read_whole
from oovimpute.corpus.corrections import CorrectionSource, read_corrections
from oovimpute.corpus.numbering import Reading
from oovimpute.corpus.sources import Texts
from oovimpute.job import Job
from oovimpute.local import train_local
from oovimpute.methods import COMPARABLE, NEED_LOCAL, RIVALS, method_named
from oovimpute.result.loading import load
from oovimpute.result.pretrained import Pretrained
from oovimpute.search import check_backend, nearest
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
    def right(self) -> float:
        """The share of words whose true vector is the very nearest to the imputed one."""
        return float((self.ranks <= 1).mean())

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
    is_corrections: bool = False  # If so, `hidden` are the words as written, and the whole table is `known`.

    def __getitem__(self, method: str) -> Score:
        return self.scores[method]

    def __repr__(self) -> str:
        right = f"{'right':>8}" * self.is_corrections
        lines = [f"{'method':<10}{right}{'cosine':>8}{'recall@10':>11}{'seconds':>9}"]
        for name, score in sorted(self.scores.items(), key=lambda item: -item[1].cosine):
            right = f"{score.right:>8.3f}" * self.is_corrections
            lines.append(f"{name:<10}{right}{score.cosine:>8.3f}{score.recall:>11.3f}{score.seconds:>9.1f}")
        return "\n".join([*lines, f"{self.subject}, ranked among {self.known:,}"])

    @property
    def subject(self) -> str:
        return f"{len(self.hidden):,} {'corrections' if self.is_corrections else 'hidden words'}"


def evaluate(
    pretrained: Source,
    corpus: CorpusSource | None = None,
    *,
    corrections: CorrectionSource | None = None,
    methods: str | Iterable[str] | None = None,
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
        By default, all that the input allows but "subword". "symspell" joins them if `symspellpy` is installed.
    corrections : path, dict or list of pairs, optional
        Score these in place of hidden words: each a word as written and the word meant. A file has them in its first
        two columns. A third holds the sentence, which serves as the corpus if there is none.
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
    if methods is None:
        methods = [name for name in COMPARABLE if corpus is not None or name not in (*NEED_LOCAL, "alacarte")]
        methods += ["symspell"] if find_spec("symspellpy") else []
    names = word_list([methods] if isinstance(methods, str) else methods, "methods")
    for name in names:
        check_choice("method", name, (*COMPARABLE, *RIVALS))
    check_count("hidden", hidden)
    check_count("seed", seed, least=0)
    check_backend(backend)
    source = Pretrained(pretrained)
    pairs, sentences = ([], []) if corrections is None else read_corrections(corrections, encoding)
    if corpus is None and not pairs:
        raise OovImputeError("there is nothing to score; pass a corpus, or corrections=")
    with configured(threads, progress):
        reading = source.reading(Reading(columns, tokenizer, lowercase, encoding))
        corpus = Texts(sentences) if corpus is None and sentences else corpus
        text = None if corpus is None else read_whole(corpus, reading)
        if text is None or pairs:
            test = _corrections_test(source.whole(), pairs, lowercase)
        else:
            test = _hidden_test(source.whole(), text, hidden, seed)

        start = perf_counter()
        if local is None and text is not None and any(name in NEED_LOCAL for name in names):
            local = train_local(text, seed=seed)
        # The corpus's other missing words are part of the job, since the blend learns from them too.
        others = [word for word in (text.words if text else ()) if word not in test.table]
        missing = list(dict.fromkeys([*test.words, *others]))
        job = Job(test.table, missing, text, None if local is None else load(local), seed, backend)
        training, result = perf_counter() - start, Evaluation(test.words, test.known, is_corrections=bool(pairs))
        places = Vectors(missing, np.zeros((len(missing), 1))).rows(test.words)
        for name in names:
            start = perf_counter()
            asked = job if name == "blend" else job._replace(missing=missing[: places.max() + 1])
            guesses = method_named(name)(asked).guesses
            seconds = perf_counter() - start + training * (name in NEED_LOCAL)
            result.scores[name] = Score(*test.compare(guesses.vectors[places]), guesses.confidence[places], seconds)
    return result


class _Test(NamedTuple):
    table: Vectors
    words: list[str]
    known: int  # The words among which the answers are ranked.
    compare: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]  # From vectors to their cosines and ranks.


def _hidden_test(table: Vectors, text: Corpus, hidden: int, seed: int) -> _Test:
    rows = table.rows(text.words)
    known = np.append(lengths(table.array), 0)[rows] > 0
    if known.sum() < FEWEST_KNOWN:
        raise OovImputeError(f"the table knows {known.sum()} of the corpus's words; scoring needs {FEWEST_KNOWN}")
    drawn = draw_like_missing(text.counts, known, np.random.default_rng([seed, 1]))[: min(hidden, known.sum() // 5)]
    kept = np.delete(np.arange(len(table)), rows[drawn])
    reduced = Vectors([table.words[row] for row in kept.tolist()], table.array[kept])
    centre = unit_rows(table.array[rows[known]]).mean(axis=0)
    truth, answers = _centred(table.array[rows[known]], centre), np.cumsum(known)[drawn] - 1
    words = [text.words[number] for number in drawn.tolist()]
    return _Test(reduced, words, len(truth), lambda vectors: _compare(_centred(vectors, centre), truth, answers))


def _corrections_test(table: Vectors, pairs: list[tuple[str, str]], lowercase: bool) -> _Test:
    pairs = [(written.lower(), meant.lower()) for written, meant in pairs] if lowercase else pairs
    pairs = [
        (written, meant)
        for written, meant in pairs
        if meant in table and written not in table and written.lower() not in table
    ]
    if not pairs:
        raise OovImputeError("the table has the word meant, and lacks the word written, in none of the corrections")
    written, meant = map(list, zip(*pairs, strict=True))
    centre = unit_rows(table.array[:: len(table) // 50_000 + 1]).mean(axis=0)

    def compare(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        closest = nearest(vectors, table.array, k=10)[0]
        hits = np.array(
            [
                [table.words[row].lower() == word.lower() for row in rows]
                for rows, word in zip(closest, meant, strict=True)
            ]
        )
        ranks = np.where(hits.any(axis=1) & vectors.any(axis=1), hits.argmax(axis=1) + 1, len(table) + 10)
        return (_centred(vectors, centre) * _centred(table.matrix(meant), centre)).sum(axis=1), ranks

    return _Test(table, written, len(table), compare)


def _centred(vectors: np.ndarray, centre: np.ndarray) -> np.ndarray:
    return unit_rows(unit_rows(vectors) - centre) * vectors.any(axis=1, keepdims=True)


def _compare(guessed: np.ndarray, truth: np.ndarray, answers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each guess's cosine with its answer, and the answer's rank. Ties count against it."""
    cosines, ranks = np.empty(len(answers)), np.empty(len(answers), np.int64)
    for span in spans(len(answers), 2**24 // len(truth)):
        scores = guessed[span] @ truth.T
        answer = np.take_along_axis(scores, answers[span, None], axis=1)
        cosines[span], ranks[span] = answer[:, 0], (scores >= answer).sum(axis=1)
    return cosines, ranks
