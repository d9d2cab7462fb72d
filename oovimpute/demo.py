"""The main job with no files to find: Python's own documentation, in a small model's word vectors."""

import json
from pathlib import Path

from oovimpute.errors import OovImputeError
from oovimpute.vectors import Vectors

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def documentation() -> list[str]:
    from pydoc_data.topics import topics

    return list(dict.fromkeys(paragraph for topic in topics.values() for paragraph in topic.split("\n\n")))


def whole_word_rows(model: str) -> Vectors:
    """Return the input rows of a WordPiece model's whole words. `model` is a Hugging Face name or a folder."""
    from huggingface_hub import hf_hub_download
    from safetensors import safe_open

    def fetch(name: str) -> Path:
        return Path(model, name) if Path(model).is_dir() else Path(hf_hub_download(model, name))

    try:
        vocabulary = json.loads(fetch("tokenizer.json").read_bytes())["model"]["vocab"]
        with safe_open(fetch("model.safetensors"), "numpy") as file:
            (name,) = (name for name in file.keys() if name.endswith("word_embeddings.weight"))  # noqa: SIM118
            array = file.get_tensor(name)
    except Exception as error:  # The hub's clients raise errors of many unrelated types.
        raise OovImputeError(f"can't read word vectors from the model {model}: {error}") from error
    words = [word for word in vocabulary if word.isalnum()]
    return Vectors(words, array[[vocabulary[word] for word in words]])
