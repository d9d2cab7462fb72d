"""The features of a frozen encoder, made once."""

from pathlib import Path

import numpy as np

from competitions.common import training
from competitions.common.cache import Arrays, kept, key_of, load_arrays
from competitions.common.workers import Fit, Workers
from competitions.quest.data import Data
from competitions.quest.encoders import Encoder, HiddenStates, encode

TEXTS_PER_FIT, EDGE_TOKENS = 512, 32
# A body tends to end in its question, and an answer to open with its verdict.
POOLS = ("title", "body", "end of body", "answer", "start of answer")
_SOURCES = [Path(__file__), Path(__file__).with_stem("encoders"), *training.SOURCES]


def frozen_features(encoder: Encoder, data: Data, max_tokens: int, workers: Workers, device: str) -> Path:
    """Return a file with `pooled`: (rows, layers, POOLS, width), standardised."""
    tokenizer, firsts = encoder.tokenizer(), np.unique(data.questions, return_index=True)[1]
    distinct, fits = data.frame.iloc[firsts], {}
    sides = {"question": [distinct["question_title"], distinct["question_body"]], "answer": [data.frame["answer"]]}
    for side, texts in sides.items():
        encoded = encode(tokenizer, texts, max_tokens)
        for start in range(0, len(texts[0]), TEXTS_PER_FIT):
            part = {name: array[start : start + TEXTS_PER_FIT] for name, array in encoded.items()}
            fits[side, start] = Fit(pool_texts, (encoder, part, side, device), _SOURCES)
    files = workers.files(f"Features of {encoder.source}", fits)

    def join() -> Arrays:
        question, answer = (
            np.concatenate([load_arrays(path)["pooled"] for (own, _), path in files.items() if own == side])
            for side in sides
        )
        pooled = np.concatenate([question[data.questions], answer], axis=2)
        for layer in range(pooled.shape[1]):
            values = pooled[:, layer].astype(np.float32)
            pooled[:, layer] = (values - values.mean(axis=0)) / values.std(axis=0).clip(min=1e-4)
        return {"pooled": pooled}

    return kept(workers.folder, key_of([path.name for path in files.values()], data.questions), join)


def pool_texts(encoder: Encoder, encoded: Arrays, side: str, device: str) -> Arrays:
    first, second = (encoded["owners"] == own for own in (1, 2))
    if side == "question":
        masks = [first, second, second & (second[:, ::-1].cumsum(axis=1)[:, ::-1] <= EDGE_TOKENS)]
    else:
        masks = [first, first & (first.cumsum(axis=1) <= EDGE_TOKENS)]
    inputs = encoded["tokens"], encoded["types"], np.stack(masks, axis=1)
    return {"pooled": training.predict(HiddenStates(encoder.model()).to(device), inputs, 8).astype(np.float16)}
