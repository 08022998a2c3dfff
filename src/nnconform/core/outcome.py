"""What an oracle did with a case."""

import signal

from msgspec import Struct

from nnconform.core.case import Json, Tensor, jsonable

OK, DEFER, REJECT = "ok", "defer", "reject"
CRASH, MEMORY, HANG = "crash", "memory", "hang"
FATAL = frozenset({CRASH, MEMORY, HANG})

UNSET_DIM = -7777
"""Outputs start as [UNSET_DIM], so that "never written" does not look like a scalar."""
UNSET = "unset"
"""The dtype or format of an output on which none was written."""


class Report(Struct, frozen=True, gc=False):
    """A sanitizer's complaint or, with an empty `check`, the place of a crash."""

    check: str
    file: str
    line: int
    offset: int
    """The instruction's offset in the library, or 0 if it lies elsewhere."""


class Answer(Struct, gc=False):
    status: str
    code: int
    """The return code, or the signal if the status is fatal."""
    outputs: tuple[Tensor, ...] = ()
    """Only read on success. A rank past 8 shows as a ninth dim."""
    params: Json | None = None
    """The parameter fields that the operator rewrites for its kernel, after the call."""
    modified_input: bool = False
    reports: tuple[Report, ...] = ()

    @property
    def was_judged(self) -> bool:
        """False if another domain's fault kept the case from being judged. It is then no evidence."""
        return True

    def to_json(self) -> Json:
        if self.status == HANG:
            return {"status": HANG, "code": None, "shapes": None}
        if self.status in FATAL:
            cause = {"signal": self.code, "cause": _cause(self.code)} if self.code else {}
            return {"status": self.status, "code": None, "shapes": None, **cause}
        fields: Json = {"status": self.status, "code": self.code, "shapes": None}
        if self.status == OK:
            fields |= describe_outputs(self.outputs)
            if self.params:
                fields["params"] = {name: jsonable(value) for name, value in self.params.items()}
        if self.modified_input:
            fields["modified_input"] = True
        return fields


def _cause(number: int) -> str | None:
    return "Tries to fork its caller" if number == signal.SIGCHLD else signal.strsignal(number)


class Outcome(Struct, gc=False):
    fresh: Answer
    """The answer with a new parameter struct and new outputs."""
    poisoned: Answer | None = None
    """The answer with poison in all unused memory, if that changed it."""
    reused: Answer | None = None
    """The answer after the case's earlier calls, if it has any and they returned."""


def describe_outputs(outputs: tuple[Tensor, ...] | list[Tensor]) -> Json:
    fields: Json = {
        "shapes": [[int(dim) for dim in output.shape] for output in outputs],
        "dtypes": [str(output.dtype) for output in outputs],
        "formats": [str(output.format) for output in outputs],
    }
    if any(output.data is not None for output in outputs):
        fields["data"] = [
            None if output.data is None else [int(value) for value in output.data] for output in outputs
        ]
    return fields
