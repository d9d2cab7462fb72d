"""Tokens that have a role more than a meaning: links, names, tags, numbers, hashes, emoticons and emoji.

Each is spelled by the words in it, and then drawn towards the mean of its kind.
"""

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from oovimpute.blend.lexicon import Lexicon
from oovimpute.blend.space import Space, normalised, norms
from oovimpute.core.arrays import lengths
from oovimpute.vectors.guesses import Evidence, Guesses

ENOUGH, MOST = 10, 300  # Words of a kind: that make its mean half trusted, and that it is taken over.


class Role(NamedTuple):
    pattern: str
    pull: float


ROLES = {
    "link": Role(r"(?i:https?://|www\.).+|[\w.-]+\.(?:[a-z]{2,3}/.*|com|org|net)", 0.85),
    "address": Role(r"[\w.+-]+@[\w-]+\.[\w.-]+", 0.8),
    "name": Role(r"@\w*[^\W\d_].*", 0.85),
    "tag": Role(r"#\w*[^\W\d_].*", 0.55),
    "date": Role(r"\d{1,4}(?:-\d\d?-|/\d\d?/|\.\d\d?\.)\d{2,4}", 0.4),
    "time": Role(r"(?i:\d\d?:\d\d(?::\d\d)?(?:[ap]m?)?)", 0.4),
    "version": Role(r"(?i:v?\d+(?:\.\d+){2,}\S*|v\d+\.\d+)", 0.4),
    "number": Role(r"[-+$€£#]?\d[\d.,:/-]*[%+kK]?", 0.3),
    "hash": Role(r"(?i:(?=.*\d.*\d)(?=.*[a-f].*\d)(?:0x)?[0-9a-f-]{12,})", 0.6),
    "emoticon": Role(
        r"(?i:[:;=][-'^o]?(?:[()\[\]/\\|*]+|[dpos3x]+)|[()]+[-']?[:;=]|\)\)+|</?3+|[-^>t.o][_.]+[-^<t.o]|\^\^+|xd+)",
        0.85,
    ),
    "symbol": Role(r"[^\w\s\0-\u20ff\u3000-\u303f\uff00-\uffef][^\w\s]*", 0.7),
    "punctuation": Role(r"[^\w\s]+", 0.45),
}
_ANY_ROLE = re.compile("|".join(f"({role.pattern})" for role in ROLES.values()))
_PULLS = np.array([role.pull for role in ROLES.values()], np.float32)
_LINK, _NAME, _SYMBOL = map(list(ROLES).index, ("link", "name", "symbol"))
_WRAPPERS = '<>[](){}/"“”„«»‘’,;'


def role_of(lexicon: Lexicon, word: str) -> int:
    """Return a word's place in ROLES, or -1."""
    found = _ANY_ROLE.fullmatch(word[:200])
    role = -1 if found is None else (found.lastindex or 0) - 1
    if role == _NAME and (disguised := lexicon.row("a" + word[1:].lower())) >= 0:  # As in `@sshole`.
        name = lexicon.row(word[1:])
        return role if name >= 0 and lexicon.ranks[name] < lexicon.ranks[disguised] else -1
    return role


def words_in(lexicon: Lexicon, word: str, role: int) -> str:
    """Return what to spell a token by: a link's host, a tag's words, or the words of a symbol's Unicode name."""
    if role == _LINK:
        return re.sub(r"(?i)^(https?://)?(www\.)?", "", word).partition("/")[0] or word
    if role == _SYMBOL:
        if lexicon.row(word[0]) >= 0:  # It has only another colour or size.
            return word[0]
        rows = {name: lexicon.row(name) for name in unicodedata.name(word[0], "").lower().split()}
        commonest = len(lexicon.ranks) // 2000
        return " ".join(name for name, row in rows.items() if row >= 0 and lexicon.ranks[row] > commonest) or word
    bare = word.strip(_WRAPPERS) if role < 0 else word.lstrip("@#")
    return bare if bare[:1].isalpha() else word


def fit_role_means(
    lexicon: Lexicon, space: Space, missing: list[str], impute: Callable[[list[str]], Guesses]
) -> np.ndarray:
    """Return each kind's direction, over the table's words of that kind and the job's. Its length says how sure."""
    rows = lexicon.marked_rows[:: len(lexicon.marked_rows) // 20_000 + 1]
    marked = [word for word in missing[:: len(missing) // 50_000 + 1] if not word.isalpha()]
    of_rows = np.array([role_of(lexicon, lexicon.words[row]) for row in rows.tolist()], int)
    of_marked = np.array([role_of(lexicon, word) for word in marked], int)
    chosen = np.concatenate([np.flatnonzero(of_marked == role)[: MOST // 3] for role in range(len(ROLES))])
    guesses = impute([marked[at] for at in chosen.tolist()])
    means = np.zeros((len(ROLES), lexicon.table.dim), np.float32)
    for role in range(len(ROLES)):
        known = space.directions(rows[of_rows == role][:MOST])
        imputed = space.direction_of(guesses.vectors[(of_marked[chosen] == role) & (guesses.evidence != Evidence.NONE)])
        count = len(known) + len(imputed)
        total = normalised(known.sum(axis=0)) * len(known) / (len(known) + 3) + 0.5 * normalised(imputed.sum(axis=0))
        means[role] = normalised(total) * count / (count + ENOUGH)
    return means


def pull_to_roles(guesses: Guesses, roles: np.ndarray, means: np.ndarray, space: Space) -> None:
    """Change the guesses in place."""
    if roles.max() < 0:
        return
    trust = norms(means)[roles] * (roles >= 0)
    places = np.flatnonzero(trust)
    has_none, vectors = guesses.evidence[places] == Evidence.NONE.value, guesses.vectors[places]
    pulls = np.where(has_none, 1, _PULLS[roles[places]] * trust[places])[:, None]
    directions = (1 - pulls) * space.direction_of(vectors) + pulls * normalised(means[roles[places]])
    guesses.vectors[places] = space.restore(directions, lengths(vectors))
    guesses.weights[places] *= 1 - pulls
    guesses.context_weights[places] *= 1 - pulls[:, 0]
    guesses.confidence[places] *= 1 - pulls[:, 0] / 2
    guesses.evidence[places[pulls[:, 0] > 0.45]] = Evidence.ROLE
