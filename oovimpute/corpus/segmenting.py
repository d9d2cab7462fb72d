"""Cut Chinese, Japanese and Thai into a table's own words."""

import unicodedata
from itertools import compress

import numpy as np

from oovimpute.core.arrays import offsets
from oovimpute.core.codes import UNSPACED_SCRIPTS, Packed
from oovimpute.core.string_kernels import number_spans
from oovimpute.corpus.pieces import Tokens
from oovimpute.corpus.segment_kernels import LONGEST_WORD, find_cuts, index_words
from oovimpute.vectors.conventions import bare_words
from oovimpute.vectors.frequencies import is_by_frequency

RANK_OFFSET, WORD_COST = 10, 2.0  # A word costs log(rank + RANK_OFFSET) + WORD_COST.


class Segmenter:
    def __init__(self, table_words: list[str]) -> None:
        words = bare_words(table_words)
        rows = np.array(
            [row for row, w in enumerate(words) if UNSPACED_SCRIPTS.match(w) and len(w) <= LONGEST_WORD], int
        )
        ranks = rows if is_by_frequency(words) else np.full(len(rows), len(words))
        packed = Packed.of([words[row] for row in rows.tolist()])
        costs = (np.log(ranks + RANK_OFFSET) + WORD_COST).astype(np.float32)
        self._index = index_words(*packed, costs, 2 ** (len(packed.codes) + 1).bit_length() * 2)

    def __call__(self, tokens: Tokens) -> Tokens:
        """Return the tokens with each clause cut into words."""
        if tokens.clauses is None or not tokens.clauses.any():
            return tokens
        is_cut = np.bincount(tokens.places[tokens.clauses], minlength=len(tokens.words)) > 0
        codes, bounds = Packed.of(list(compress(tokens.words, is_cut)))
        letters, inverse = np.unique(codes, return_inverse=True)
        is_mark = np.array([unicodedata.category(chr(code))[0] == "M" for code in letters.tolist()])[inverse]
        edges = np.append(np.flatnonzero(find_cuts(codes, bounds, is_mark, *self._index)), len(codes)).astype(np.int32)
        numbers, firsts = number_spans(codes, edges[:-1], edges[1:])
        text = Packed(codes, np.array([0, len(codes)])).strings()[0]
        pieces = [
            text[start:end] for start, end in zip(edges[firsts].tolist(), edges[firsts + 1].tolist(), strict=True)
        ]

        # Each token becomes a stretch of `sources`: its own word, or its clause's pieces.
        sources = np.concatenate([np.arange(len(is_cut)), len(is_cut) + numbers])
        first_pieces, clause = len(is_cut) + np.searchsorted(edges, bounds), (np.cumsum(is_cut) - 1)[tokens.places]
        starts = np.where(tokens.clauses, first_pieces[clause], tokens.places)
        ends = offsets(sizes := np.where(tokens.clauses, np.diff(first_pieces)[clause], 1))
        places = sources[np.repeat(starts - ends[:-1], sizes) + np.arange(ends[-1])]
        # Where most of the text has spaces, the clauses stay words too, so every token of `tokenize` has a row.
        words = [*tokens.words, *pieces]
        is_kept = (np.bincount(places, minlength=len(words)) > 0) | (2 * tokens.clauses.sum() < len(tokens.clauses))
        return Tokens(
            list(compress(words, is_kept)), (np.cumsum(is_kept) - 1)[places], np.diff(ends[offsets(tokens.lengths)])
        )
