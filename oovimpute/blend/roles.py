"""Tokens that have a role more than a meaning: links, names, tags, numbers, hashes, emoticons and emoji.

Each is spelled by the words in it, and then drawn towards the mean of its kind.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from oovimpute.blend.lexicon import Lexicon
from oovimpute.blend.space import Space, normalised
from oovimpute.core.arrays import lengths, unit_rows
from oovimpute.vectors.guesses import Evidence, Guesses

ENOUGH, MOST = 10, 300  # Words of a kind: that make its mean half trusted, and that it is taken over.


class Role(NamedTuple):
    pattern: str
    pull: float


ROLES = {
    "link": Role(r"(?i:https?://|www\.).+|[\w.-]+\.(?:[a-z]{2,3}/.*|com|org|net)", 0.85),
    "address": Role(r"[\w.+-]+@[\w-]+\.[\w.-]+", 0.7),
    "name": Role(r"@\w*[^\W\d_].*", 0.85),
    "tag": Role(r"#\w*[^\W\d_].*", 0.6),
    "date": Role(r"\d{1,4}([-/.])\d\d?\1\d{2,4}", 0.4),
    "time": Role(r"(?i:\d\d?:\d\d(?::\d\d)?(?:[ap]m?)?)", 0.4),
    "version": Role(r"(?i:v?\d+(?:\.\d+){2,}\S*|v\d+\.\d+)", 0.4),
    "number": Role(r"[-+$€£#]?\d[\d.,:/-]*[%+kK]?", 0.2),
    "hash": Role(r"(?i:(?=.*\d.*\d)(?=.*[a-f].*\d)(?:0x)?[0-9a-f-]{12,})", 0.6),
    "emoticon": Role(
        r"(?i:[:;=][-'^o]?(?:[()\[\]/\\|*]+|[dpos3x]+)|[()]+[-']?[:;=]|\)\)+|</?3+|[-^>t.o][_.]+[-^<t.o]|\^\^+|xd+)",
        0.7,
    ),
    "symbol": Role(r"[^\w\s\0-\u20ff\u3000-\u303f\uff00-\uffef][^\w\s]*", 0.55),
    "punctuation": Role(r"[^\w\s]+", 0.3),
}
_PATTERNS = [re.compile(role.pattern) for role in ROLES.values()]
_PULLS = np.array([role.pull for role in ROLES.values()], np.float32)
_LINK, _SYMBOL = list(ROLES).index("link"), list(ROLES).index("symbol")
_MAY_HAVE_ROLE = re.compile(r"[^\w]|\d|.*[./@_]|[xX][dD]")


def roles_of(words: Iterable[str]) -> np.ndarray:
    """Return each word's place in ROLES, or -1."""

    def role(word: str) -> int:
        return next((at for at, pattern in enumerate(_PATTERNS) if pattern.fullmatch(word[:200])), -1)

    return np.array(
        [role(word) if _MAY_HAVE_ROLE.match(word) or (len(word) > 11 and not word.isalpha()) else -1 for word in words],
        int,
    )


def words_in(lexicon: Lexicon, word: str, role: int) -> str:
    """Return what to spell a token by: a link's host, a tag's words, or the words of a symbol's Unicode name."""
    if role == _LINK:
        return re.sub(r"(?i)^(https?://)?(www\.)?", "", word).partition("/")[0] or word
    if role == _SYMBOL:
        if lexicon.rows([word[0]])[0] >= 0:  # It has only another colour or size.
            return word[0]
        names = unicodedata.name(word[0], "").lower().split()
        rows = lexicon.rows(names)
        return (
            " ".join(
                name
                for name, row in zip(names, rows, strict=True)
                if row >= 0 and lexicon.ranks[row] > len(lexicon.ranks) // 2000
            )
            or word
        )
    bare = word.strip("@#<>[]/") if role < 0 or word[0] in "@#" else word
    return bare if bare[:1].isalpha() and not (role < 0 and word[0] == "@") else word


def fit_role_means(
    lexicon: Lexicon, space: Space, missing: list[str], impute: Callable[[list[str]], Guesses]
) -> np.ndarray:
    """Return each kind's direction, over the table's words of that kind and the job's. Its length says how sure."""
    rows = np.array(lexicon.marked_rows, int)
    rows = rows[:: len(rows) // 20_000 + 1]
    of_rows, of_missing = (
        roles_of(lexicon.words[row] for row in rows.tolist()),
        roles_of(missing := missing[:: len(missing) // 50_000 + 1]),
    )
    means = np.zeros((len(ROLES), lexicon.table.dim), np.float32)
    for role in range(len(ROLES)):
        known = space.directions(rows[of_rows == role][:MOST])
        words = [missing[at] for at in np.flatnonzero(of_missing == role)[: MOST // 3].tolist()]
        guesses = impute(words)
        imputed = normalised(unit_rows(guesses.vectors) - space.centre)[guesses.evidence != Evidence.NONE]
        count = len(known) + len(imputed)
        total = normalised(known.sum(axis=0)) * len(known) / (len(known) + 3) + 0.5 * normalised(imputed.sum(axis=0))
        means[role] = normalised(total) * count / (count + ENOUGH)
    return means


def pull_to_roles(guesses: Guesses, roles: np.ndarray, means: np.ndarray, space: Space) -> None:
    """Change the guesses in place."""
    places = np.flatnonzero(roles >= 0)
    places = places[(trust := lengths(means[roles[places]])) > 0]
    if len(places):
        has_none = guesses.evidence[places] == Evidence.NONE
        pulls = np.where(has_none, 1, _PULLS[roles[places]] * trust[trust > 0])
        pulls, vectors = pulls[:, None].astype(np.float32), guesses.vectors[places]
        directions = (1 - pulls) * normalised(unit_rows(vectors) - space.centre) + pulls * normalised(
            means[roles[places]]
        )
        guesses.vectors[places] = space.restore(directions, lengths(vectors))
        guesses.weights[places] *= 1 - pulls
        guesses.context_weights[places] *= 1 - pulls[:, 0]
        guesses.confidence[places] *= 1 - pulls[:, 0] / 2
        guesses.evidence[places[pulls[:, 0] > 0.45]] = Evidence.ROLE
