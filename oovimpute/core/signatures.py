"""What a file is, by its first bytes."""

import re
from pathlib import Path
from typing import NamedTuple

from oovimpute.core.errors import DamagedFileError, OovImputeError


class Signature(NamedTuple):
    pattern: bytes
    refusal: str = ""  # What to tell a user who gives us such a file. None for the formats that we read.


SIGNATURES = {
    "zip": Signature(rb"PK\x03\x04|PK\x05\x06", "it is compressed twice; unpack it once"),
    "gzip": Signature(rb"\x1f\x8b", "it is compressed twice; unpack it once"),
    "parquet": Signature(rb"PAR1\x15"),
    "safetensors": Signature(rb'.{4}\0{4}\{"'),  # The length of a JSON header, and its start.
    # A magic number or, in the first models, a small dimension and then the codes of the loss and the model.
    "fasttext": Signature(rb"\xba\x16\x4f\x2f|..\0\0.{20}[\x01-\x04]\0{3}[\x01-\x03]\0{3}"),
    "utf-16": Signature(rb"\xff\xfe|\xfe\xff"),
    "web page": Signature(rb"(?i:\s*<(!doctype html|html[ >]))"),
    "archive": Signature(
        rb".{257}ustar(\x0000|  \x00)|7z\xbc\xaf|Rar!\x1a", "it is a tar, 7z or rar archive; unpack it first"
    ),
    "document": Signature(rb"%PDF-|\{\\rtf", "it is a formatted document; save it as plain text"),
    "office": Signature(rb"\xd0\xcf\x11\xe0", "it is a workbook or an office document; save it as CSV or as text"),
    "numpy": Signature(rb"\x93NUMPY", "it is a numpy array, which has no words; pass Vectors(words, array) instead"),
    "pickle": Signature(rb"\x80[\x02-\x05]", "it is a pickle, which is never opened; pass the loaded object instead"),
    "git-lfs": Signature(rb"version https://git-lfs", "it is a Git LFS pointer; fetch the file with `git lfs pull`"),
}


def kind_of(head: bytes) -> str | None:
    return next(
        (kind for kind, signature in SIGNATURES.items() if re.match(signature.pattern, head[:4096], re.DOTALL)), None
    )


def refuse_foreign(path: Path, kind: str | None) -> None:
    """Refuse the kinds that no reader takes. Read as text, they would give wrong words and no error."""
    if kind is not None and SIGNATURES[kind].refusal:
        raise OovImputeError(f"{path}: {SIGNATURES[kind].refusal}")


def web_page_error(path: Path) -> DamagedFileError:
    return DamagedFileError(f"{path}: it is a web page, as a failed download leaves; download the file again")
