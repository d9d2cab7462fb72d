import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain import edit_distance

from oovimpute.blend.spelling.folding import fold
from oovimpute.blend.spelling.index import SpellingIndex
from oovimpute.blend.spelling.likeness_kernels import Pair


@given(
    st.lists(
        st.permutations("abcdef").flatmap(lambda p: st.sampled_from(["".join(p[:n]) for n in (4, 5, 6)])),
        min_size=2,
        max_size=30,
        unique=True,
    )
)
def test_the_index_finds_every_word_one_slip_away_but_the_hidden_one(words):
    found = SpellingIndex.of(words, np.arange(len(words))[::-1]).match(fold(words), np.arange(len(words)))
    for word, donors, features in zip(words, found.donors, found.features, strict=True):
        slips = {words[row] for row in donors[features[:, Pair.ONE_SLIP] == 1]}
        assert slips == {other for other in words if edit_distance(word, other) == 1}


def plain_cost(word, donor):
    """The kernel's edit distance, in sixteenths of an edit, over the whole of both words and with no shortcuts."""
    looks = {"1": "i", "0": "o"}

    def drop(text, at, may_stretch):
        if text[at] == "-":
            return 1
        if at == 0 or text[at - 1] != text[at] or text[at].isdigit():
            return 16
        return 1 if may_stretch and re.search(r"(\D)\1\1", text) else 8

    table = np.zeros((len(word) + 1, len(donor) + 1), int)
    for i, j in list(np.ndindex(table.shape))[1:]:
        ways = [table[i - 1, j] + drop(word, i - 1, True)] if i else []
        ways += [table[i, j - 1] + drop(donor, j - 1, False)] if j else []
        if i and j:
            written, meant = word[i - 1], donor[j - 1]
            ways.append(
                table[i - 1, j - 1]
                + (0 if written == meant else 1 if written == "*" or looks.get(written) == meant else 16)
            )
        if i > 1 and j > 1 and word[i - 2 : i] == donor[j - 2 : j][::-1]:
            ways.append(table[i - 2, j - 2] + 16)
        table[i, j] = min(ways)
    return table[-1, -1]


@given(
    st.lists(st.text("abio", min_size=2, max_size=7), min_size=5, max_size=30),
    st.text("abio*10", min_size=2, max_size=7),
)
def test_the_likeness_kernel_matches_its_plain_twin(words, word):
    words, (word,) = list(dict.fromkeys(fold(words).strings())), fold([word]).strings()
    found = SpellingIndex.of(words, np.arange(len(words))).match(fold([word]))
    for row, pair in zip(found.donors[0][found.donors[0] >= 0], found.features[0], strict=False):
        donor = words[row]
        prefix, suffix = (
            max(size for size in range(len(a) + 1) if b.startswith(a[:size]))
            for a, b in [(word, donor), (word[::-1], donor[::-1])]
        )
        cost = plain_cost(word, donor)
        expected = {
            Pair.PREFIX_OF_WORD: prefix / len(word),
            Pair.SUFFIX_OF_DONOR: suffix / len(donor),
            Pair.STARTS_WORD: word.startswith(donor),
            Pair.ENDS_WORD: word.endswith(donor),
            Pair.EXTENDS_WORD: donor.startswith(word) or donor.endswith(word),
            Pair.EQUAL: word == donor,
            Pair.RARITY: np.log(row + 10) / 12,
            Pair.DISGUISE: cost < 8,
            Pair.ONE_SLIP: cost < 24,
        }
        assert {name: pair[name] for name in expected} == pytest.approx({k: float(v) for k, v in expected.items()}), (
            donor
        )
        # The kernel leaves a common start and end out, which can hide a slightly cheaper path. Far words get a guess.
        found_cost = round(2 ** (3 * pair[Pair.EDIT_COST]) - 1)
        assert cost <= found_cost < cost + 16 or min(cost, found_cost - 24) >= 24


def test_a_repeated_ngram_counts_once():
    words = ["lolololololol", "atenolol", "cartel"]
    found = SpellingIndex.of(words, np.arange(3)).match(fold(["carteolol"]))
    covered = dict(zip(found.donors[0].tolist(), found.features[0, :, Pair.WORD_COVERED], strict=True))
    assert covered[0] == pytest.approx(covered[1])
