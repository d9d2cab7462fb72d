"""Read word vectors from files, from the web and from other libraries' objects."""

import re
from collections.abc import Mapping
from contextlib import nullcontext
from os import PathLike
from pathlib import Path

from numpy.typing import ArrayLike

from oovimpute.core import protocols as of
from oovimpute.core.arrays import unit_rows
from oovimpute.core.errors import OovImputeError
from oovimpute.core.streams import split_archive
from oovimpute.formats.batches import Request
from oovimpute.formats.downloads import downloaded
from oovimpute.formats.files import read_file
from oovimpute.formats.names import EXAMPLES, url_of
from oovimpute.formats.oov import Stored
from oovimpute.vectors.objects import from_object, read_spacy_folder
from oovimpute.vectors.table import Vectors

Source = (
    str | PathLike[str] | Mapping[str, ArrayLike] | of.Frame | tuple[of.Transformer, of.FastTokenizer]
    | of.GensimVectors | of.GensimModel | of.SpacyPipeline | of.FastTextModel | of.StaticModel
)  # fmt: skip
_ON_HUB = re.compile(r"hf:(?://)?(.+)")


def read_vectors(source: Source, request: Request, normalize: bool = False) -> tuple[Vectors, Stored | None]:
    """Return the table and, of an `.oov` file that is read as it is, all its arrays."""
    path, url = local_path(source), url_of(source) if isinstance(source, str) else None
    if url or (path is not None and not path.is_dir()):
        with downloaded(url) if url else nullcontext(path) as file:
            index, array, ngrams, stored = read_file(file, request)  # type: ignore[arg-type]
    else:
        table = (
            _read_model(path or _ON_HUB.sub(r"\1", str(source)))
            if isinstance(source, str | PathLike)
            else from_object(source)
        )
        if request.is_whole and not normalize:
            return table, None
        index, array = (table._index, table._rows) if request.is_whole else request.select(table._index, table._rows)
        ngrams, stored = table._fasttext, None
    if normalize:  # In place if the rows are ours, so that the table is never held twice.
        rows = array[:]
        return Vectors._checked(index, unit_rows(rows, out=rows if rows.flags.writeable else None)), None
    return Vectors._checked(index, array, ngrams), stored


def _read_model(model: Path | str) -> Vectors:
    from oovimpute.vectors.models import read_model

    return (read_spacy_folder(model) if isinstance(model, Path) else None) or read_model(model)


def local_path(source: Source) -> Path | None:
    """Return the path that `source` names, if it names one. A wrong one is an error."""
    if not isinstance(source, str | PathLike) or (
        isinstance(source, str) and (url_of(source) or _ON_HUB.match(source))
    ):
        return None
    path = Path(source).expanduser()
    try:
        split_archive(path)
    except OovImputeError as error:
        if path.suffix.lower() in (".txt", ".vec", ".bin", ".oov", ".zip", ".gz") or path.is_absolute():
            raise
        others = f"a Hugging Face model is hf://NAME, and well-known names are such as {EXAMPLES}"
        raise OovImputeError(f"{error}; {others}") from error
    return path
