"""results.json: everything that a run found, and all that a report is rendered from."""

from msgspec import Struct

from nnconform.core.case import Json

FORMAT = 1


class Location(Struct, omit_defaults=True):
    """Where a sanitizer or a signal stopped. What the library's debug information lacks is empty."""

    check: str = ""
    function: str = ""
    file: str = ""
    line: int = 0


class Example(Struct, omit_defaults=True):
    case: Json
    expected: Json
    observed: Json


class Finding(Struct, kw_only=True):
    id: str
    oracle: str
    op: str
    rule: str
    kind: str
    known: bool = False
    case: Json
    expected: Json
    observed: Json
    statement: str
    authority: str
    reason: str = ""
    """The baseline's sentence on what is wrong."""
    screened: bool = False
    """Whether the baseline says that the model loader refuses such input first."""
    location: Location | None = None
    typical: Example | None = None
    """A model-sized case with the same fault."""
    ordinary: bool = False
    """Whether valid input without extreme sizes shows the fault."""
    repeatable: bool = True
    """False if the wrong answer differs from process to process, as stray reads make it."""
    poisoned: bool = False
    """True if the fault only shows when unused memory is not zero."""
    shrunk: bool = False
    also_under: list[str] = []
    """Other rules that the case falls under, if no case showed this fault alone."""
    was: Json | None = None
    """For a known id whose pinned case is now wrong in another way, what the baseline observed."""
    hits: int = 0
    first_seen: float = 0.0
    """Seconds into the run."""


class Pin(Struct, kw_only=True):
    """A baseline entry whose case was replayed and no longer shows its finding."""

    id: str
    oracle: str
    op: str
    state: str
    """fixed: the case conforms. superseded: it has other findings only. skipped: it could not be run."""
    case: Json
    reason: str = ""


class OperatorRun(Struct, kw_only=True):
    """The evidence behind the verdict on one operator of one oracle."""

    oracle: str
    op: str
    cases: int = 0
    hypothesis_cases: int = 0
    valid: int = 0
    unspecified: int = 0
    rules: dict[str, int] = {}
    """Cases per rule; 0 for a rule that was never reached."""


class FileCoverage(Struct, kw_only=True):
    file: str
    lines: int
    lines_missed: list[int]
    branches: int
    branches_missed: list[tuple[int, int]]
    """Each as a line and the branch's number on that line."""


class Signature(Struct, kw_only=True):
    """What a C reproducer needs to know of an operator's function."""

    symbol: str
    struct: str
    header: str
    least_inputs: int
    fields: dict[str, tuple[str, str, int]]
    """By a case's name for it: C's name, its `struct` code, and its length (0 scalar, -1 pointer)."""


class OracleRun(Struct, kw_only=True):
    name: str
    sha256: str
    machine: str
    library: str
    include: str
    include_prefix: str = "nnacl"
    sanitizers: list[str] = []
    baseline: str | None = None
    absent: list[str] = []
    """Operators with a spec that the library lacks."""
    untested: dict[str, str] = {}
    """Functions that the library has but that were not tested, each with the reason."""
    signatures: dict[str, Signature] = {}
    coverage: list[FileCoverage] = []


class Disagreement(Struct, kw_only=True):
    """A case that two builds for different machines answer differently."""

    op: str
    rule: str
    case: Json
    expected: Json
    observed: dict[str, Json]
    """By oracle."""


class Results(Struct, kw_only=True):
    format: int = FORMAT
    tool: str = "nnconform"
    version: str = ""
    command: str = ""
    """suite or fuzz."""
    started: str = ""
    seconds: float = 0.0
    seeds: list[int] = []
    complete: bool = True
    """False for a run that is still going, was stopped early or had an error."""
    cases: int = 0
    notes: list[str] = []
    oracles: list[OracleRun] = []
    operators: list[OperatorRun] = []
    findings: list[Finding] = []
    pins: list[Pin] = []
    disagreements: list[Disagreement] = []

    @property
    def new_findings(self) -> list[Finding]:
        return [finding for finding in self.findings if not finding.known]
