"""The benches of one worker, which may be on another machine than the plan was made on."""

from pathlib import Path

import msgspec
from msgspec import Struct

from nnconform.bench import Bench
from nnconform.catalog import find_operator
from nnconform.exploration import Explorer
from nnconform.oracles.native.cache import cached, file_sha256
from nnconform.oracles.native.oracle import Oracle
from nnconform.plan import Plan


class _Parcel(Struct):
    plan: Plan
    libraries: dict[str, bytes]


def pack(plan: Plan, *, remote: bool) -> bytes:
    """The plan for a worker. A remote one shares no disk, so it gets the libraries too."""
    targets = plan.targets.items() if remote else ()
    libraries = {name: Path(target.oracle.library).read_bytes() for name, target in targets}
    return msgspec.msgpack.encode(_Parcel(plan, libraries))


def unpack(packed: bytes) -> Plan:
    parcel = msgspec.msgpack.decode(packed, type=_Parcel)
    for name, content in parcel.libraries.items():
        _place(parcel.plan.targets[name].oracle, content)
    return parcel.plan


def _place(oracle: Oracle, content: bytes) -> None:
    """Uses the library where it is if this machine has it there, since it may find its dependencies so."""
    path = Path(oracle.library)
    if not (path.is_file() and file_sha256(path) == oracle.sha256):
        folder = cached(
            f"received-{oracle.sha256[:20]}", lambda into: (into / "library.so").write_bytes(content)
        )
        oracle.library = str(folder / "library.so")


class Workbench:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._benches: dict[str, Bench] = {}

    def bench(self, oracle: str) -> Bench:
        if oracle not in self._benches:
            self._benches[oracle] = Bench(self.plan.targets[oracle].oracle)
        return self._benches[oracle]

    def explorer(self, oracle: str, op: str, have: dict[str, int] | None = None) -> Explorer:
        peer = self.plan.targets[oracle].peer
        compared = peer is not None and op in self.plan.targets[peer].ops
        return Explorer(
            self.bench(oracle), find_operator(op), self.bench(peer) if peer and compared else None, have
        )

    def close(self) -> None:
        while self._benches:
            self._benches.popitem()[1].close()
