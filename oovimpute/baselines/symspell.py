"""What a careful engineer would do: a spelling corrector over the table's words, then that word's row."""

import numpy as np

from oovimpute.blend.lexicon import Lexicon
from oovimpute.core.errors import require
from oovimpute.job import Job, Outcome
from oovimpute.vectors.guesses import Evidence, Guesses


def symspell(job: Job) -> Outcome:
    """SymSpell (Garbe, 2012) within two edits, preferring frequent words. A word that it can't correct gets zeros."""
    library, lexicon = require("symspellpy", 'the rival "symspell"'), Lexicon.of(job.table, job.corpus)
    corrector, top = library.SymSpell(max_dictionary_edit_distance=2), library.Verbosity.TOP
    for rank, row in enumerate(lexicon.donors.tolist()):
        corrector.create_dictionary_entry(job.table.words[row], len(job.table) - rank)
    found = [corrector.lookup(word, top) or corrector.lookup(word.lower(), top) for word in job.missing]
    rows = job.table.rows(best[0].term if best else None for best in found)  # type: ignore[misc]
    guesses = Guesses.of(
        job.table.array[rows] * (rows >= 0)[:, None], np.where(rows >= 0, Evidence.MISSPELLING, Evidence.NONE)
    )
    return Outcome(guesses.crediting(rows[:, None], (rows >= 0)[:, None]))
