"""What `spacy.load` finds, by an entry point, for a pipeline that `to_spacy` made."""

from collections.abc import Callable
from typing import Any


def make_vectors() -> Callable[[Any], Any]:
    from spacy.vectors import Vectors  # spaCy loads every entry point, so this one imports nothing until it is used.

    from oovimpute.result.loading import load
    from oovimpute.vectors.handover.spacy_vectors import ImputingVectors

    return lambda vocabulary: ImputingVectors(Vectors(strings=vocabulary.strings), None, load)
