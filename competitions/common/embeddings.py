"""Frozen embedding matrices, each made once and kept."""

from collections.abc import Callable
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np

import oovimpute
from competitions.common.cache import kept, key_of
from competitions.common.options import say

VALUE_SIZE = 0.35  # Every matrix is scaled to about GloVe's, so that one learning rate suits all.


class Embeddings:
    def __init__(self, corpus: oovimpute.Corpus, words: list[str], folder: Path, local_dim: int) -> None:
        """Row `i + 1` of a matrix belongs to `words[i]`: the corpus's words, then any disguises of them."""
        self.corpus, self.words, self.folder, self.local_dim = corpus, words, folder, local_dim
        self.disguises = words[len(corpus.words) :]
        library = sorted(Path(oovimpute.__file__).parent.rglob("*.py"))
        self.key = key_of("\n".join(words), corpus.ids, corpus.bounds, library, Path(__file__))

    def all(self, sources: list[str]) -> dict[str, Path]:
        """Return each pretrained matrix by a short name."""
        if not sources:
            say("No --vectors given: running on local vectors alone, which scores lower")
        unique = len({*(Path(source).name for source in sources), "local"}) > len(sources)
        return {Path(source).name if unique else f"file {source}": self.pretrained(source) for source in sources}

    def local(self) -> Path:
        """Vectors trained on the training and test texts, centred."""

        def make() -> np.ndarray:
            say("Training local vectors")
            local = oovimpute.train_local(self.corpus, dim=self.local_dim)
            centred = oovimpute.Vectors(local.words, local.array - local.array.mean(axis=0))
            return oovimpute.impute(centred, words=self.words, method="spelling").array

        return self._matrix(make, "local", self.local_dim)

    def pretrained(self, source: str, method: str = "auto") -> Path:
        """A file's vectors. By default a fastText model fills its own gaps, and the blend fills any other's."""

        def make() -> np.ndarray:
            table = oovimpute.load(source)
            chosen = method if method != "auto" else "subword" if table.has_subwords else "blend"
            local = self._local_with_disguises if chosen == "nearest" else None
            # The blend meets the disguises only after it was fitted, as it would in production.
            words = None if chosen == "blend" else self.disguises
            result = oovimpute.impute(table, self.corpus, words=words, local=local, method=chosen)
            say(f"{Path(source).name} knows {result.token_coverage:.1%} of the tokens; {chosen} fills the rest")
            return result.embed(self.words)

        if Path(source).is_file():
            return self._matrix(make, Path(source), method)
        table = oovimpute.load(source)  # A name, a folder or a zip's member has no one file to hash.
        return self._matrix(make, "\n".join(table.words), table.array, method)

    @cached_property
    def _local_with_disguises(self) -> oovimpute.Vectors:
        """Each disguise is a document of its own: it has no context, and gets the vector of its n-grams."""
        return oovimpute.train_local(chain(self.corpus, ([word] for word in self.disguises)))

    def _matrix(self, make: Callable[[], np.ndarray], *inputs: object) -> Path:
        def padded() -> dict[str, np.ndarray]:
            rows = make()
            frequent = rows[:1000][rows[:1000].any(axis=1)]
            size = np.sqrt(np.median(np.square(frequent).mean(axis=1))) if len(frequent) else 1.0
            return {"matrix": np.pad(rows * np.float32(VALUE_SIZE / size), ((1, 0), (0, 0)))}

        return kept(self.folder, key_of(self.key, *inputs), padded)
