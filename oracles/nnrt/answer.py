"""What a library did with an NNRt case."""

from msgspec import Struct

from nnconform.core.case import Json
from nnconform.core.outcome import Answer


class CallResult(Struct, gc=False):
    call: str
    code: int | None
    """None if the call never returned."""
    primitive: Json | None = None

    def to_json(self) -> Json:
        if self.call == "GetPrimitive" and self.code is not None:
            return {"call": self.call, "primitive": self.primitive}
        return {"call": self.call or None, "code": self.code}


class NnrtAnswer(Answer, gc=False):
    """The answer to an NNRt case. Its code is the first that is not 0, a step's included."""

    call: str = ""
    """The call that gave that code, or that never returned."""
    results: tuple[CallResult, ...] = ()
    """That of the public calls as a whole, then each step's."""
    lacks_probe: bool = False

    def to_json(self) -> Json:
        fields = super().to_json() | {"call": self.call or None}
        fields = {name: value for name, value in fields.items() if name not in ("dtypes", "formats")}
        fields["shapes"] = None
        if steps := self.results[1:]:
            fields |= {"model": self.results[0].to_json(), "steps": [step.to_json() for step in steps]}
        if self.lacks_probe:
            fields["note"] = "the steps were not run: the library has no probe"
        return fields
