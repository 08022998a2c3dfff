"""The parts of an expected answer, each with the values that it may have."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from nnconform.core.case import Json
from nnconform.core.dtypes import DTYPES, sized


class Part(NamedTuple):
    path: tuple[Any, ...]
    """Its keys in an answer's JSON, such as ("shapes", 0, 2). That of a whole shape stands for its rank."""
    values: tuple[Any, ...]
    span: tuple[int, int | None] | None = None
    """The least and the greatest of a range of further values."""

    @property
    def is_rank(self) -> bool:
        return self.path[0] == "shapes" and len(self.path) == 2

    def is_wrong_in(self, answer: Json) -> bool:
        """False for a part that the answer lacks."""
        seen: Any = answer
        try:
            for key in self.path:
                seen = seen[key]
        except (LookupError, TypeError):
            return False
        if self.is_rank:
            seen = len(seen)
        if self.span and self.span[0] <= seen and (self.span[1] is None or seen <= self.span[1]):
            return False
        return seen not in self.values


def allowed_parts(answer: Json, seen_shapes: list[list[int]] | None = None) -> Iterator[Part]:
    """Leaves out what may be anything and, given `seen_shapes`, the dims of an output of another rank."""
    choices = {(each["part"], each["output"], each["index"]): each for each in answer.get("choices", ())}

    def part(name: str, output: int, index: int | None, value: Any) -> Iterator[Part]:
        choice = choices.get((name, output, index or 0), {})
        path = (name, output) if index is None else (name, output, index)
        values = (value, *choice.get("or", ()))
        if name == "dtypes":
            widths = set(map(sized, values))
            values += tuple(each for each in DTYPES if sized(each) in widths and each not in values)
        if "any" not in choice and value != "any":
            yield Part(path, values, (choice["min"], choice["max"]) if "min" in choice else None)
        elif name == "shapes":
            yield Part(path, (), (0, None))

    for output, shape in enumerate(answer["shapes"]):
        yield Part(("shapes", output), (len(shape),))
        if seen_shapes is None or len(seen_shapes[output]) == len(shape):
            for index, dim in enumerate(shape):
                yield from part("shapes", output, index, dim)
        yield from part("dtypes", output, None, answer["dtypes"][output])
        yield from part("formats", output, None, answer["formats"][output])
    for output, data in enumerate(answer.get("data") or ()):
        for index, value in enumerate(data or ()):
            yield from part("data", output, index, value)
    for name, value in answer.get("params", {}).items():
        if isinstance(value, list):
            yield from (Part(("params", name, index), (item,)) for index, item in enumerate(value))
        else:
            yield Part(("params", name), (value,))
