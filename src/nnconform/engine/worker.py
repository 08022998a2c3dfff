"""A worker's oracles. The worker may be on another machine than the plan was made on."""

from pathlib import Path

import msgspec
from msgspec import Struct

from nnconform.domains import find_operator
from nnconform.engine.checker import Checker
from nnconform.engine.known import KnownFaults
from nnconform.engine.plan import Plan
from nnconform.engine.search import Search
from nnconform.oracles.native.cache import cached, file_sha256
from nnconform.oracles.native.oracle import Oracle


class _PackedPlan(Struct):
    plan: Plan
    libraries: dict[str, bytes]


def pack(plan: Plan, *, remote: bool) -> bytes:
    """The plan for a worker. A remote one shares no disk, so it gets the libraries too."""
    libraries = {oracle.sha256: Path(oracle.library).read_bytes() for oracle in plan.oracles() if remote}
    return msgspec.msgpack.encode(_PackedPlan(plan, libraries))


def unpack(packed: bytes) -> Plan:
    message = msgspec.msgpack.decode(packed, type=_PackedPlan)
    for oracle in message.plan.oracles() if message.libraries else ():
        _place(oracle, message.libraries[oracle.sha256])
    return message.plan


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
            known = KnownFaults(target.known, target.baseline_oracle, target.compared_ops)
            self._checkers[oracle] = Checker(target.oracle, known)
        return self._checkers[oracle]

    def search(self, oracle: str, op: str, have: dict[str, int] | None = None) -> Search:
        peer = self.plan.targets[oracle].peer
        compared = peer is not None and op in self.plan.targets[peer].ops
        return Search(
            self.checker(oracle), find_operator(op), self.checker(peer) if peer and compared else None, have
        )

    def close(self) -> None:
        while self._checkers:
            self._checkers.popitem()[1].close()
