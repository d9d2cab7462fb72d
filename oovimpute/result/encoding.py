"""Texts to vectors, with each new word imputed from its own text."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from xxhash import xxh3_128_digest

from oovimpute.core.arrays import offsets, read_only
from oovimpute.core.row_kernels import add_sparse_product
from oovimpute.core.runtime import spans
from oovimpute.corpus.pieces import Tokens
from oovimpute.corpus.sources import Document
from oovimpute.result.cache import RowCache

if TYPE_CHECKING:
    from oovimpute.blend.model import Blend

CHUNK, WORDS_AT_A_TIME = 2**16, 2048  # Characters that a thread takes at once; and the most new words.


class Encoded(NamedTuple):
    vectors: np.ndarray
    places: np.ndarray  # Of each token's row.
    bounds: np.ndarray  # Of each text's tokens.

    def means(self) -> np.ndarray:
        sizes = self.bounds[1:] - self.bounds[:-1]
        shares = (1 / np.maximum(sizes, 1)).astype(np.float32).repeat(sizes)
        means = np.zeros((len(sizes), self.vectors.shape[1]), np.float32)
        add_sparse_product(means, self.bounds, self.places, shares, read_only(self.vectors))
        return means

    def sequences(self) -> list[np.ndarray]:
        return [self.vectors[places] for places in np.split(self.places, self.bounds[1:-1])]


def chunks(documents: Sequence[Document]) -> Iterator[list[Document]]:
    """Yield runs that are all texts, or all lists of tokens."""
    chunk, size = list[Document](), 0
    for document in documents:
        if chunk and (size > CHUNK or isinstance(document, str) != isinstance(chunk[0], str)):
            yield chunk
            chunk, size = [], 0
        chunk.append(document)
        size += 8 + len(document) * (1 if isinstance(document, str) else 6)
    if chunk:
        yield chunk


def encode_tokens(
    documents: list[Document],
    tokens: Tokens,
    look_up: Callable[[list[str]], tuple[np.ndarray, np.ndarray, Blend | None]],
    cache: RowCache,
) -> Encoded:
    """`look_up` gives words' rows, which of them are new, and the blend for those."""
    words, places, bounds = tokens.words, tokens.places.astype(np.int32), offsets(tokens.lengths)
    vectors, is_new, blend = look_up(words)
    if blend is None or not len(found := np.flatnonzero(is_new[places])):
        return Encoded(vectors, places, bounds)
    from oovimpute.blend.context.window_kernels import MOST_OCCURRENCES, cut_windows

    # A word gets one row for each text that has it, from all its occurrences there.
    occurrences: dict[tuple[int, int], list[int]] = {}
    texts = np.searchsorted(bounds, found, "right") - 1
    for pair, at in zip(zip(texts.tolist(), places[found].tolist(), strict=True), found.tolist(), strict=True):
        occurrences.setdefault(pair, []).append(at)
    pairs, groups, numbers = list(occurrences), list(occurrences.values()), np.arange(len(words), dtype=np.int32)

    def impute(chosen: list[int]) -> np.ndarray:
        parts = []
        for span in spans(len(chosen), WORDS_AT_A_TIME):
            sampled = [groups[at][:MOST_OCCURRENCES] for at in chosen[span]]
            windows = cut_windows(places, bounds, numbers, np.array([at for group in sampled for at in group]))
            edges, wanted = offsets(list(map(len, sampled))), np.array([pairs[at][1] for at in chosen[span]])
            parts.append(blend.guess_in_windows(words, wanted, windows, np.stack([edges[:-1], edges[1:]], 1)).vectors)
        return np.concatenate(parts)

    has_contexts = blend.context_model is not None
    digests = {text: _digest(documents[text]) if has_contexts else None for text in set(texts.tolist())}
    imputed = cache.rows([(words[word], digests[text]) for text, word in pairs], impute)
    for row, group in enumerate(groups, len(words)):
        places[group] = row
    return Encoded(np.concatenate([vectors, imputed]), places, bounds)


def _digest(document: Document) -> bytes:
    text = "text" + document if isinstance(document, str) else repr(document)
    return xxh3_128_digest(text.encode("utf-8", "surrogatepass"))
