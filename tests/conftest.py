from itertools import product
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import settings

from oovimpute import Vectors, impute

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

ENGLISH = "apple stupid idiot fuck element get by id snake case new york so cafe receive sun flower 1234 東京 大学"


class Language(NamedTuple):
    table: Vectors
    documents: list[list[str]]
    topics: dict[str, int]


@pytest.fixture(scope="session")
def language():
    """A made-up language: a word is a stem and an ending, and means its topic, its stem and its ending."""
    dice, random = Random(0), np.random.default_rng(0)
    syllables = ["".join(pair) for pair in product("bdfgklmnprstvz", "aeiou")]
    stems = list(dict.fromkeys("".join(dice.choices(syllables, k=3)) for _ in range(800)))
    topic_rows, endings = (
        random.standard_normal((20, 32)),
        {e: random.standard_normal(32) for e in ["", "n", "th", "rk"]},
    )
    rows, topics = {word: 1.6 * random.standard_normal(32) for word in ENGLISH.split()}, {}
    for number, stem in enumerate(stems):
        meaning = topic_rows[number % 20] + random.standard_normal(32)
        for ending, offset in endings.items():
            rows[stem + ending], topics[stem + ending] = (
                meaning + 0.7 * offset + 0.3 * random.standard_normal(32),
                number % 20,
            )
    by_topic = [[word for word in topics if topics[word] == topic] for topic in range(20)]
    chances = 1 / np.arange(3, 3 + len(by_topic[-1]))
    documents = [dice.choices(by_topic[i % 20][: len(chances)], chances, k=20) for i in range(2000)]
    return Language(Vectors(rows, np.array(list(rows.values())) + 0.5), documents, topics)


@pytest.fixture(scope="session")
def fitted(language):
    """The blend, on a corpus that also has a disguised word and one that only its contexts explain."""
    extra = [[*document[:10], "ქართული", *document[10:]] for document in language.documents[3:200:20]]
    return impute(language.table, [*language.documents, *extra, ["a", "stoopid", "Apple"]], words=["☃☃"])


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the outside data isn't here")
    return folder
