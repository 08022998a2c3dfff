"""Values and text as C spells them. Nothing from results.json becomes code unless it passes through here."""

import math
import re
import struct
import textwrap
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from nnconform.core.dtypes import DTYPES, FORMATS, INT64_MAX, INT64_MIN, float32
from nnconform.core.errors import CannotRun, printable
from nnconform.core.outcome import UNSET

C_TYPES = {
    **{"?": "bool", "b": "int8_t", "h": "int16_t", "i": "int32_t", "q": "int64_t"},
    **{"B": "uint8_t", "H": "uint16_t", "I": "uint32_t", "Q": "uint64_t"},
    **{"e": "uint16_t", "f": "float", "d": "double"},
}
"""By `struct` code. A float16 is written as its bits."""
_WIDTH = 106


def header(text: str) -> str:
    return name(text, r"[\w./+-]+")


def name(text: str, pattern: str = r"\w+((\.|->)\w+)*") -> str:
    """An identifier, or the path to a field."""
    if not re.fullmatch(pattern, text, re.ASCII):
        raise CannotRun(f"results.json has {text[:80]!r} where a C name belongs; make the run again")
    return text


def number(value: Any, code: str = "q") -> str:
    if code == "?":
        return "true" if value else "false"
    if code == "e":
        return f"0x{struct.pack('>e', float(value)).hex()}"
    if code in "fd":
        return _real(float(value), code)
    whole = int(value)
    return "INT64_MIN" if whole == INT64_MIN else f"{whole}{'u' * (whole > INT64_MAX)}"


def _real(value: float, code: str) -> str:
    value = float32(value) if code == "f" else value
    if not math.isfinite(value):
        return "NAN" if math.isnan(value) else "INFINITY" if value > 0 else "-INFINITY"
    if code == "d":
        return repr(value)
    roundings = (float(f"{value:.{digits}g}") for digits in range(1, 10))
    return f"{next(each for each in roundings if float32(each) == value)!r}f"


def numbers(values: Iterable[Any], code: str = "q") -> str:
    return ", ".join(number(value, code) for value in values)


def dtype(text: str) -> str:
    if text == UNSET:
        return "kTypeUnknown"
    if text not in DTYPES:
        raise CannotRun(f"results.json has the unknown dtype {text[:80]!r}; upgrade nnconform")
    if text == "string":
        return "kObjectTypeString"
    return f"kNumberType{text.capitalize().replace('Uint', 'UInt')}"


def layout(text: str) -> str:
    if text == UNSET:
        return "-1"
    if text not in FORMATS:
        raise CannotRun(f"results.json has the unknown format {text[:80]!r}; upgrade nnconform")
    # Every version of the headers names these two.
    return f"Format_{text}" if text in ("NCHW", "NHWC") else f"{FORMATS[text]} /* {text} */"


def string(text: str) -> str:
    """A question mark is escaped for the sake of trigraphs."""
    escaped = re.sub(rb'["\\?\x7f-\xff]', lambda byte: b"\\%03o" % byte[0][0], printable(text).encode())
    return f'"{escaped.decode()}"'


@lru_cache(maxsize=256)
def comment(text: str, label: str = "", *, wrap: bool = True) -> str:
    """Line comments, none of which ends in a backslash, since that would swallow the next line."""
    text, width = printable(text), _WIDTH - len(label)
    lines = textwrap.wrap(text, width, break_on_hyphens=False) if wrap and len(text) > width else None
    labelled = (
        f"// {' ' * len(label) if index else label}{line}".rstrip()
        for index, line in enumerate(lines or [text])
    )
    return "\n".join(f"{line} ." if line.endswith(("\\", "??/")) else line for line in labelled)
