"""What Stack Exchange knows of each row: its two users, its answer's votes and comments, and the rival answers."""

import html
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import pandas as pd

from competitions.common.options import say
from competitions.quest.stackexchange import Client
from oovimpute import tokenize

ROLES, BADGES, RIVALS = ("question", "answer"), ("gold", "silver", "bronze"), 3
NUMBERS = [*(f"{role}_user_{name}" for role in ROLES for name in ("reputation", *BADGES)), "upvotes"]
TEXTS = ["comments_0", *(f"{kind}_{rank}" for kind in ("answer", "comment") for rank in range(1, RIVALS + 1))]
SAME_ANSWER = 0.6  # The share of words that two versions of one answer have in common, at least.

Item = dict[str, Any]


def overlap(first: str, second: str) -> float:
    a, b = (set(tokenize(text.lower())) for text in (first, second))
    return len(a & b) / max(len(a | b), 1)


def site_of(host: str) -> str:
    """Some sites have moved since the data was gathered."""
    host = re.sub(r"^meta\.(\w+)(?=\.stackexchange\.com$)", r"\1.meta", host)
    return host.replace("programmers.", "softwareengineering.")


def fetch_extras(frame: pd.DataFrame, client: Client) -> pd.DataFrame:
    """Return a row for each of `frame`'s, with missing values where a user or a post is gone."""
    rows: list[Item] = []
    for host, own in frame.groupby("host"):
        say(f"{host}: {len(own)} rows")
        rows += _fetch_site(own.reset_index().to_dict("records"), site_of(host), client)
    return pd.DataFrame(rows, columns=["qa_id", "url", *NUMBERS, *TEXTS], dtype=object)


def _fetch_site(rows: list[Item], site: str, client: Client) -> list[Item]:
    people = _present(_number(row[f"{role}_user_page"], "users") for row in rows for role in ROLES)
    users = {user["user_id"]: user for user in client.items("users/{ids}", site, people)}
    questions = _present(_number(row["url"], "questions") for row in rows)
    answers = _by_votes(client.items("questions/{ids}/answers", site, questions, filter="withbody"), "question_id")
    pages = [_page(row, answers[_number(row["url"], "questions")]) for row in rows]
    posts = _present(answer and answer["answer_id"] for page in pages for answer in page)
    comments = _by_votes(client.items("answers/{ids}/comments", site, posts, filter="withbody"), "post_id")
    return [_describe(row, page, users, comments) for row, page in zip(rows, pages, strict=True)]


def _page(row: Item, answers: list[Item]) -> list[Any]:
    """Return the given answer, or None, and then the best of the others. A deleted user's answer has no owner."""
    author = _number(row["answer_user_page"], "users")
    likeness = [overlap(row["answer"], _text(answer)) for answer in answers]
    scores = [
        like + SAME_ANSWER * (a.get("owner", {}).get("user_id", "") == author)
        for a, like in zip(answers, likeness, strict=True)
    ]
    given = answers[scores.index(max(scores))] if max(scores, default=0) >= SAME_ANSWER else None
    return [given, *[answer for answer in answers if answer is not given][:RIVALS]]


def _describe(row: Item, page: list[Any], users: dict[int, Item], comments: dict[Any, list[Item]]) -> Item:
    found, (given, *rivals) = {"qa_id": row["qa_id"], "url": row["url"]}, page
    for role in ROLES:
        if user := users.get(_number(row[f"{role}_user_page"], "users") or 0):
            found[f"{role}_user_reputation"] = user["reputation"]
            found |= {f"{role}_user_{badge}": user.get("badge_counts", {}).get(badge) for badge in BADGES}
    if given is not None:
        found |= {"upvotes": given["score"], "comments_0": "\n".join(map(_text, comments[given["answer_id"]]))}
    for rank, rival in enumerate(rivals, 1):
        found[f"answer_{rank}"] = _text(rival)
        found[f"comment_{rank}"] = next(map(_text, comments[rival["answer_id"]]), None)
    return found


def _by_votes(items: list[Item], parent: str) -> dict[Any, list[Item]]:
    grouped = defaultdict(list)
    for item in sorted(items, key=lambda item: -item["score"]):
        grouped[item[parent]].append(item)
    return grouped


def _number(url: str, kind: str) -> int | None:
    found = re.search(rf"/{kind}/(-?\d+)", url)
    return int(found[1]) if found else None


def _present(numbers: Iterable[int | None]) -> list[int]:
    return [number for number in numbers if number is not None]


def _text(post: Item) -> str:
    return html.unescape(re.sub(r"<[^<>]*>", "", post.get("body", ""))).strip()
