"""What a method is given."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import starmap
from typing import Any

import numpy as np

from oovimpute.corpus import Corpus
from oovimpute.corpus.shards import Result, Sharded
from oovimpute.errors import OovImputeError
from oovimpute.vectors import Vectors


@dataclass(frozen=True)
class Job:
    table: Vectors
    missing: list[str]
    corpus: Sharded | None  # A `Corpus` for the methods that need local vectors.
    given_local: Vectors | None
    seed: int
    backend: str
    trainer: str
    client: Any = None

    @cached_property
    def local(self) -> Vectors:
        """The local vectors, trained when first needed."""
        from oovimpute.local import train_local

        if self.given_local is not None:
            return self.given_local
        if not isinstance(self.corpus, Corpus):
            raise OovImputeError("this method needs a corpus, or local vectors")
        return train_local(self.corpus, seed=self.seed, trainer=self.trainer)

    def sharing(self, function: Callable[..., Result]) -> AbstractContextManager[Callable[..., Iterator[Result]]]:
        """Give a `starmap` over `function`: on the cluster, if there is one."""
        if self.client is None:
            return nullcontext(partial(starmap, function))
        from oovimpute.cluster import sharing

        return sharing(self.client, function)

    def random(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)
