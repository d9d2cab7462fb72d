"""The imputation methods, by name."""

from collections.abc import Callable

import numpy as np

from oovimpute.job import Job, Outcome

METHODS = ("blend", "spelling", "alacarte", "nearest", "wechsel", "focus", "subword", "mean", "random", "zeros")
NEED_LOCAL = ("nearest", "wechsel", "focus")
NEED_ONLY_THEIR_WORDS = (*NEED_LOCAL, "subword", "zeros")  # The table's other rows aren't read for them.
# A fastText model's n-grams were trained on its words, so no word can be hidden from "subword".
COMPARABLE = tuple(name for name in METHODS if name != "subword")
RIVALS = ("symspell",)  # Other packages, which only `evaluate` runs.


def method_named(name: str) -> Callable[[Job], Outcome]:
    """Modules are imported by need, since some start numba, which takes longer than the others' whole job."""
    if name in NEED_LOCAL:
        from oovimpute.baselines.neighbours import focus, nearest, wechsel

        return {"nearest": nearest, "wechsel": wechsel, "focus": focus}[name]
    if name == "symspell":
        from oovimpute.baselines.symspell import symspell

        return symspell
    if name in ("spelling", "alacarte"):
        from oovimpute.baselines.single_source import a_la_carte, spelling

        return {"spelling": spelling, "alacarte": a_la_carte}[name]
    from oovimpute.baselines.fillers import mean, random, subword, zeros

    return {"blend": blend, "subword": subword, "mean": mean, "random": random, "zeros": zeros}[name]


def blend(job: Job) -> Outcome:
    """The default: a calibrated mix of the words that are spelled alike and of what the contexts predict."""
    from oovimpute.blend.certain import Certain
    from oovimpute.blend.fasttext_ngrams import add_subwords
    from oovimpute.blend.fitting import fit_blend, fit_on_table
    from oovimpute.blend.imputing import impute_missing
    from oovimpute.blend.lexicon import Lexicon
    from oovimpute.blend.usage import Usage

    lexicon, rng = Lexicon.of(job.table, job.corpus), np.random.default_rng(job.seed)
    if all(lexicon.row(word) >= 0 for word in job.missing):  # Nothing is fitted until a word needs it.
        return Outcome(Certain.of(lexicon, job.missing).guesses, None, lexicon.notes)
    if job.corpus is None and _are_too_few_to_teach(job.missing):
        model = fit_on_table(lexicon, job.seed)
        guesses = model.guess(job.missing)
    else:
        usage = Usage(lexicon, job.corpus)
        model = fit_blend(lexicon, usage, job.missing, rng)
        guesses = impute_missing(model, usage, job.missing, job.client)
    if job.table._fasttext is not None and job.table.has_subwords:
        add_subwords(guesses, job.missing, job.table._fasttext, model.space)
    return Outcome(guesses, model, lexicon.notes)


def _are_too_few_to_teach(words: list[str]) -> bool:
    """Even a handful of starred words teach which words are disguised."""
    return len(words) < 20 and sum(not word.isalpha() for word in words) < 3
