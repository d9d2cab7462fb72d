"""Add words of questions' bodies to a search model, and see whether their titles still find their answers.

python benchmarks/bench_extend_search.py train.csv [--swap]

The file is Google QUEST's. No title and no answer is in the corpus. --swap moves to a tokenizer trained on the bodies.
"""

import argparse
import html
from copy import deepcopy
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
from measure import print_table
from sentence_transformers import SentenceTransformer

from oovimpute.transformers import extend, swap_tokenizer


def main(arguments: argparse.Namespace) -> None:
    frame = pd.read_csv(arguments.corpus).drop_duplicates("question_title")
    titles, bodies, answers = (
        list(map(html.unescape, frame[name])) for name in ("question_title", "question_body", "answer")
    )
    original, rows = SentenceTransformer(arguments.model, device="cpu"), []
    old = original.tokenizer
    extend(warm := deepcopy(original), warm.tokenizer, bodies[:200], 10, refine=0)  # Imports, and compiles if it must.
    new = old.train_new_from_iterator(bodies, 16_000) if arguments.swap else None
    models, seconds = {"unchanged": original}, {"unchanged": 0.0}
    for refine in (1, 0):
        model, start = deepcopy(original), perf_counter()
        if new is None:
            print(extend(model, model.tokenizer, bodies, arguments.tokens, refine=refine))
        else:
            print(swap_tokenizer(model, model.tokenizer, new, bodies, refine=refine))
        models[f"refine={refine}"], seconds[f"refine={refine}"] = model, perf_counter() - start

    changed = models["refine=1"].tokenizer
    has_new = np.array([old.tokenize(title) != changed.tokenize(title) for title in titles])
    before = original.encode(titles, normalize_embeddings=True)
    for name, model in models.items():
        queries, documents = (model.encode(texts, normalize_embeddings=True) for texts in (titles, answers))
        scores = queries @ documents.T
        reciprocal = 1 / (scores >= scores.diagonal()[:, None]).sum(axis=1)
        figures = [1 - (queries * before).sum(axis=1)[has_new].mean(), reciprocal[has_new].mean(), reciprocal.mean()]
        rows.append([name, *(f"{abs(figure):.4f}" for figure in figures), f"{seconds[name]:.1f}"])
    print_table(
        [f"{has_new.sum():,} of {len(titles):,} titles change", "1 - cosine", "their MRR", "MRR of all", "seconds"],
        rows,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--tokens", type=int, default=1000)
    parser.add_argument("--swap", action="store_true")
    main(parser.parse_args())
