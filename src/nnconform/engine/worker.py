"""A worker's oracles. The worker may be on another machine than the plan was made on."""

import math
from pathlib import Path

import msgspec
from msgspec import Struct

from nnconform.core.errors import CannotRun
from nnconform.engine.checker import Checker
from nnconform.engine.plan import Plan
from nnconform.engine.search import Search
from nnconform.engine.search_results import Group, Shrinkable
from nnconform.oracles.native.cache import cached, file_sha256
from nnconform.oracles.native.oracle import RELEASE_NAME, Oracle, resolve


class _PackedPlan(Struct):
    plan: Plan
    libraries: dict[str, bytes]


def pack(plan: Plan, *, remote: bool) -> bytes:
    """The plan for a worker. A remote one shares no disk, so it gets the libraries too."""
    sent = [oracle for oracle in plan.oracles() if remote and not oracle.binary.is_lite]
    libraries = {oracle.sha256: Path(oracle.library).read_bytes() for oracle in sent}
    return msgspec.msgpack.encode(_PackedPlan(plan, libraries))


def unpack(packed: bytes) -> Plan:
    message = msgspec.msgpack.decode(packed, type=_PackedPlan)
    for oracle in message.plan.oracles():
        if oracle.sha256 in message.libraries:
            _place(oracle, message.libraries[oracle.sha256])
        elif oracle.binary.is_lite and not Path(oracle.library).is_file():
            _find_lite(oracle)
    return message.plan


def _find_lite(oracle: Oracle) -> None:
    """A Lite is several large files, so it is not sent."""
    if not RELEASE_NAME.fullmatch(oracle.name):
        raise CannotRun(f"a remote worker has no {oracle.library}; unpack Lite at the same path there")
    own = resolve(oracle.name, None, ())
    oracle.library, oracle.root = own.library, own.root


def _place(oracle: Oracle, content: bytes) -> None:
    """Uses the library where it is if this machine has it there, since it may find its dependencies so."""
    path = Path(oracle.library)
    if not (path.is_file() and file_sha256(path) == oracle.sha256):
        folder = cached(
            f"received-{oracle.sha256[:20]}", lambda into: (into / "library.so").write_bytes(content)
        )
        oracle.library = str(folder / "library.so")


class Worker:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._checkers: dict[str, Checker] = {}

    def checker(self, oracle: str) -> Checker:
        if oracle not in self._checkers:
            target = self.plan.targets[oracle]
            self._checkers[oracle] = Checker(target.oracle, target.baseline_oracle, target.compared_ops)
        return self._checkers[oracle]

    def search(self, oracle: str, op: str, have: dict[Group, int] | None = None) -> Search:
        target = self.plan.targets[oracle]
        has_peer = target.peer and op in self.plan.targets[target.peer].ops
        peer = self.checker(target.peer) if target.peer and has_peer else None
        return Search(self.checker(oracle), target.known_faults(op), peer, have)

    def shrink(self, shrinkable: Shrinkable, deadline: float = math.inf) -> Shrinkable:
        from nnconform.engine.shrinking import shrink_finding  # Hypothesis is slow to import.

        oracle, op = shrinkable.finding.oracle, shrinkable.finding.op
        return shrink_finding(
            self.checker(oracle), self.plan.targets[oracle].known_faults(op), shrinkable, deadline
        )

    def close(self) -> None:
        while self._checkers:
            self._checkers.popitem()[1].close()
