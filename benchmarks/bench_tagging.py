"""What each way of filling the missing rows is worth to a small tagger.

python benchmarks/bench_tagging.py VECTORS FOLDER... [--split dev]

A folder has train.tsv and test.tsv: a word and its tag on each line, and an empty line after each sentence. The tagger
sees three frozen rows, a word's and its neighbours'. "missing" tokens are in neither the table nor the training text.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from measure import print_table
from sklearn.metrics import accuracy_score, f1_score

import oovimpute

METHODS, SEEDS, STEPS = ("zeros", "random", "nearest", "blend"), 3, 1000


def read_split(path: Path) -> tuple[list[list[str]], np.ndarray]:
    """Return the sentences, and each token's tag without its B- or I-."""
    blocks = [
        [line.split("\t") for line in block.splitlines()] for block in path.read_text("utf-8").strip().split("\n\n")
    ]
    tags = [tag[2:] if tag[:2] in ("B-", "I-") else tag for block in blocks for _, tag in block]
    return [[word for word, _ in block] for block in blocks], np.array(tags)


def fill(table: oovimpute.Vectors, sentences: list[list[str]], method: str) -> oovimpute.Vectors:
    """The baselines first try the lower case, as their users would."""
    result = oovimpute.impute(table, sentences, method=method)
    rows = result.array if method == "blend" else [table.get(w, table.get(w.lower(), result[w])) for w in result]
    return oovimpute.Vectors(result.words, np.array(rows) * 4 / np.median(np.linalg.norm(table.array[::50], axis=1)))


def trigrams(vectors: oovimpute.Vectors, sentences: list[list[str]]) -> torch.Tensor:
    ids = (np.pad(vectors.rows(sentence) + 1, 1) for sentence in sentences)
    return torch.from_numpy(np.vstack([np.lib.stride_tricks.sliding_window_view(row, 3) for row in ids]))


def tag(vectors: oovimpute.Vectors, train: torch.Tensor, tags: np.ndarray, test: torch.Tensor, seed: int) -> np.ndarray:
    nn, (names, labels) = torch.nn, np.unique(tags, return_inverse=True)
    torch.manual_seed(seed)
    head = nn.Sequential(nn.Linear(3 * vectors.dim, 128), nn.ReLU(), nn.Dropout(0.3), nn.Linear(128, len(names)))
    network = nn.Sequential(vectors.to_torch(), nn.Flatten(), head)
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.1)
    for step in range(STEPS):
        batch, optimiser.param_groups[0]["lr"] = torch.randint(len(train), (256,)), 4e-3 * (1 - step / STEPS)
        optimiser.zero_grad()
        nn.functional.cross_entropy(network(train[batch]), torch.from_numpy(labels)[batch]).backward()
        optimiser.step()
    with torch.no_grad():
        return names[np.concatenate([network.eval()(part).argmax(dim=1).numpy() for part in test.split(4096)])]


def score(table: oovimpute.Vectors, folder: Path, split: str) -> list[str]:
    (train, tags), (test, truth) = read_split(folder / "train.tsv"), read_split(folder / f"{split}.tsv")
    seen = set().union(*train)
    missing = np.array([not (w in seen or w in table or w.lower() in table) for sentence in test for w in sentence])

    def measure(guess: np.ndarray, where: np.ndarray | slice) -> float:
        if np.mean(tags == "O") < 0.5:
            return accuracy_score(truth[where], guess[where])
        return f1_score(truth[where], guess[where], labels=sorted({*tags, *truth} - {"O"}), average="micro")

    cells = [folder.name]
    for method in METHODS:
        vectors = fill(table, train + test, method)
        guesses = [tag(vectors, trigrams(vectors, train), tags, trigrams(vectors, test), seed) for seed in range(SEEDS)]
        cells.append(
            " / ".join(f"{100 * np.mean([measure(g, w) for g in guesses]):.1f}" for w in (slice(None), missing))
        )
    return cells


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("vectors", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--split", default="test")
    arguments = parser.parse_args()
    pretrained = oovimpute.load(arguments.vectors)
    print_table(
        ["all / missing", *METHODS], [score(pretrained, folder, arguments.split) for folder in arguments.folders]
    )
