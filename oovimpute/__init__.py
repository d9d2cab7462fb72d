"""Give every word of your corpus a vector in a pretrained embedding space."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from oovimpute.core.errors import OovImputeError, OovImputeWarning

if TYPE_CHECKING:
    from oovimpute.corpus import Corpus, read_corpus
    from oovimpute.corpus.tokens import tokenize
    from oovimpute.evaluation import evaluate
    from oovimpute.local import train_local
    from oovimpute.pipeline import impute
    from oovimpute.reporting import report
    from oovimpute.result.explanation import Explanation
    from oovimpute.result.imputed import Imputed
    from oovimpute.result.loading import load
    from oovimpute.search import available_backends, nearest
    from oovimpute.vectors.table import Vectors

__version__ = "0.2.0"
__all__ = [
    "Corpus",
    "Explanation",
    "Imputed",
    "OovImputeError",
    "OovImputeWarning",
    "Vectors",
    "available_backends",
    "evaluate",
    "impute",
    "load",
    "nearest",
    "read_corpus",
    "report",
    "tokenize",
    "train_local",
]

# Imported on first use: numba alone takes half a second.
_HOMES = {
    "corpus": ["Corpus", "read_corpus"],
    "corpus.tokens": ["tokenize"],
    "evaluation": ["evaluate"],
    "local": ["train_local"],
    "pipeline": ["impute"],
    "reporting": ["report"],
    "result.explanation": ["Explanation"],
    "result.imputed": ["Imputed"],
    "result.loading": ["load"],
    "search": ["available_backends", "nearest"],
    "vectors": ["Vectors"],
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"oovimpute.{module}"), name)
    if name in ("sklearn", "transformers"):
        return import_module(f"oovimpute.{name}")
    raise AttributeError(f"module 'oovimpute' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
