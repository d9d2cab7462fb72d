"""How much to run."""

from dataclasses import dataclass, replace

from competitions.common.training import Schedule

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MPNET = "sentence-transformers/all-mpnet-base-v2"
FAMILIES = ("google-bert/bert-base-uncased", "FacebookAI/roberta-base", "xlnet/xlnet-base-cased")


@dataclass(frozen=True)
class Profile:
    folds: int
    seeds: int
    max_words: int  # Of the question, and of the answer, for the baselines.
    local_dim: int
    units: int  # Of the baselines' layers.
    baselines: Schedule
    max_tokens: int  # Of an encoder's input.
    frozen: tuple[str, ...]
    finetuned: tuple[str, ...]  # Each gets a question model and an answer model.
    finetuning: Schedule
    joint_models: int = 2  # The first of those also get one for all the targets.
    # The rest make fine-tuning cheap enough for a CPU.
    encoder_dropout: bool = True  # It takes over half of a CPU's time.
    tuned_tokens: int | None = None  # In place of `max_tokens`.
    tuned_layers: int | None = None  # The top ones. The others, and the embeddings, stay as they are.
    answer_epochs: int | None = None  # There are more answers than questions, and fewer targets.


_QUICK = Profile(5, 1, 96, 100, 48, Schedule(4, 32, 0.004), 256, (MINILM,), (), Schedule(3, 8, 1e-4))
PROFILES = {
    "smoke": Profile(
        2, 1, 16, 24, 16, Schedule(6, 16, 0.01), 40, ("bert",), ("bert", "roberta", "xlnet"), Schedule(8, 16, 0.004)
    ),
    "quick": _QUICK,
    "medium": replace(
        _QUICK,
        frozen=(MINILM, MPNET),
        finetuned=(MINILM,),
        finetuning=Schedule(2, 8, 1.5e-4),
        joint_models=0,
        encoder_dropout=False,
        tuned_tokens=128,
        tuned_layers=4,
        answer_epochs=1,
    ),
    "full": Profile(5, 1, 256, 300, 128, Schedule(6, 32, 0.002), 512, (MINILM,), FAMILIES, Schedule(3, 4, 2e-5)),
}
