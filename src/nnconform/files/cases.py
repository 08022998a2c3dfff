"""Case files: JSON to validated cases."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from nnconform.core.case import AnyCase
from nnconform.core.errors import CannotRun, Invalid
from nnconform.core.validation import convert
from nnconform.domains import domain_of, find_operator
from nnconform.files.jsonfile import Scanner


class StoredCase(NamedTuple):
    file: str
    line: int
    case: AnyCase


def read_cases(path: Path) -> Iterator[tuple[int, AnyCase]]:
    """Each case of a file, with the line on which it starts."""
    scanner = Scanner(path)
    for line, value in scanner.values():
        try:
            yield line, parse_case(value)
        except Invalid as error:
            raise scanner.error(line, error) from None


class _Named(Struct):
    op: str


def parse_case(value: Any) -> AnyCase:
    if isinstance(value, dict) and "op" not in value:
        raise Invalid(
            f"object missing required field op; it has {', '.join(list(value)[:8])[:200] or 'none'}"
        )
    try:
        op = find_operator(convert(value, _Named).op)
    except CannotRun as error:
        raise Invalid(f"op: {error}") from None
    case: AnyCase = domain_of(op.name).parse_case(op, value)
    return case
