"""A corpus file as text, in lines or in blocks, within the limits."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO

from oovimpute.core.errors import OovImputeError
from oovimpute.core.signatures import refuse_foreign
from oovimpute.core.streams import Stream

MAX_CHARACTERS = 2**27  # Of a line, a CSV row or a JSON record. The text8 corpus is one line of 100 million.
MAX_FIELDS = 2**23  # Of a row or a record, counted by the marks that could part them. Each takes some 100 bytes.
_PART = 2**20


def too_long(path: Path, line: int, what: str) -> OovImputeError:
    return OovImputeError(f"{path}, line {line}: {what} is longer than the limit of {MAX_CHARACTERS:,} characters")


def too_many_fields(path: Path, line: int, what: str) -> OovImputeError:
    return OovImputeError(f"{path}, line {line}: {what} holds more separators than the limit of {MAX_FIELDS:,}")


class Text:
    def __init__(self, path: Path, file: IO[str]) -> None:
        self.path, self._file, self._start = path, file, list[str]()
        for line in iter(partial(file.readline, _PART), ""):
            self._start.append(line)
            if line.strip() or len(line) == _PART or len(self._start) == 1000:
                break
        self.first = self._start[-1].lstrip("\ufeff").strip() if self._start else ""  # The first filled line.
        self.is_first_cut = bool(self._start) and len(self._start[-1]) == _PART
        if "\0" in self.first:
            raise self._not_text(len(self._start))

    def lines(self) -> Iterator[str]:
        return chain.from_iterable(self._line_blocks())

    def _line_blocks(self) -> Iterator[list[str]]:
        number = 1
        for block in chain(["".join(self._start)], iter(partial(self._file.read, _PART), "")):
            *lines, last = io.StringIO(self._checked(block, number), newline="").readlines() or [""]
            number += len(lines)
            if not last.endswith("\n"):
                rest = self._checked(self._file.readline(MAX_CHARACTERS + 2 - len(last)), number)
                if last.endswith("\r") and rest != "\n":  # It was whole.
                    lines, last, number = [*lines, last], "", number + 1
                last += rest
            if len(last) - last.endswith(("\n", "\r")) - last.endswith("\r\n") > MAX_CHARACTERS:
                raise too_long(self.path, number, "it")
            yield [*lines, last] if last else lines
            number += 1

    def blocks(self) -> Iterator[str]:
        number = 1
        for block in chain(self._start, iter(partial(self._file.read, _PART), "")):
            yield self._checked(block, number)
            number += block.count("\n")

    def _checked(self, text: str, line: int) -> str:
        try:
            text.isascii() or text.encode("utf-16")  # It fails on the surrogates that stand for undecoded bytes.
        except UnicodeEncodeError as error:
            raise self._not_text(line + text.count("\n", 0, error.start)) from None
        return text.removeprefix("\ufeff").replace(
            "\n\ufeff", "\n"
        )  # Files that were joined keep their byte-order marks.

    def _not_text(self, line: int) -> OovImputeError:
        return OovImputeError(
            f"{self.path}, line {line}: this isn't {getattr(self._file, 'encoding', None) or 'plain'} text; save the "
            "file as UTF-8, or name its encoding (such as cp1252 or utf-16) with encoding= or --encoding"
        )


@contextmanager
def reading_text(stream: Stream, encoding: str) -> Iterator[Text]:
    refuse_foreign(stream.path, kind := stream.kind)
    try:
        # Excel's "Unicode text" and PowerShell's output say in their first bytes what they are.
        encoding = "utf-16" if kind == "utf-16" and codecs.lookup(encoding).name == "utf-8" else encoding
        yield Text(stream.path, io.TextIOWrapper(stream.file, encoding, "surrogateescape", newline=""))
    except (LookupError, UnicodeError) as error:
        raise OovImputeError(f"{stream.path}: can't read it as {encoding}: {error}") from error
