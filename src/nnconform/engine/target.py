"""An oracle that is ready to be tested: which operators it has, and what is known of it."""

from collections.abc import Sequence

from msgspec import Struct, field

from nnconform.core.operator import AnyOperator
from nnconform.core.results import OracleRun
from nnconform.core.scope import Scope
from nnconform.domains import DOMAINS, domain_of, find_operator, operators
from nnconform.engine.verdict.known_faults import KnownFaults
from nnconform.files.entries import Entry
from nnconform.oracles.native.library import Library
from nnconform.oracles.native.oracle import Oracle


class Target(Struct):
    oracle: Oracle
    record: OracleRun
    ops: list[str]
    known: list[Entry] = []
    scope: Scope = field(default_factory=Scope)
    peer: str | None = None
    """An oracle for another machine, whose answers are compared with this one's."""
    baseline_oracle: Oracle | None = None
    """The library that the baseline describes, unless it is this one or cannot be had."""
    compared_ops: list[str] = []
    """The operators that that library has too."""
    baseline_is_a_library: bool = False
    baseline_has_sanitizer: bool = False
    undefined_ids: set[str] = set()

    @property
    def untestable(self) -> list[str]:
        """The operators that have a spec and are there, but cannot be tested."""
        return [op for op in self.record.untested if op in operators()]

    def pins(self, op: str) -> list[Entry]:
        return [entry for entry in self.known if entry.op == op]

    def known_faults(self, op: str) -> KnownFaults:
        return KnownFaults(
            find_operator(op),
            {entry.id: entry for entry in self.pins(op) if not entry.withdrawn},
            self.scope,
            is_a_library=self.baseline_is_a_library,
            undefined_ids=self.undefined_ids,
            is_this_library=self.record.baseline_oracle is not None and self.baseline_oracle is None,
            has_sanitizer=self.baseline_has_sanitizer,
        )


def survey(oracle: Oracle, wanted: Sequence[AnyOperator], notes: list[str]) -> Target:
    record = OracleRun(
        name=oracle.name,
        sha256=oracle.sha256,
        machine=oracle.binary.machine,
        library=oracle.library,
        include=oracle.include,
        include_prefix=oracle.layout.prefix,
        sanitizers=list(oracle.binary.sanitizers),
    )
    domains = [domain for domain in DOMAINS if domain.fits(oracle)]
    wanted = [op for op in wanted if domain_of(op.name) in domains]
    with Library(oracle) as library:
        surveys = [
            domain.survey(library, [op for op in wanted if domain_of(op.name) is domain])
            for domain in domains
        ]
    absent = {op for found in surveys for op in found.absent}
    record.absent = [op.name for op in wanted if op.name in absent]
    for found in surveys:
        record.untested |= found.untested
        record.signatures |= found.signatures
        notes += found.notes
    ops = [op.name for op in wanted if op.name not in absent and op.name not in record.untested]
    return Target(oracle, record, ops)
