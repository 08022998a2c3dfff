"""The ways in which a field of Lite's schema can relate to NNACL's parameters. Each goes both ways."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

from nnconform.core.case import Json
from nnconform.oracles.lite.schema import ENUM_NAMES, ENUMS, defaults_of, fields_of


class Link(Protocol):
    def to_params(self, value: Any) -> Json:
        """For a field's value, with an enum as its number."""

    def to_field(self, params: Json) -> Any:
        """None to leave the field out. A parameter that is left out is 0."""


class Same(NamedTuple):
    """A scalar that is one parameter. The table writes it as that parameter's name."""

    param: str

    def to_params(self, value: Any) -> Json:
        return {self.param: int(value) if isinstance(value, bool) else value}

    def to_field(self, params: Json) -> Any:
        return params.get(self.param, 0)


class Spread(NamedTuple):
    """A list whose entries are parameters of their own. The table writes it as a tuple of their names."""

    params: tuple[str, ...]

    def to_params(self, value: Any) -> Json:
        return dict(zip(self.params, value, strict=False))

    def to_field(self, params: Json) -> Any:
        return [params.get(name, 0) for name in self.params]


class Counted(NamedTuple):
    """A list that is an array parameter, with its length in another."""

    array: str
    length: str

    def to_params(self, value: Any) -> Json:
        return {self.array: list(value), self.length: len(value)}

    def to_field(self, params: Json) -> Any:
        length = params.get(self.length, 0)
        return [*(params.get(self.array) or ()), *[0] * length][:length] if 0 < length <= _LONGEST else None


class Listed(NamedTuple):
    """A list that is an array parameter, whose length NNACL knows otherwise."""

    array: str

    def to_params(self, value: Any) -> Json:
        return {self.array: list(value)}

    def to_field(self, params: Json) -> Any:
        return params.get(self.array)


class Paired(NamedTuple):
    """A list of pairs, which an array parameter holds end to end."""

    array: str

    def to_params(self, value: Any) -> Json:
        return {self.array: [number for pair in value for number in pair]}

    def to_field(self, params: Json) -> Any:
        flat = list(params.get(self.array) or ())
        return [flat[start : start + 2] for start in range(0, len(flat), 2)] or None


class Renumbered(NamedTuple):
    """A string, or an enum that NNACL numbers otherwise. Any other value is the parameter -1."""

    param: str
    numbers: Mapping[str | int, int]
    """By the string, or by the enum's number in the schema."""

    def to_params(self, value: Any) -> Json:
        return {self.param: self.numbers.get(value, -1)}

    def to_field(self, params: Json) -> Any:
        return next(
            (key for key, number in self.numbers.items() if number == params.get(self.param, 0)), None
        )


_LONGEST = 1024


class Relation:
    """How one operator type of the schema is called in NNACL."""

    def __init__(
        self,
        primitive: str,
        shape: str,
        links: Mapping[str, Link | str | tuple[str, ...]] | None = None,
        *,
        fields: Json | None = None,
        params: Json | None = None,
    ) -> None:
        """`fields` are what the converter always writes, and `params` what the loader always sets."""
        self.primitive, self.shape = primitive, shape
        self._links = {name: _link(link) for name, link in (links or {}).items()}
        self._fields, self._params = fields or {}, params or {}
        self._types = {name: fields_of(primitive)[name].type for name in self._links}

    def to_params(self, fields: Json) -> Json:
        params, defaults = dict(self._params), defaults_of(self.primitive)
        for name, link in self._links.items():
            if (value := fields.get(name, defaults[name])) is not None:
                enum = ENUMS.get(self._types[name])
                params |= link.to_params(enum.get(value, value) if enum else value)
        return params

    def to_fields(self, params: Json) -> Json:
        """A number that an enum lacks stays a number."""
        fields = dict(self._fields)
        for name, link in self._links.items():
            if (value := link.to_field(params)) is not None:
                kind = self._types[name]
                fields[name] = ENUM_NAMES[kind].get(value, value) if kind in ENUMS else value
                if kind == "bool":
                    fields[name] = bool(value)
        return fields


def _link(link: Link | str | tuple[str, ...]) -> Link:
    if isinstance(link, str):
        return Same(link)
    return Spread(link) if type(link) is tuple else link  # type: ignore[return-value]
