"""Write vector files that read back as they were."""

import io
import re
import warnings
from collections.abc import Callable
from os import PathLike
from pathlib import Path

import numpy as np

from oovimpute.core.arrays import first_bad_row, offsets
from oovimpute.core.errors import OovImputeError, excerpt
from oovimpute.core.outputs import replacing
from oovimpute.core.runtime import parallel_map, progress_bar, spans
from oovimpute.core.streams import COMPRESSIONS, content_suffix
from oovimpute.formats.batches import MAX_WORD_BYTES, Request
from oovimpute.formats.files import read_file
from oovimpute.formats.layout import NUMBER
from oovimpute.formats.oov import write_oov

SUFFIXES = {".txt": "GloVe text", ".vec": "word2vec text", ".bin": "word2vec binary", ".oov": "oovimpute's format"}

_LEVELS = {"xz": 1}  # Its default takes over ten times as long on digits, for a file 15% smaller.
_AWKWARD = re.compile(r"[ \t\r\n\ud800-\udfff]|\A\Z|\A\ufeff")
_PHRASE = re.compile(r"(?!\ufeff)(?:[^ \t\r\n\ud800-\udfff]++ ++)++([^ \t\r\n\ud800-\udfff]++)")


def suffix_of(path: str | PathLike[str], compact: bool = False) -> str:
    suffix = content_suffix(Path(path))
    if compact and suffix != ".oov":
        raise OovImputeError(f"{path}: the name of a compact file must end in .oov")
    if suffix not in SUFFIXES or (suffix == ".oov" and _compression(path)):
        choices = ", ".join(f"{ending} ({name})" for ending, name in SUFFIXES.items())
        raise OovImputeError(
            f"{path}: the name must end in one of {choices}; all but the last may add {', '.join(COMPRESSIONS)}"
        )
    return suffix


def _compression(path: str | PathLike[str]) -> str | None:
    return suffix[1:] if (suffix := Path(path).suffix.lower()) in COMPRESSIONS else None


def check_words(words: list[str], path: str | PathLike[str]) -> None:
    """Refuse words that the format of `path` can't hold."""
    if (suffix := suffix_of(path)) == ".oov":
        return
    for word in filter(_AWKWARD.search, words):
        if not (suffix == ".txt" and _reads_back_as_phrase(word)):
            raise _refusal(path, word, ".txt or .oov" if _reads_back_as_phrase(word) else ".oov")
    for word in words if max(map(len, words), default=0) > MAX_WORD_BYTES // 4 else ():
        if len(word.encode()) > MAX_WORD_BYTES:
            raise _refusal(path, word, f".oov, as the limit here is {MAX_WORD_BYTES:,} bytes")


def save_oov(path: str | PathLike[str], arrays: Callable[[], dict[str, np.ndarray]]) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        write_oov(file, arrays())


def save_table(path: str | PathLike[str], words: list[str], array: np.ndarray) -> None:
    from xopen import xopen

    suffix = suffix_of(path)
    if suffix == ".txt" and not words:
        raise OovImputeError(f"{path}: GloVe text can't hold an empty table; use .vec")
    check_words(words, path)

    def packed(data: bytes | memoryview) -> bytes | memoryview:
        """Each format allows one stream to follow another, so the parts are compressed side by side."""
        if (kind := _compression(path)) is None:
            return data
        with xopen(buffer := io.BytesIO(), "wb", threads=0, format=kind, compresslevel=_LEVELS.get(kind)) as file:
            file.write(data)
        return buffer.getvalue()

    def encode(span: slice) -> bytes | memoryview:
        encoded = [word.encode() for word in words[span]]
        if first_bad_row(array[span]) is not None:  # A mapped file's rows are first seen here.
            raise OovImputeError(f"{path}: the vectors to save hold a value that isn't finite")
        return packed((_binary_rows if suffix == ".bin" else _text_rows)(encoded, array[span]))

    parts = spans(len(words), 2**18 // array.shape[1])
    with replacing(path) as draft:
        with draft.open("wb") as file, progress_bar("Saving", len(words), " words") as advance:
            if suffix != ".txt":
                file.write(packed(b"%d %d\n" % array.shape))
            for part, data in zip(parts, parallel_map(encode, parts), strict=True):
                file.write(data)
                advance(part.stop - part.start)
        if words and not _starts_rightly(draft, words[0], array[0]):
            raise _refusal(path, words[0], "another first word, or .oov")


def _refusal(path: str | PathLike[str], word: str, remedy: str) -> OovImputeError:
    return OovImputeError(f"{path}: {SUFFIXES[suffix_of(path)]} can't hold the word {excerpt(word)}; use {remedy}")


def _starts_rightly(draft: Path, word: str, row: np.ndarray) -> bool:
    """Files are told by their first bytes, and a first word such as "<html>" or "BZh" passes for another kind."""
    try:
        with warnings.catch_warnings(action="ignore"):
            found = read_file(draft, Request(limit=1))
        return list(found.rows) == [word] and np.array_equal(found.array[0], row)
    except OovImputeError:
        return False


def _reads_back_as_phrase(word: str) -> bool:
    phrase = _PHRASE.fullmatch(word)
    return phrase is not None and ((last := phrase[1].encode()).isdigit() or not NUMBER.fullmatch(last))


def _binary_rows(words: list[bytes], rows: np.ndarray) -> bytes:
    return b"".join(b"%b %b\n" % (word, row.data) for word, row in zip(words, rows.astype("<f4"), strict=True))


def _text_rows(words: list[bytes], rows: np.ndarray) -> memoryview:
    from oovimpute.formats.decimal_kernels import write_lines

    return write_lines(np.frombuffer(b"".join(words), np.uint8), offsets([len(word) for word in words]), rows).data
