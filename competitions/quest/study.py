"""What every script of this solution starts from: checked data, folds, features and encoders."""

import argparse
import shutil
import tempfile
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import oovimpute
from competitions.common.cache import key_of
from competitions.common.embeddings import Embeddings
from competitions.common.folds import grouped_folds
from competitions.common.options import make_parser, positive, say
from competitions.common.study import BaseStudy
from competitions.quest.baselines import encode_words
from competitions.quest.data import TEXTS, read_data
from competitions.quest.encoders import Encoder
from competitions.quest.features import describe_rows, read_extras
from competitions.quest.finetuning import Tuning, encode_part
from competitions.quest.generated import write_generated, write_tiny_model
from competitions.quest.profiles import PROFILES

HOME = Path(__file__).parent


def quest_parser(description: str | None) -> argparse.ArgumentParser:
    parser = make_parser(description, HOME, PROFILES)
    models = "a Hugging Face name or folder; repeatable, in place of the profile's"
    parser.add_argument("--frozen", action="append", metavar="MODEL", help=models)
    parser.add_argument("--finetune", action="append", metavar="MODEL", help=models)
    parser.add_argument("--max-tokens", type=positive, metavar="N", help="of an encoder's input")
    parser.add_argument("--tuned-tokens", type=positive, metavar="N", help="the same, for fine-tuned encoders alone")
    parser.add_argument("--epochs", type=positive, metavar="N", help="of fine-tuning")
    parser.add_argument(
        "--add-tokens", type=positive, metavar="N", help="give each fine-tuned model N words of this text"
    )
    parser.add_argument("--as-published", action="store_true", help="fine-tune without first place's changes")
    return parser


class Study(BaseStudy):
    def __init__(self, arguments: argparse.Namespace) -> None:
        super().__init__(arguments, HOME, PROFILES)
        given = {
            "frozen": arguments.frozen,
            "finetuned": arguments.finetune,
            "max_tokens": arguments.max_tokens,
            "tuned_tokens": arguments.tuned_tokens or arguments.max_tokens,
            "answer_epochs": arguments.epochs,
        }
        baselines, finetuning = replace(self.profile.baselines, is_trial=self.is_trial), self.profile.finetuning
        finetuning = replace(finetuning, epochs=arguments.epochs or finetuning.epochs, is_trial=self.is_trial)
        given |= {"baselines": baselines, "finetuning": finetuning}
        self.profile = replace(self.profile, **{name: value for name, value in given.items() if value})
        if self.is_generated:
            generated = write_generated(self.folder)
            self.vectors = self.vectors or [str(generated)]
        self.data = data = read_data(self.folder, self.profile.folds)
        self.check_vectors()
        say(f"{len(data.train):,} training and {len(data.test):,} test rows, on {self.device}")
        self.extras = read_extras(self.out / "extras.csv", data.frame)
        if self.extras is not None:
            say(f"Using extras.csv, which has the votes of {(self.extras['upvotes'] != '').sum():,} answers")

        self.folds = grouped_folds(data.questions[: len(data.labels)], data.labels, self.profile.folds)
        features = describe_rows(data.frame, self.extras)
        self.rows = self.keep(
            {"features": features, "labels": data.labels, "folds": self.folds, "questions": data.questions}
        )
        corpus, words = encode_words(data.frame, self.profile.max_words)
        self.words, self.embeddings = (
            self.keep(words),
            Embeddings(corpus, corpus.words, self.cache, self.profile.local_dim),
        )

    @cached_property
    def texts(self) -> list[list[str]]:
        return [
            *(list(self.data.frame[name]) for name in TEXTS),
            *([] if self.extras is None else [list(self.extras["comments_0"])]),
        ]

    def encoder(self, source: str) -> Encoder:
        if source in PROFILES["smoke"].finetuned:
            source = write_tiny_model(source, self.out / "generated")
        return Encoder.open(source)

    def tuning(self, encoder: Encoder, part: str) -> Tuning:
        profile, schedule = self.profile, self.profile.finetuning
        if part == "answer" and profile.answer_epochs:
            schedule = replace(schedule, epochs=profile.answer_epochs)
        return Tuning(
            encoder, part, schedule, self.arguments.as_published, profile.encoder_dropout, profile.tuned_layers
        )

    def encoded(self, encoder: Encoder, part: str) -> Path:
        tokens = self.profile.tuned_tokens or self.profile.max_tokens
        return self.keep(encode_part(encoder, self.data.frame, part, tokens))

    def extended(self, encoder: Encoder) -> Encoder:
        """Return a copy with the words that shorten this text most as tokens of their own. No label plays a part."""
        if (tokens := self.arguments.add_tokens) is None:
            return encoder
        texts = list(dict.fromkeys(text for column in self.texts[: len(TEXTS)] for text in column))
        folder = self.cache / key_of(encoder.fingerprint, texts, tokens, self.embeddings.key, self.device)
        if not folder.exists():
            model, tokenizer = encoder.model().to(self.device), encoder.tokenizer()
            say(f"{encoder.source}: {oovimpute.transformers.extend(model, tokenizer, texts, tokens=tokens)}")
            with tempfile.TemporaryDirectory(dir=self.cache) as draft:
                model.save_pretrained(Path(draft, "model"))
                tokenizer.save_pretrained(Path(draft, "model"))
                shutil.move(Path(draft, "model"), folder)
        return Encoder.open(str(folder))
