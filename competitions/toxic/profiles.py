"""How much to run."""

from dataclasses import dataclass

from competitions.common.training import Schedule


@dataclass(frozen=True)
class Recipe:
    """All that a network's fit depends on, besides its data."""

    schedule: Schedule
    width: float  # As a share of the published layer sizes.
    clean_share: float  # Of the comments with no label, drawn afresh each epoch. They are nine in ten, and easy.


@dataclass(frozen=True)
class Profile:
    folds: int
    seeds: int  # Of the networks. The stack has several for each.
    max_words: int
    local_dim: int
    recipe: Recipe


PROFILES = {
    "smoke": Profile(folds=2, seeds=2, max_words=30, local_dim=24, recipe=Recipe(Schedule(4, 32, 0.02), 0.08, 1.0)),
    "quick": Profile(folds=4, seeds=1, max_words=150, local_dim=100, recipe=Recipe(Schedule(3, 64, 0.006), 0.3, 0.18)),
    "medium": Profile(folds=10, seeds=1, max_words=150, local_dim=100, recipe=Recipe(Schedule(4, 64, 0.005), 0.3, 0.3)),
    "full": Profile(folds=10, seeds=2, max_words=250, local_dim=300, recipe=Recipe(Schedule(20, 256, 0.002, 2), 1, 1)),
}
