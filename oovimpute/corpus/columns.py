"""Choose a table's text columns, whatever its format."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Any

from oovimpute.errors import OovImputeError, listing

SAMPLE_ROWS = 1000


def plain(name: object) -> str:
    return " ".join(str(name).replace("_", " ").replace("-", " ").casefold().split())


@dataclass(frozen=True)
class Columns:
    """The columns that a user named. With none, each table's one obvious text column."""

    wanted: list[str] | None
    _announced: set[str] = field(default_factory=set)

    def places(
        self, source: object, names: Sequence[Any], sample: Callable[[int], list[Any]], longest_name: float = inf
    ) -> list[int]:
        """Return their places among `names`. `sample` gives the first cells of the column at a place."""
        if self.wanted:
            return [_place(source, names, name) for name in self.wanted]
        places = [0] if len(names) == 1 else [place for place in range(len(names)) if _holds_text(sample(place))]
        places = [place for place in places if plain(names[place]) == "text"] or places
        if len(places) != 1 or len(str(names[places[0]]).split()) > longest_name:
            remedy = "name the text columns with columns= or --column"
            raise OovImputeError(f"{source}: {remedy}; its columns are {listing(names)}")
        if (name := str(names[places[0]])) not in self._announced:
            self._announced.add(name)
            logging.getLogger("oovimpute").warning("%s: reading its text column %r", source, name)
        return places


def _place(source: object, names: Sequence[Any], wanted: str) -> int:
    places = [place for place, name in enumerate(names) if name == wanted]
    places = places or [place for place, name in enumerate(names) if plain(name) == plain(wanted)]
    if len(places) != 1:
        count = len(places) or "no"
        raise OovImputeError(f"{source}: {count} columns are named {wanted!r}; its columns are {listing(names)}")
    return places[0]


def _holds_text(cells: list[Any]) -> bool:
    """Most of its filled cells hold several words, as a text or as a list of tokens."""
    texts = [cell if isinstance(cell, str) else _joined(cell) for cell in cells]
    filled = [text for text in texts if text.strip()]
    return 2 * sum(len(text.split(maxsplit=1)) > 1 and any(map(str.isalpha, text)) for text in filled) > len(filled)


def _joined(cell: Any) -> str:
    if isinstance(cell, dict) or not hasattr(cell, "__len__"):
        return ""
    return " ".join(token for token in cell if isinstance(token, str))
