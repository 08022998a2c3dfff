"""Reads the JSON files that users edit, and says where one is wrong."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nnconform.core.errors import CannotRun, Invalid

MAX_FILE_BYTES = 256 * 2**20
MAX_NESTING = 64
_SPACE = re.compile(r"[ \t\r\n]*")


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            too_large = path.stat().st_size > MAX_FILE_BYTES
            content = b"" if too_large else file.read(MAX_FILE_BYTES + 1)
        if too_large or len(content) > MAX_FILE_BYTES:
            raise CannotRun(f"{path}: larger than the limit of {MAX_FILE_BYTES >> 20} MiB; split it")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise CannotRun(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise CannotRun(f"{path}:{line}: not UTF-8 text; save the file as UTF-8") from error


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        seen: set[str] = set()
        for name, _ in pairs:
            if name in seen:
                raise Invalid(f"the field {name[:80]!r} is given twice; keep one")
            seen.add(name)
    return fields


def _whole_or_float(text: str) -> float:
    """Spreadsheets and NumPy write 4 as 4.0. Beyond 2^53 that is no longer exact."""
    number = float(text)
    return int(number) if number.is_integer() and abs(number) <= 2**53 and text != "-0.0" else number


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, parse_float=_whole_or_float)


class Scanner:
    """Walks through a file's JSON values with the standard parser, keeping count of lines."""

    def __init__(self, path: Path) -> None:
        self.path, self.text = path, read_text(path)
        self._at = self._counted = 0
        self._line = 1

    @property
    def line(self) -> int:
        self._line += self.text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def peek(self) -> str:
        """The next character that is not white space, or "" at the end."""
        self._at = _SPACE.match(self.text, self._at).end()  # type: ignore[union-attr]
        return self.text[self._at : self._at + 1]

    def expect(self, *marks: str) -> str:
        if (mark := self.peek()) not in marks:
            wanted = " or ".join(repr(each) if each else "the end of the file" for each in marks)
            raise self.error(self.line, f"not valid JSON: expected {wanted}")
        self._at += len(mark)
        return mark

    def error(self, line: int, message: object) -> CannotRun:
        return CannotRun(f"{self.path}:{line}: {message}")

    def value(self) -> tuple[int, Any]:
        """The next value, and the line on which it starts."""
        self.peek()
        line, start = self.line, self._at
        try:
            value, self._at = _DECODER.raw_decode(self.text, start)
            brackets = self.text.count("[", start, self._at) + self.text.count("{", start, self._at)
            if brackets > MAX_NESTING and _nests_too_deep(value):
                raise RecursionError
        except json.JSONDecodeError as error:
            raise self.error(error.lineno, f"not valid JSON at column {error.colno}: {error.msg}") from None
        except RecursionError:
            raise self.error(line, f"nested deeper than the limit of {MAX_NESTING} levels") from None
        except Invalid as error:
            raise self.error(line, error) from None
        except ValueError:
            raise self.error(line, "a number has thousands of digits") from None
        return line, value

    def array(self) -> Iterator[tuple[int, Any]]:
        self.expect("[")
        if self.peek() == "]":
            self.expect("]")
            return
        yield self.value()
        while self.expect(",", "]") == ",":
            yield self.value()

    def first_key(self) -> str | None:
        """The first key, if the file starts with an object."""
        found = re.match(r'\s*\{\s*"([^"]*)"', self.text)
        return found[1] if found else None

    def keys(self) -> Iterator[str]:
        """The keys of an object. The caller reads each one's value."""
        self.expect("{")
        while True:
            _, key = self.value()
            self.expect(":")
            yield key
            if self.expect(",", "}") == "}":
                return

    def values(self) -> Iterator[tuple[int, Any]]:
        """Each top-level value; an array at the top stands for its items."""
        while mark := self.peek():
            yield from self.array() if mark == "[" else [self.value()]


def _nests_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        containers = [
            item.values() if type(item) is dict else item for item in level if type(item) in (dict, list)
        ]
        if not containers:
            return False
        level = [item for container in containers for item in container]
    return True
