"""The main job with no files to find: a few lines of noisy text, in a small model's word vectors."""

from pathlib import Path
from time import perf_counter

import oovimpute

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
LINES = [
    "I definately recieved the wrong pakage, and the goverment ignores me",
    "what a st*pid 1d10t, this movie is sooooo b0ring",
    "thankyou, customersupport fixed my passwordreset in getUserName",
]


def show(model: str, words: list[str], method: str) -> None:
    table = oovimpute.load(model if Path(model).is_dir() else f"hf://{model}")
    print(f"The table: the {len(table):,} whole-word rows of {model}")
    print("Calibrating on them.", flush=True)
    groups = {"Your words": words} if words else {line: oovimpute.tokenize(line) for line in LINES}
    start = perf_counter()
    # Three lines are too few to learn contexts from, so the words are imputed from their spelling.
    result = oovimpute.impute(table, words=[word for group in groups.values() for word in group], method=method)
    for title, group in groups.items():
        print(f"\n{title}")
        for explanation in map(result.explain, group):
            if words or explanation.evidence not in ("pretrained", "variant"):
                print("   ", explanation)
    print("\nEach donor has its weight. The confidence is the cosine to expect with the word's true vector.")
    print(f"Done in {perf_counter() - start:.1f} s.")
    if not words:
        print("Try your own: oovimpute demo WORD...")
