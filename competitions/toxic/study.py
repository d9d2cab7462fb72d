"""What every script of this solution starts from: checked data, folds, token ids and embeddings."""

import argparse
from dataclasses import replace
from pathlib import Path

import oovimpute
from competitions.common.cache import kept, key_of, writing
from competitions.common.folds import stratified_folds
from competitions.common.options import make_parser, say
from competitions.common.training import device_name
from competitions.toxic.data import read_data
from competitions.toxic.embeddings import Embeddings
from competitions.toxic.generated import write_generated
from competitions.toxic.profiles import PROFILES
from competitions.toxic.text import encode

HOME = Path(__file__).parent


def parse_arguments(description: str | None) -> argparse.Namespace:
    return make_parser(description, HOME, PROFILES).parse_args()


class Study:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.out, self.cache, self.vectors = arguments.out, arguments.out / "cache", list(arguments.vectors)
        self.profile, folder = PROFILES[arguments.profile], arguments.data
        self.profile = replace(self.profile, seeds=arguments.seeds or self.profile.seeds)
        if arguments.profile == "smoke" and folder == HOME / "data":
            folder = self.out / "generated"
            generated = write_generated(folder)
            self.vectors = self.vectors or [generated]
        self.data = read_data(folder, self.profile.folds)
        for path in self.vectors:
            oovimpute.load(path, limit=1)  # A bad file shows before any training.
        say(f"{len(self.data.train_ids):,} training and {len(self.data.test_ids):,} test comments, on {device_name()}")

        self.folds = stratified_folds(self.data.labels, self.profile.folds)
        self.text = text = encode(self.data.texts, self.profile.max_words)
        rows = {"tokens": text.tokens, "spellings": text.spellings, "labels": self.data.labels, "folds": self.folds}
        self.rows = kept(self.cache, key_of(rows), lambda: rows)
        self.embeddings = Embeddings(text, self.cache, self.profile.local_dim)

    def write(self, name: str, content: str) -> None:
        with writing(self.out / name) as file:
            file.write(content.encode())
