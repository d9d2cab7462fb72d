"""Choose a table's text columns, whatever its format."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Any

from oovimpute.core.errors import OovImputeError, listing

SAMPLE_ROWS, SAMPLE_CHARACTERS = 1000, 2**22
# Two words, or a run of Thai, Lao, Burmese, Khmer, Japanese or Chinese that is longer than a name.
_SEVERAL_WORDS = re.compile(r"\S\s++\S|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3001-\u9fff\uff01-\uff1f]{4}")


def first_few[Row](rows: Iterator[Row], size_of: Callable[[Row], int]) -> list[Row]:
    """Take a sample of the rows, which stays small if they are large."""
    sample, size = [], 0
    for row in rows:
        sample.append(row)
        if (size := size + size_of(row)) > SAMPLE_CHARACTERS or len(sample) == SAMPLE_ROWS:
            break
    return sample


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
        places = [place for place, name in enumerate(names) if plain(name) == "text" or len(names) == 1]
        places = places or [place for place in range(len(names)) if _holds_text(sample(place))]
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
    filled = [text for text in (text[:1000] for text in texts) if text.strip()]
    return 2 * sum(bool(_SEVERAL_WORDS.search(text)) and any(map(str.isalpha, text)) for text in filled) > len(filled)


def _joined(cell: Any) -> str:
    if isinstance(cell, dict) or not hasattr(cell, "__len__"):
        return ""
    return " ".join(token for token in cell if isinstance(token, str))
