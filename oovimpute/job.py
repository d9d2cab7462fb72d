"""What a method is given."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oovimpute.corpus import Corpus
from oovimpute.errors import OovImputeError
from oovimpute.vectors import Vectors


@dataclass(frozen=True)
class Job:
    table: Vectors
    missing: list[str]
    corpus: Corpus | None
    given_local: Vectors | None
    seed: int
    backend: str
    trainer: str

    @cached_property
    def local(self) -> Vectors:
        """The local vectors, trained when first needed."""
        from oovimpute.local import train_local

        if self.given_local is not None:
            return self.given_local
        if self.corpus is None:
            raise OovImputeError("this method needs a corpus, or local vectors")
        return train_local(self.corpus, seed=self.seed, trainer=self.trainer)

    def random(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)
