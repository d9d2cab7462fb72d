"""What every script of this solution starts from: checked data, folds, token ids and embeddings."""

import argparse
from dataclasses import replace
from pathlib import Path

from competitions.common.embeddings import Embeddings
from competitions.common.folds import stratified_folds
from competitions.common.options import make_parser, say
from competitions.common.study import BaseStudy
from competitions.toxic.data import read_data
from competitions.toxic.generated import write_generated
from competitions.toxic.profiles import PROFILES
from competitions.toxic.text import encode

HOME = Path(__file__).parent


def toxic_parser(description: str | None) -> argparse.ArgumentParser:
    return make_parser(description, HOME, PROFILES)


class Study(BaseStudy):
    def __init__(self, arguments: argparse.Namespace) -> None:
        super().__init__(arguments, HOME, PROFILES)
        recipe = self.profile.recipe
        schedule = replace(recipe.schedule, is_trial=self.is_trial)
        self.profile = replace(self.profile, recipe=replace(recipe, schedule=schedule))
        if self.is_generated:
            generated = write_generated(self.folder)
            self.vectors = self.vectors or [str(generated)]
        self.data = read_data(self.folder, self.profile.folds)
        self.check_vectors()
        say(f"{len(self.data.train_ids):,} training and {len(self.data.test_ids):,} test comments, on {self.device}")

        self.folds = stratified_folds(self.data.labels, self.profile.folds)
        self.text = text = encode(self.data.texts, self.profile.max_words)
        rows = {"tokens": text.tokens, "spellings": text.spellings, "labels": self.data.labels, "folds": self.folds}
        self.rows = self.keep(rows)

    def embeddings(self, ids: dict[str, int]) -> Embeddings:
        return Embeddings(self.text.corpus, list(ids), self.cache, self.profile.local_dim)
