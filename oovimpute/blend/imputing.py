"""Impute a corpus's missing words a part at a time, so that only the result grows with their number."""

from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from itertools import starmap
from typing import Any

import numpy as np

from oovimpute.blend.context.regression import Contexts
from oovimpute.blend.model import Blend
from oovimpute.blend.usage import Usage
from oovimpute.core.protocols import DaskClient
from oovimpute.core.runtime import progress_bar, spans
from oovimpute.vectors.guesses import Guesses

WORDS_PER_PASS = 2**15  # Their contexts' sums take 5 KB each. Every pass visits the shards that hold them.
WORDS_PER_TASK = 2**13


def impute_missing(blend: Blend, usage: Usage, words: list[str], client: DaskClient | None = None) -> Guesses:
    guess = partial(blend.guess, gaps=usage.gaps)

    def calls() -> Iterator[tuple[list[str], Contexts]]:
        for part in spans(len(words), WORDS_PER_PASS):
            contexts = usage.contexts_of(words[part], skips_known=True)  # Half may differ from a row only in case.
            for span in spans(part.stop - part.start, WORDS_PER_TASK):
                yield words[part][span], contexts.part(span)

    workers: Any = nullcontext(partial(starmap, guess))
    if client is not None and len(words) > WORDS_PER_PASS:  # Fewer are done before the table would arrive.
        from oovimpute.core.cluster import sharing

        workers = sharing(client, guess)
    guesses, done = Guesses.of(np.empty((len(words), blend.table.dim), np.float32)), 0
    with workers as run, progress_bar("Imputing", len(words), " words") as advance:
        for part in run(calls()):
            guesses.put(slice(done, done := done + len(part.vectors)), part)
            advance(len(part.vectors))
    return guesses
