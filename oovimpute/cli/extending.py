"""`oovimpute extend`: from a saved model to a new folder."""

from pathlib import Path
from typing import Any

from oovimpute.core.errors import OovImputeError
from oovimpute.core.outputs import filling
from oovimpute.transformers import NewTokens, extend, swap_tokenizer


def extend_saved(
    source: str, output: Path, corpus: list[Path], tokens: int | list[str], new_tokenizer: str | None, **options: Any
) -> NewTokens:
    import transformers  # After our own module, which says what to install.

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        tokenizer, config = (
            transformers.AutoTokenizer.from_pretrained(source),
            transformers.AutoConfig.from_pretrained(source),
        )
        # The class that it was saved from, so that its head is kept.
        kind = getattr(transformers, (config.architectures or [""])[0], transformers.AutoModel)
        model = kind.from_pretrained(source, use_safetensors=True)
        final = tokenizer if new_tokenizer is None else transformers.AutoTokenizer.from_pretrained(new_tokenizer)
    except (OSError, ValueError) as error:
        raise OovImputeError(f"can't load the model or its tokenizer: {error}") from error
    if new_tokenizer is None:
        added = extend(model, tokenizer, corpus, tokens, **options)
    else:
        added = swap_tokenizer(model, tokenizer, final, corpus, **options)
    with filling(output) as draft:
        for part in (model, final):
            part.save_pretrained(draft)
    return added
