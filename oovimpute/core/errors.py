"""The errors and warnings that a user can cause, and the checks that raise them."""

import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from numbers import Integral
from os import PathLike
from types import ModuleType

GENSIM = "git+https://github.com/piskvorky/gensim@4.4.0"  # PyPI's doesn't build past Python 3.13.


class OovImputeError(ValueError):
    """The base of every error that a user can cause."""


class DamagedFileError(OovImputeError):
    """A file is cut short or spoiled, as by a failed download."""


class MissingPackageError(OovImputeError, ImportError):
    """An optional package isn't installed."""


class OovImputeWarning(UserWarning):
    """The input was usable, but had a flaw that its owner should know of."""


def warn(message: str) -> None:
    warnings.warn(message, OovImputeWarning, stacklevel=3)


def excerpt(text: str) -> str:
    """Quote users' text in a message: on one line, and short."""
    return repr(text if len(text) <= 40 else text[:40] + "…")


def listing(names: Sequence[object]) -> str:
    return ", ".join(excerpt(str(name)) for name in names[:50]) + (", …" if len(names) > 50 else "")


def check_count(name: str, value: object, least: int = 1, most: int | None = None) -> None:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise OovImputeError(f"{name} must be a whole number of at least {least}, not {value!r}")
    if most is not None and int(value) > most:
        raise OovImputeError(f"{name} is {int(value):,}, above the limit of {most:,}")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise OovImputeError(f"unknown {name} {value!r}; choose one of {', '.join(choices)}")


def word_list(words: Iterable[str], name: str = "words") -> list[str]:
    """Return `words` as a list of plain strings. One string is refused: it would be read letter by letter."""
    if isinstance(words, str | bytes) or not isinstance(words, Iterable):
        raise OovImputeError(f"{name} must be a list of words, not one {type(words).__name__}")
    listed = list(words)
    if set(map(type, listed)) <= {str}:
        return listed
    for word in listed:
        if not isinstance(word, str):
            raise OovImputeError(f"{name} must be strings, but one is {word!r}")
    return [str(word) for word in listed]


@contextmanager
def naming_file(path: str | PathLike[str], action: str) -> Iterator[None]:
    """Report what the operating system says of a file as an `OovImputeError`."""
    try:
        yield
    except OSError as error:
        raise OovImputeError(f"{path}: can't {action} it: {error.strerror or error}") from error


def require(module: str, purpose: str, package: str | None = None) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingPackageError(f"{purpose} needs {module}: pip install {package or module}") from error
