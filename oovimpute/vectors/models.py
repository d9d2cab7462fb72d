"""The whole-word rows of a Hugging Face model, or of a static one such as model2vec's."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from oovimpute.core.errors import OovImputeError
from oovimpute.core.subwords import after_a_word, plain_tokenizer
from oovimpute.formats.tensors import as_float32, map_tensors
from oovimpute.vectors.table import Vectors

_INPUT_ROWS = re.compile(
    r"embeddings|embedding\.weight|(.*\.)?(shared|word_embeddings?|wte|embed_tokens|embed_in|tok_embeddings)\.weight"
)


def whole_words(tokenizer: Tokenizer) -> dict[str, int]:
    """Return the words that are one token when they follow another word, with their ids, for any tokenizer."""
    plain = plain_tokenizer(json.loads(tokenizer.to_str()))
    ids = sorted(plain.get_vocab().values())
    texts = [plain.decode([number], skip_special_tokens=True).strip() for number in ids]
    listed = zip(texts, ids, after_a_word(plain, texts), strict=True)
    return {text: number for text, number, (found, _) in listed if text and found == [number]}


def word_rows(
    tokenizer: Tokenizer, array: np.ndarray, mapping: np.ndarray | None = None, weights: np.ndarray | None = None
) -> Vectors:
    """model2vec's tokens may share rows through `mapping`, and scale them by `weights`."""
    words = {word: n for word, n in whole_words(tokenizer).items() if n < len(array if mapping is None else mapping)}
    ids = np.array(list(words.values()), np.int64)
    rows = as_float32(array[ids if mapping is None else mapping[ids]])
    return Vectors(words, rows if weights is None else rows * as_float32(weights[ids])[:, None])


def from_transformer(model: Any, tokenizer: Any) -> Vectors:
    return word_rows(tokenizer.backend_tokenizer, model.get_input_embeddings().weight.detach().float().cpu().numpy())


def read_model(model: Path | str) -> Vectors:
    """Read a folder, or a model on the hub by its name. Only the tokenizer and the one file of weights are fetched."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    def fetch(*names: str) -> Path:
        cause = f"it has no {names[0]}"
        for name in names:
            if isinstance(model, str):
                try:
                    return Path(hf_hub_download(model, name))
                except LocalEntryNotFoundError:
                    cause = "this machine is offline or the hub can't be reached, and the model isn't in the cache"
                except EntryNotFoundError:
                    continue
            elif (model / name).is_file():
                return model / name
        raise OovImputeError(cause)

    try:
        tokenizer = Tokenizer.from_file(str(fetch("tokenizer.json", "0_StaticEmbedding/tokenizer.json")))
        path = fetch("model.safetensors", "model.safetensors.index.json", "0_StaticEmbedding/model.safetensors")
        if path.suffix == ".json":
            shards = json.loads(path.read_bytes())["weight_map"]
            path = fetch(Path(shards[_input_rows(shards)]).name)
        with path.open("rb") as file:
            arrays = map_tensors(file)[1]
        return word_rows(tokenizer, arrays[_input_rows(arrays)], arrays.get("mapping"), arrays.get("weights"))
    except Exception as error:  # The hub's clients and the tokenizer raise errors of many unrelated types.
        kind = "directory" if isinstance(model, Path) else "model"
        raise OovImputeError(f"{model}: can't read this {kind} as a Hugging Face model: {error}") from error


def _input_rows(arrays: dict[str, Any]) -> str:
    if not (names := list(filter(_INPUT_ROWS.fullmatch, arrays))):
        raise OovImputeError("none of its arrays is named like input embeddings; pass (model, tokenizer) instead")
    return min(names, key=len)
