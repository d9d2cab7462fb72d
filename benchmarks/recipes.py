"""What people use today, written as they write it. Each imports its own libraries, so that is timed too."""

from pathlib import Path
from typing import Any


def dict_loader(path: Path) -> dict[str, Any]:
    import numpy as np

    with path.open(encoding="utf-8") as file:
        rows = (line.rstrip().split(" ") for line in file)
        return {row[0]: np.array(row[1:], np.float32) for row in rows}


def gensim_loader(path: Path, binary: bool) -> Any:
    from gensim.models import KeyedVectors

    return KeyedVectors.load_word2vec_format(path, binary=binary, no_header=not binary)


def train_fasttext(text: Path, threads: int) -> tuple[list[str], Any]:
    import fasttext
    import numpy as np

    model = fasttext.train_unsupervised(str(text), dim=300, neg=25, epoch=5, minCount=1, thread=threads, verbose=0)
    words = [word for word in model.words if word != "</s>"]
    return words, np.array([model[word] for word in words])


def train_gensim(text: Path, threads: int) -> tuple[list[str], Any]:
    from gensim.models import FastText

    published: dict[str, Any] = {"vector_size": 300, "negative": 25, "epochs": 5, "min_count": 1}
    model = FastText(corpus_file=str(text), sg=1, alpha=0.05, sample=1e-4, workers=threads, **published)
    return model.wv.index_to_key, model.wv.vectors


def unit(rows: Any) -> Any:
    import numpy as np

    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-30)


def numpy_search(queries: Any, donors: Any, k: int) -> Any:
    import numpy as np

    queries, donors, found = unit(queries), unit(donors), []
    for start in range(0, len(queries), 1024):
        scores = queries[start : start + 1024] @ donors.T
        found.append(scores.argmax(axis=1)[:, None] if k == 1 else np.argpartition(scores, -k, axis=1)[:, -k:].copy())
    return np.concatenate(found)


def faiss_search(queries: Any, donors: Any, k: int) -> Any:
    import faiss

    index = faiss.IndexFlatIP(donors.shape[1])
    index.add(unit(donors))
    return index.search(unit(queries), k)[1]


def gpu_search(queries: Any, donors: Any, k: int) -> Any:
    """A float32 product and top-k, on unit rows that are already on the GPU. The result stays there."""
    import torch

    scores = (block @ donors.T for block in queries.split(4096))
    return torch.cat([s.argmax(dim=1, keepdim=True) if k == 1 else s.topk(k, dim=1).indices for s in scores])


def save_text(path: Path, words: list[str], rows: Any) -> None:
    pattern = "%s" + " %.6g" * rows.shape[1] + "\n"
    with path.open("w", encoding="utf-8") as file:
        file.write(f"{len(words)} {rows.shape[1]}\n")
        file.writelines(pattern % (word, *row.tolist()) for word, row in zip(words, rows, strict=True))
