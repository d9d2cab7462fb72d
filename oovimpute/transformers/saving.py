"""Save a model with its tokenizer, and make sure of the tokenizer."""

from os import PathLike
from typing import Any

import transformers

from oovimpute.core.errors import OovImputeError, excerpt
from oovimpute.core.outputs import filling
from oovimpute.transformers.layers import transformer_in

CHECKED_TOKENS = 20_000  # The last ones, among which new tokens are.


def save(model: Any, tokenizer: Any, folder: str | PathLike[str]) -> None:
    """Save a model and its tokenizer to a new folder, if the tokenizer gives the same ids when it is loaded again.

    It is loaded by `AutoTokenizer` and by its own class. If either differs, nothing is saved.

    Parameters
    ----------
    model, tokenizer
        Of transformers or sentence-transformers.
    folder : path
        New or empty.

    Examples
    --------
    >>> save(model, tokenizer, "extended")  # doctest: +SKIP
    """
    transformer_in(model)
    tokens = tokenizer.batch_decode([[number] for number in range(len(tokenizer))[-CHECKED_TOKENS:]])
    texts = [f"a {token.strip()}, ({token.strip()})" for token in tokens]
    expected = tokenizer(texts, add_special_tokens=False)["input_ids"]
    with filling(folder) as draft:
        for part in (model, tokenizer):
            part.save_pretrained(str(draft))
        for kind in (transformers.AutoTokenizer, type(tokenizer)):
            found = kind.from_pretrained(draft)(texts, add_special_tokens=False)["input_ids"]
            for text in [text for text, a, b in zip(texts, found, expected, strict=True) if a != b][:1]:
                raise OovImputeError(
                    f"{folder}: not saved, since the tokenizer that {kind.__name__} loads from it "
                    f"cuts {excerpt(text)} differently"
                )
