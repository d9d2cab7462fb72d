"""What every script of a competition starts from."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

import oovimpute
from competitions.common.cache import Arrays, kept, key_of
from competitions.common.devices import choose_gpus
from competitions.common.workers import Workers
from oovimpute.core.outputs import replacing


class BaseStudy:
    def __init__(self, arguments: argparse.Namespace, home: Path, profiles: dict[str, Any]) -> None:
        self.arguments, self.out, self.vectors = arguments, arguments.out.absolute(), list(arguments.vectors)
        self.cache, profile = self.out / "cache", profiles[arguments.profile]
        self.profile = replace(profile, seeds=arguments.seeds or profile.seeds)
        self.is_generated = arguments.profile == "smoke" and arguments.data == home / "data"
        self.folder = self.out / "generated" if self.is_generated else arguments.data
        self.is_trial, self.gpus = getattr(arguments, "trial", False), choose_gpus(arguments.device)
        self.results = self.out / "trial" if self.is_trial else self.out  # A trial never replaces a real submission.
        self.device = "cuda" if self.gpus else "cpu"
        if self.gpus:
            torch.cuda.set_device(self.gpus[0])

    def check_vectors(self) -> None:
        for source in self.vectors:
            oovimpute.load(source, limit=1)  # A bad file shows before any training.

    def workers(self) -> Workers:
        return Workers(self.cache, self.arguments.workers, self.arguments.scheduler, self.gpus, self.is_trial)

    def keep(self, arrays: Arrays) -> Path:
        """Put arrays where the workers can read them."""
        return kept(self.cache, key_of(arrays), lambda: arrays)

    def write(self, name: str, content: str) -> None:
        self.results.mkdir(parents=True, exist_ok=True)
        with replacing(self.results / name) as draft:
            draft.write_bytes(content.encode(errors="xmlcharrefreplace"))
