"""Open a file, a pipe or a zip's members as streams of unpacked bytes. Compression is told by content."""

import io
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from errno import EINVAL
from functools import partial
from pathlib import Path, PurePath
from typing import IO, Any, NamedTuple
from zipfile import ZipFile

from oovimpute.core.errors import DamagedFileError, OovImputeError, excerpt, listing, naming_file
from oovimpute.core.signatures import kind_of, refuse_foreign, web_page_error

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
_CLUTTER = re.compile(r"\..*|~\$.*|__MACOSX|_SUCCESS|_(common_)?metadata|Thumbs\.db|desktop\.ini", re.DOTALL)
_NOTE = re.compile(r"(?i)(readme|licen[cs]e|notice|copying|citation|changelog)\b.*|.*\.(json|md|pdf|html?|ya?ml|bib)")
_OFFICE_PARTS = {"[Content_Types].xml", "META-INF/manifest.xml"}


def is_clutter(relative: PurePath) -> bool:
    """Say whether a file in a folder or an archive is one that a system left there."""
    return any(map(_CLUTTER.fullmatch, relative.parts))


def content_suffix(path: PurePath) -> str:
    """Return the suffix under any compression's: ".csv" for train.CSV.gz."""
    return (PurePath(path.stem) if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()


@dataclass(frozen=True)
class Stream:
    path: Path  # For messages. A zip's member is named as if the zip were a folder.
    file: io.BufferedReader
    on_disk: IO[bytes] | None  # The same bytes, where they are a plain file.

    @property
    def head(self) -> bytes:
        """Up to 64 KiB from the start, until something is read."""
        return self.file.peek()

    @property
    def kind(self) -> str | None:
        return kind_of(self.head)

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """Yield the bytes as a real file, by way of a temporary one if they are packed or piped."""
        if self.on_disk is not None:
            yield self.on_disk
            return
        with naming_file(self.path, "make a temporary copy of"), tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(self.file, copy, 2**21)
            copy.flush()
            yield copy


class Member(NamedTuple):
    path: Path
    open_packed: Callable[[], Any]
    is_file: bool

    @contextmanager
    def open(self) -> Iterator[Stream]:
        from xopen import xopen

        with ExitStack() as stack:
            with _unpacking(self.path):
                source = stack.enter_context(self.open_packed())
                packed = _buffered(self.path, source)
                unpacked = stack.enter_context(xopen(packed, "rb", threads=0))
            if unpacked is not packed:
                yield Stream(self.path, _buffered(self.path, unpacked), None)
            elif self.path.suffix.lower() in (*COMPRESSIONS, ".zip") and kind_of(packed.peek()) == "web page":
                raise web_page_error(self.path)
            else:
                yield Stream(self.path, packed, source if self.is_file else None)


def split_archive(path: Path) -> tuple[Path, str]:
    """Split "a.zip/b.txt" into the file and the member. Any other path is returned whole, if it exists."""
    if "\0" in str(path):
        raise OovImputeError(f"{excerpt(str(path))}: can't read it: no path holds a NUL")
    is_odd = "\n" in str(path) or len(str(path)) > 300  # Most likely a text, passed in place of a list of them.
    with naming_file(excerpt(str(path)) if is_odd else path, "read"):
        for parent in path.parents:
            if parent.is_file():
                return parent, path.relative_to(parent).as_posix()
        path.stat()
    return path, ""


@contextmanager
def members(source: Path | IO[bytes]) -> Iterator[list[Member]]:
    """Yield what `source` holds: itself, or a zip's files. An open file is left open."""
    with ExitStack() as stack:
        if isinstance(source, Path):
            path, named = split_archive(source)
            with naming_file(path, "read"):
                file: IO[bytes] = stack.enter_context(path.open("rb"))
            is_file = path.is_file()
        else:
            path, named, file, is_file = Path(str(getattr(source, "name", "the stream"))), "", source, False
        whole = Stream(path, _buffered(path, file), file if is_file else None)
        if whole.kind != "zip":
            if named:
                raise OovImputeError(f"{source}: can't read it: {path} is neither a folder nor a zip")
            if is_file:
                file.seek(0)
            yield [Member(path, partial(nullcontext, file if is_file else whole.file), is_file)]
            return
        packed = stack.enter_context(whole.seekable())
        with _unpacking(path):
            archive = stack.enter_context(ZipFile(packed))
        yield [
            Member(path / name.lstrip("/"), partial(archive.open, name), False) for name in _names(path, archive, named)
        ]


def single_member(path: Path, inside: list[Member]) -> Member:
    """Return the one file of an archive that isn't a note. Of one table in several formats, the quickest to read."""
    files = [member for member in inside if not _NOTE.fullmatch(member.path.name)] or inside
    if len(files) > 1 and len({member.path.with_suffix("") for member in files}) == 1:
        files = [member for member in files if member.path.suffix.lower() == ".bin"] or files
    if len(files) > 1:
        names, example = listing([member.path.name for member in files]), files[0].path
        raise OovImputeError(
            f"{path}: it holds several files: {names}; name one, as in {example}, or URL#{example.name}"
        )
    return files[0]


def _names(path: Path, archive: ZipFile, named: str) -> list[str]:
    if _OFFICE_PARTS & set(archive.namelist()):
        refuse_foreign(path, "office")
    names = sorted(name for name in archive.namelist() if not name.endswith("/") and not is_clutter(PurePath(name)))
    chosen = [name for name in names if not named or name == named or name.startswith(f"{named}/")]
    if not chosen:
        raise OovImputeError(
            f"{path}: it has no member {named!r}, only {listing(names)}" if names else f"{path}: it is empty"
        )
    return chosen


@contextmanager
def _unpacking(path: Path) -> Iterator[None]:
    try:
        yield
    except OovImputeError, MemoryError:
        raise
    except Exception as error:  # Each decompressor has error types of its own.
        # A failing disk, an encrypted member or an unknown method of compression.
        if getattr(error, "errno", None) not in (None, EINVAL) or isinstance(error, RuntimeError | ImportError):
            raise OovImputeError(f"{path}: can't read it: {getattr(error, 'strerror', None) or error}") from error
        raise DamagedFileError(f"{path}: can't read it ({error}); if a download was cut short, repeat it") from error


class _Guarded(io.RawIOBase):
    """A file that fails with our errors, and has no name by which to misjudge its compression."""

    def __init__(self, path: Path, file: Any) -> None:
        self._path, self._file = path, file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _unpacking(self._path):
            return self._file.readinto(buffer)


def _buffered(path: Path, file: IO[bytes]) -> io.BufferedReader:
    return io.BufferedReader(_Guarded(path, file), 2**16)
