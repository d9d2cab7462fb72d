"""What every method is given, and what it returns."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from oovimpute.core.protocols import DaskClient
from oovimpute.corpus.shards import Sharded
from oovimpute.vectors.guesses import Guesses
from oovimpute.vectors.table import Vectors

if TYPE_CHECKING:
    from oovimpute.blend.model import Blend


class Job(NamedTuple):
    table: Vectors
    missing: list[str]
    corpus: Sharded | None = None
    local: Vectors | None = None
    seed: int = 0
    backend: str = "auto"
    client: DaskClient | None = None


class Outcome(NamedTuple):
    guesses: Guesses
    blend: Blend | None = None  # What was fitted, if it can impute more words.
    conventions: Sequence[str] = ()  # Those of the table that were applied.
