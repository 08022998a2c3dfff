"""An operator's inputs and outputs in one line, such as "X c, c, int32:#X -> X c".

c      one dim, the same wherever the letter stands    X    a run of 1 to 7 dims, likewise
4      that size                                       ()   a scalar
#X     one dim: how many X has                         ~X   dims that broadcast to X
?      a dim that depends on data                      ?X   as many such dims as X has, or for ?r as r says
int32: a fixed dtype; the others share one             =    a constant
...    after the last: any number like it, whose letters may differ
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from nnconform.core.case import Shape
from nnconform.core.dtypes import MAX_RANK

Dims = dict[str, Any]
"""What the letters stand for. None is a dim that depends on data."""
Outline = tuple[int | None, ...]


class Misfit(Exception):
    """The operands are not sure to be valid, so a library that checks them may refuse."""


def broadcasts(shape: Sequence[int], target: Sequence[int]) -> bool:
    pairs = zip(reversed(shape), reversed(target), strict=False)
    return len(shape) <= len(target) and all(dim in (1, wanted) for dim, wanted in pairs)


def is_run(token: str) -> bool:
    return token.isupper() and token[0] != "#"


class Operand(NamedTuple):
    tokens: tuple[str, ...]
    dtype: str
    is_constant: bool
    run_at: int | None

    @classmethod
    def parse(cls, text: str) -> "Operand":
        dtype, _, dims = text.removeprefix("=").removesuffix("...").rpartition(":")
        tokens = tuple(dims.replace("()", "").split())
        run_at = next((at for at, token in enumerate(tokens) if is_run(token)), None)
        return cls(tokens, dtype, text.startswith("="), run_at)

    def bind(self, shape: Shape, dims: Dims) -> None:
        """Adds the letters that an input's shape decides."""
        parts: Sequence[Any] = shape
        if (at := self.run_at) is not None:
            end = at + len(shape) - len(self.tokens) + 1
            if not at < end or len(shape) >= MAX_RANK:
                raise Misfit
            parts = (*shape[:at], shape[at:end], *shape[end:])
        if len(parts) != len(self.tokens):
            raise Misfit
        for token, part in zip(self.tokens, parts, strict=True):
            if token[0] == "~":
                fits = broadcasts(part, dims[token[1]])
            elif token.isalpha():
                fits = dims.setdefault(token, part) == part
            else:
                fits = part == (len(dims[token[1]]) if token[0] == "#" else int(token))
            if not fits:
                raise Misfit

    def outline(self, dims: Dims) -> Outline:
        shape: list[int | None] = []
        for token in self.tokens:
            value = dims.get(token if token.isalpha() or token in dims else token[1:])
            if token[0] == "?":
                count = 1 if value is None else len(value) if is_run(token) else value
                if not 0 < count < MAX_RANK:
                    raise Misfit
                shape += [None] * count
            elif token[0] == "#":
                shape.append(len(dims[token[1]]))
            elif is_run(token):
                shape += value or ()
            else:
                shape.append(int(token) if token.isdigit() else value)
        return tuple(shape)


class Signature(NamedTuple):
    inputs: tuple[Operand, ...]
    outputs: tuple[Operand, ...]
    more_inputs: bool
    more_outputs: bool

    @classmethod
    def parse(cls, text: str) -> "Signature":
        sides = text.split(" -> ")
        inputs, outputs = (tuple(map(Operand.parse, side.split(", "))) for side in sides)
        return cls(inputs, outputs, sides[0].endswith("..."), sides[1].endswith("..."))
