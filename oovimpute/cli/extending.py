"""`oovimpute extend`: from a saved model to a new folder."""

from pathlib import Path
from typing import Any

from oovimpute.core.devices import gpu_problem
from oovimpute.core.errors import OovImputeError, require
from oovimpute.transformers import NewTokens, extend, save, swap_tokenizer


def extend_saved(
    source: str,
    output: Path,
    corpus: list[Path],
    tokens: int | list[str],
    new_tokenizer: str | None,
    device: str,
    **options: Any,
) -> NewTokens:
    import transformers  # After our own module, which says what to install.

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model, tokenizer = _load(source)
        final = tokenizer if new_tokenizer is None else transformers.AutoTokenizer.from_pretrained(new_tokenizer)
    except (OSError, ValueError) as error:
        raise OovImputeError(f"can't load the model or its tokenizer: {error}") from error
    model.to(_device(device))
    if new_tokenizer is None:
        added = extend(model, tokenizer, corpus, tokens, **options)
    else:
        added = swap_tokenizer(model, tokenizer, final, corpus, **options)
    save(model, getattr(model, "tokenizer", final), output)
    return added


def _load(source: str) -> tuple[Any, Any]:
    import transformers

    if transformers.utils.cached_file(source, "modules.json", _raise_exceptions_for_missing_entries=False):
        library = require("sentence_transformers", "a model with a modules.json", "sentence-transformers")
        model = library.SentenceTransformer(source, device="cpu", model_kwargs={"use_safetensors": True})
        return model, model.tokenizer
    # The class that it was saved from, so that its head is kept.
    names = transformers.AutoConfig.from_pretrained(source).architectures or [""]
    model = getattr(transformers, names[0], transformers.AutoModel).from_pretrained(source, use_safetensors=True)
    return model, transformers.AutoTokenizer.from_pretrained(source)


def _device(name: str) -> Any:
    import torch

    try:
        device = torch.device(name)
    except RuntimeError as error:
        raise OovImputeError(f"--device {name} is no device; choose one such as cpu, cuda or cuda:1") from error
    if device.type == "cuda" and (problem := gpu_problem(device.index)):
        raise OovImputeError(f"--device {name} {problem}")
    return device
