"""Fit long texts into a model's input by dropping their middles."""

from collections.abc import Sequence

import numpy as np


def head_and_tail(ids: Sequence[int], room: int) -> list[int]:
    return list(ids) if len(ids) <= room else [*ids[: room - room // 2], *ids[len(ids) - room // 2 :]]


def share_out(texts: Sequence[Sequence[int]], room: int) -> list[list[int]]:
    """Give each text an equal share of the room. What a short one leaves goes to the longer ones."""
    kept: dict[int, list[int]] = {}
    for place in sorted(range(len(texts)), key=lambda place: len(texts[place])):
        kept[place] = head_and_tail(texts[place], room // (len(texts) - len(kept)))
        room -= len(kept[place])
    return [kept[place] for place in range(len(texts))]


def padded(rows: Sequence[Sequence[int]], width: int) -> np.ndarray:
    array = np.zeros((len(rows), width), np.int32)
    for place, row in enumerate(rows):
        array[place, : len(row)] = row
    return array
