"""The types of the stored answers that all domains have. An answer's status says which type it has."""

from collections.abc import Sized
from typing import Literal

from msgspec import Struct

Refusals = list[Literal["reject", "defer"]]


class NoSuccess(Struct, tag_field="status"):
    """What a spec expects, where that is no success."""

    rule: str
    or_status: Refusals = []


class MustReject(NoSuccess, tag="reject"):
    pass


class Unspecified(NoSuccess, tag="unspecified"):
    pass


class Failure(Struct, tag_field="status"):
    """What a library did, where that was no success."""

    cause: str | None = None
    note: str = ""
    wrong: None = None


class Rejected(Failure, tag="reject", kw_only=True):
    code: int


class Deferred(Failure, tag="defer", kw_only=True):
    code: int


class Crashed(Failure, tag="crash"):
    pass


class Strayed(Failure, tag="memory"):
    pass


class Hung(Failure, tag="hang"):
    pass


Fatal = Crashed | Strayed | Hung


def require_one_for_each_output(*parts: Sized | None) -> None:
    if len({len(part) for part in parts if part is not None}) > 1:
        raise ValueError("its outputs are not whole")
