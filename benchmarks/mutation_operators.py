"""Mechanical one-token changes to C source. They rely on binary operators having a space on each side."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_NOT_CODE = re.compile(r"/\*.*?\*/|^#[^\n]*", re.DOTALL | re.MULTILINE)
_NUMBER = r"(?<![\w.])\d+(?![\w.])"

REPLACEMENTS: dict[str, dict[str, tuple[str, ...]]] = {
    "comparison": {
        " < ": (" <= ", " >= "),
        " <= ": (" < ", " > "),
        " > ": (" >= ", " <= "),
        " >= ": (" > ", " < "),
        " == ": (" != ", " <= ", " >= "),
        " != ": (" == ", " < ", " > "),
    },
    "logic": {" && ": (" || ",), r" \|\| ": (" && ",), "!(?!=)": ("",)},
    "constant": {
        _NUMBER: (r"(\g<0> + 1)", r"(\g<0> - 1)"),
        r"\b(?:INT32_MAX|INT32_MIN|MAX_SHAPE_SIZE)\b": (r"(\g<0> + 1LL)", r"(\g<0> - 1LL)"),
        r"\btrue\b": ("false",),
        r"\bfalse\b": ("true",),
        r"\bNNACL_INFER_INVALID\b": ("NNACL_ERR",),
        r"\bNNACL_(?:ERR|NULL_PTR|PARAM_INVALID|INPUT_TENSOR_ERROR)\b": ("NNACL_OK",),
        r"\bOH_NN_(?:INVALID_PARAMETER|OPERATION_FORBIDDEN|MEMORY_ERROR)\b": ("OH_NN_SUCCESS",),
    },
    "arithmetic": {
        r" \+(=?) ": (r" -\1 ",),
        r" -(=?) ": (r" +\1 ",),
        r" \*(=?) ": (r" /\1 ", r" +\1 "),
        r" /(=?) ": (r" *\1 ",),
        " % ": (" / ",),
        r"\bceil\b": ("floor",),
        r"\bfloor\b": ("ceil",),
        r"\bfmax\b": ("fmin",),
    },
    "narrowing": {r"\bint64_t\b": ("int32_t",), r"\bdouble\b": ("float",)},
    "dropped check": {r"\bif \(.*\) (?=return\b|\{)": ("if (0) ",)},
    "dropped statement": {r"^( +)[\w*>-]+(?:\[.*\])?(?: [-+*/]?= .*|\(.*\));$": (r"\1;",)},
}


class Mutant(NamedTuple):
    file: str
    line: int
    kind: str
    text: str
    """The line after the change."""

    @property
    def key(self) -> str:
        return f"{self.file}:{self.line}: {self.text.strip()}"

    def apply(self, source: str) -> str:
        lines = source.split("\n")
        lines[self.line - 1] = self.text
        return "\n".join(lines)


def mutants(path: Path) -> Iterator[Mutant]:
    """Every replacement at every place in the file's code."""
    code = _NOT_CODE.sub(lambda found: "\n" * found[0].count("\n"), path.read_text())
    for number, line in enumerate(code.split("\n"), 1):
        for kind, patterns in REPLACEMENTS.items():
            for pattern, replacements in patterns.items():
                for found in re.finditer(pattern, line):
                    for replacement in replacements:
                        text = line[: found.start()] + found.expand(replacement) + line[found.end() :]
                        yield Mutant(path.name, number, kind, text)
