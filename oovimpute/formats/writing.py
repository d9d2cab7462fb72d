"""Write vector files: whole, or not at all."""

import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

import numpy as np

from oovimpute.arrays import offsets
from oovimpute.errors import OovImputeError, excerpt, naming_file
from oovimpute.formats.layout import NUMBER
from oovimpute.runtime import parallel_map, progress_bar, spans
from oovimpute.vectors import Vectors

SUFFIXES = {".txt": "GloVe text", ".vec": "word2vec text", ".bin": "word2vec binary", ".oov": "oovimpute's format"}

_AWKWARD = re.compile(r"[ \t\r\n\ud800-\udfff]|\A\Z|\A\ufeff")
_PHRASE = re.compile(r"(?!\ufeff)(?:[^ \t\r\n\ud800-\udfff]++ ++)++([^ \t\r\n\ud800-\udfff]++)")


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[Path]:
    """Yield a draft file that takes the place of `path` in one step, once it is complete and on disk."""
    with naming_file(path, "write"):
        target = Path(path).expanduser().resolve()
        draft = target.with_name(f".{secrets.token_hex(8)}.part")
        try:
            draft.touch(exist_ok=False)
            mode = (target if target.exists() else draft).stat().st_mode
            draft.chmod(0o600)
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            draft.chmod(mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def suffix_of(path: str | PathLike[str]) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        choices = ", ".join(f"{ending} ({name})" for ending, name in SUFFIXES.items())
        raise OovImputeError(f"{path}: the name must end in one of {choices}")
    return suffix


def save(vectors: Vectors, path: str | PathLike[str]) -> None:
    suffix = suffix_of(path)
    if suffix == ".oov":
        from oovimpute.formats.native import write_native

        with replacing(path) as draft:
            write_native(vectors, draft)
        return
    if suffix == ".txt" and not vectors:
        raise OovImputeError(f"{path}: GloVe text can't hold an empty table; use .vec")
    for word in filter(_AWKWARD.search, vectors.words):
        if not (suffix == ".txt" and _reads_back_as_phrase(word)):
            remedy = "use .txt or .oov" if _reads_back_as_phrase(word) else "use .oov"
            raise OovImputeError(f"{path}: {SUFFIXES[suffix]} can't hold the word {excerpt(word)}; {remedy}")

    def encode(span: slice) -> bytes | memoryview:
        words = [word.encode() for word in vectors.words[span]]
        return (_binary_rows if suffix == ".bin" else _text_rows)(words, vectors.array[span])

    parts = spans(len(vectors), 2**18 // vectors.dim)
    with replacing(path) as draft, draft.open("wb") as file, progress_bar("Saving", len(vectors), " words") as bar:
        if suffix != ".txt":
            file.write(b"%d %d\n" % vectors.array.shape)
        for part, data in zip(parts, parallel_map(encode, parts), strict=True):
            file.write(data)
            bar.update(part.stop - part.start)


def _reads_back_as_phrase(word: str) -> bool:
    phrase = _PHRASE.fullmatch(word)
    return phrase is not None and ((last := phrase[1].encode()).isdigit() or not NUMBER.fullmatch(last))


def _binary_rows(words: list[bytes], rows: np.ndarray) -> bytes:
    return b"".join(b"%b %b\n" % (word, row.data) for word, row in zip(words, rows.astype("<f4"), strict=True))


def _text_rows(words: list[bytes], rows: np.ndarray) -> memoryview:
    from oovimpute.kernels.decimals import write_lines

    return write_lines(np.frombuffer(b"".join(words), np.uint8), offsets([len(word) for word in words]), rows).data
