"""The imputation methods, by name. Each is imported when it is run."""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from oovimpute.blend.model import Blend
    from oovimpute.guesses import Guesses
    from oovimpute.job import Job


class Method(NamedTuple):
    module: str
    function: str
    whole_table: bool = True  # If not, only the rows of the job's own words are read.
    needs_local: bool = False
    has_model: bool = False  # It also returns what it fitted, which can impute more words.


METHODS = {
    "blend": Method("blend.fitting", "fit_blend", has_model=True),
    "spelling": Method("methods.single_source", "spelling"),
    "alacarte": Method("methods.single_source", "a_la_carte"),
    "nearest": Method("methods.neighbours", "nearest", whole_table=False, needs_local=True),
    "wechsel": Method("methods.neighbours", "wechsel", whole_table=False, needs_local=True),
    "focus": Method("methods.neighbours", "focus", whole_table=False, needs_local=True),
    "subword": Method("methods.subword", "subword", whole_table=False),
    "mean": Method("methods.fillers", "mean"),
    "random": Method("methods.fillers", "random"),
    "zeros": Method("methods.fillers", "zeros", whole_table=False),
}
# A fastText model's n-grams were trained on its words, so no word can be hidden from "subword".
COMPARABLE = tuple(name for name in METHODS if name != "subword")


def run(name: str, job: "Job") -> "tuple[Guesses, Blend | None]":
    """Return the guesses for the job's missing words and, from the blend, the model that can make more."""
    from oovimpute.methods.fillers import zeros

    function = getattr(import_module(f"oovimpute.{METHODS[name].module}"), METHODS[name].function)
    if METHODS[name].has_model:
        return function(job)
    return (function if job.missing else zeros)(job), None
