"""Stream the values of JSON Lines, or the items of a JSON array of any size."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from oovimpute.core.errors import OovImputeError
from oovimpute.corpus.text import MAX_CHARACTERS, MAX_FIELDS, Text, too_long, too_many_fields

_FILLED = re.compile(r"[^\s\ufeff]")
_OUTER_ARRAY = re.compile(r"\[[ \t\r]*[{\n]")  # Any other array in JSON Lines is a list of tokens.
_MOST_AT_ONCE = 2**17
_decode = json.JSONDecoder(strict=False).raw_decode


def starts_as_json(text: Text) -> bool:
    if text.first[:2] not in ('{"', "[{"):
        return False
    try:
        return text.is_first_cut or _decode(text.first)[1] == len(text.first)
    except ValueError, RecursionError:
        return False


def json_values(text: Text, is_one_value: bool) -> Iterator[Any]:
    reader = _Reader(text)
    while mark := reader.peek():
        if mark == "{" and (records := reader.whole_lines()):
            yield from records
            continue
        if mark != "[" or not (is_one_value or _OUTER_ARRAY.match(reader.buffer, reader.at)):
            yield reader.value()
            continue
        reader.at += 1
        while reader.peek() != "]":
            yield reader.value()
            if (mark := reader.peek()) not in (",", "]"):
                raise reader.error("Expecting ',' or ']'", reader.at)
            reader.at += mark == ","
        reader.at += 1


class _Reader:
    def __init__(self, text: Text) -> None:
        self._path, self._blocks, self._line, self.buffer, self.at = text.path, text.blocks(), 1, "", 0
        self._tried = 0  # Where `whole_lines` may next be of use.

    def peek(self) -> str:
        """Pass white space, and return the next character. There is none at the end."""
        while (found := _FILLED.search(self.buffer, self.at)) is None:
            self.at = len(self.buffer)
            if not self._read_more():
                return ""
        self.at = found.start()
        if len(self.buffer) - self.at < 100:
            self._read_more()
        return found[0]

    def whole_lines(self) -> list[Any]:
        """Parse the records that lie ready, if each has a line of its own. One call is far faster than one for each."""
        if self.at < self._tried:
            return []
        end = self.buffer.rfind("\n", self.at, self.at + _MOST_AT_ONCE)
        self._tried = end if end > 0 else self.at + _MOST_AT_ONCE
        lines = self.buffer[self.at : end].split("\n") if end > 0 else []
        if not lines or not all(line[:1] == "{" and line.rstrip()[-1] == "}" for line in lines):
            return []
        with suppress(ValueError, RecursionError):
            records, length = _decode(joined := f"[{','.join(lines)}]")
            if length == len(joined) and len(records) == len(lines):
                self.at = end
                return records
        return []

    def value(self) -> Any:
        while True:
            try:
                value, end = _decode(self.buffer, self.at)
            except json.JSONDecodeError as error:
                may_be_cut = error.msg.startswith("Unterminated") or error.pos > len(self.buffer) - 16
                if not (may_be_cut and self._read_more()):
                    raise self.error(error.msg, error.pos if error.pos < len(self.buffer) else self.at) from error
            except (ValueError, RecursionError) as error:
                raise self.error(str(error), self.at) from error
            else:
                if end - self.at > MAX_FIELDS:
                    self._check(self.buffer[self.at : end])
                self.at = end
                return value

    def _read_more(self) -> bool:
        """Drop what is done, and double the rest: a long value is then parsed in linear time."""
        self._line += self.buffer.count("\n", 0, self.at)
        parts = [self.buffer[self.at :]]
        self.buffer, self.at, self._tried, size = parts[0], 0, 0, len(parts[0])
        fields = self._check(parts[0])
        for block in self._blocks:
            parts.append(block)
            size, fields = size + len(block), fields + _count_fields(block)
            if size > min(2 * len(parts[0]) + 100, MAX_CHARACTERS) or fields > MAX_FIELDS:
                break
        self.buffer = "".join(parts)
        return len(parts) > 1

    def _check(self, record: str) -> int:
        """Return the number of separators in a record, or in its start."""
        if len(record) > MAX_CHARACTERS:
            raise too_long(self._path, self._line, "a record")
        if (fields := _count_fields(record)) > MAX_FIELDS:
            raise too_many_fields(self._path, self._line, "a record")
        return fields

    def error(self, cause: str, at: int) -> OovImputeError:
        line = self._line + self.buffer.count("\n", 0, at)
        return OovImputeError(f"{self._path}, line {line}: this isn't JSON ({cause})")


def _count_fields(text: str) -> int:
    return text.count(",") + text.count("[") + text.count("{")
