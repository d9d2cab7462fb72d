"""A few tokens around the first use of some words, for people to read."""

import numpy as np

from oovimpute.corpus.shards import Shard, Sharded

REACH, MOST_WORDS = 8, 20_000


class Sentences:
    def __init__(self, corpus: Sharded, numbers: np.ndarray) -> None:
        """`numbers` are places among the corpus's words, the most wanted first."""
        self._words, self._windows = corpus.words, dict[str, np.ndarray]()
        wanted, shards = numbers[:MOST_WORDS], range(len(corpus.starts) - 1)
        for found, windows in corpus.map(_first_windows, ((shard, wanted) for shard in shards if len(wanted))):
            is_new = np.isin(found, wanted)
            self._windows.update(zip([self._words[n] for n in found[is_new].tolist()], windows[is_new], strict=True))
            wanted = np.setdiff1d(wanted, found)

    def __call__(self, word: str) -> str:
        return " ".join(self._words[number] for number in self._windows.get(word, ()) if number >= 0)


def _first_windows(shard: Shard, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    places = np.flatnonzero(np.isin(shard.numbers, wanted)[shard.ids])
    places = places[np.unique(shard.ids[places], return_index=True)[1]]
    document, around = np.searchsorted(shard.bounds, places, "right"), places[:, None] + np.arange(-REACH, REACH + 1)
    is_inside = (around >= shard.bounds[document - 1, None]) & (around < shard.bounds[document, None])
    return shard.numbers[shard.ids[places]], np.where(is_inside, shard.numbers[shard.ids.take(around, mode="clip")], -1)
