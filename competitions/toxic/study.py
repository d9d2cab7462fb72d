"""What every script of this solution starts from: checked data, folds, token ids and embeddings."""

import argparse
from pathlib import Path

from competitions.common.embeddings import Embeddings
from competitions.common.folds import stratified_folds
from competitions.common.options import make_parser, say
from competitions.common.study import BaseStudy
from competitions.common.training import device_name
from competitions.toxic.data import read_data
from competitions.toxic.generated import write_generated
from competitions.toxic.profiles import PROFILES
from competitions.toxic.text import encode

HOME = Path(__file__).parent


def parse_arguments(description: str | None) -> argparse.Namespace:
    return make_parser(description, HOME, PROFILES).parse_args()


class Study(BaseStudy):
    def __init__(self, arguments: argparse.Namespace) -> None:
        super().__init__(arguments, HOME, PROFILES)
        if self.is_generated:
            generated = write_generated(self.folder)
            self.vectors = self.vectors or [str(generated)]
        self.data = read_data(self.folder, self.profile.folds)
        self.check_vectors()
        say(f"{len(self.data.train_ids):,} training and {len(self.data.test_ids):,} test comments, on {device_name()}")

        self.folds = stratified_folds(self.data.labels, self.profile.folds)
        self.text = text = encode(self.data.texts, self.profile.max_words)
        rows = {"tokens": text.tokens, "spellings": text.spellings, "labels": self.data.labels, "folds": self.folds}
        self.rows = self.keep(rows)
        self.embeddings = Embeddings(text.corpus, text.words, self.cache, self.profile.local_dim)
