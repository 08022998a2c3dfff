"""results.json: everything that a run found, and all that a report is rendered from."""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from nnconform.core.case import Json
from nnconform.core.standing import Fate, Standing, Verdict

FORMAT = 1
CONSEQUENCES = ("memory", "silent", "", "refused")
"""Most harmful first."""
REACHES = ("fatal", "wrong", "", "refused", "right")


class Location(Struct, omit_defaults=True):
    """Where a sanitizer or a signal stopped. What the library's debug information lacks is empty."""

    check: str = ""
    function: str = ""
    file: str = ""
    line: int = 0
    whole_function: bool = False
    """True if the line is only the function's first, since nothing placed the fault more exactly."""


class Example(Struct, omit_defaults=True):
    case: Json
    expected: Json
    observed: Json


class Remarks(Struct, kw_only=True):
    """What a baseline says of a fault, beyond its cases. A known finding carries the same."""

    reason: str = ""
    """A sentence on what is wrong."""
    screened: bool = False
    """Whether no model can reach it."""
    undefined: bool = False
    """Whether the fault is undefined behaviour, so that another build may show it in another way."""
    end_to_end: bool = False
    """Whether it was reproduced from a model file, through a converter and a runtime."""
    upstream_test: str = ""
    """The library's own unit test that asserts the wrong answer, and that a fix will break."""
    workaround: str = ""
    """How a model can avoid it."""
    cause: str = ""
    """A title that it shares with the other findings that one change would fix."""
    consequence: str = ""
    """What the kernel did after a wrong inference: refused, silent or memory."""
    reach: str = ""
    """What a Lite runtime did with its case: wrong, fatal, refused or right. Empty if it was not run."""

    def remarks(self) -> Json:
        return {name: getattr(self, name) for name in Remarks.__struct_fields__}


class Finding(Remarks, kw_only=True):
    id: str
    oracle: str
    op: str
    rule: str
    kind: str
    known: bool = False
    """This and the fields from `was` to `unadopted` store a verdict. `with_verdict` sets them."""
    case: Json
    expected: Json
    observed: Json
    statement: str
    authority: str
    tier: str = ""
    screened_because: str = ""
    """What the rule or the operator says, if it is that which screens the finding."""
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
    """How the baseline's library answered this case, if it was right or wrong in another way."""
    was_right: bool = False
    symptom_of: str = ""
    """The known fault that this finding is another build's symptom of."""
    unadopted: bool = False
    partly_fixed: bool = False
    """Whether its pinned case now conforms, while other cases still show it."""
    earlier_cases: list[Json] = []
    """For a finding about the library's state, the cases that have to run first in the same process."""
    hits: int = 0
    first_seen: float = 0.0
    """Seconds into the run."""

    @property
    def standing(self) -> Standing:
        if self.known:
            return Standing.SYMPTOM if self.symptom_of else Standing.KNOWN
        return Standing.UNADOPTED if self.unadopted else Standing.NEW

    @property
    def verdict(self) -> Verdict:
        return Verdict(self.standing, self.was, self.was_right, self.symptom_of)

    def with_verdict(self, verdict: Verdict) -> "Finding":
        return replace(
            self,
            known=verdict.standing in (Standing.KNOWN, Standing.SYMPTOM),
            unadopted=verdict.standing is Standing.UNADOPTED,
            was=verdict.was,
            was_right=verdict.was_right,
            symptom_of=verdict.symptom_of,
        )

    def with_remarks(self, source: Remarks) -> "Finding":
        """What the run saw for itself stands, and the baseline's remarks fill in the rest."""
        own = self.remarks()
        return replace(self, **{name: said for name, said in source.remarks().items() if not own[name]})


class ChangedPin(Struct, kw_only=True):
    """A baseline entry whose case was replayed and no longer shows its finding."""

    id: str
    oracle: str
    op: str
    state: Fate
    case: Json
    reason: str = ""
    """The entry's or, if it is withdrawn, why."""


class OperatorRun(Struct, kw_only=True):
    """The evidence behind the verdict on one operator of one oracle."""

    oracle: str
    op: str
    cases: int = 0
    hypothesis_cases: int = 0
    comparisons: int = 0
    valid: int = 0
    unspecified: int = 0
    unfit: int = 0
    """Cases that were not run, since they need a field that the library's struct lacks."""
    unjudged: int = 0
    """Of `cases`, those that could not be judged, as when a kernel's inference is wrong."""
    rules: dict[str, int] = {}
    """Cases per rule; 0 for a rule that was never reached."""
    dtypes: list[str] = []
    ranks: list[int] = []
    sizes: list[int] = []
    """The ranges of dims that its inputs met, each as a bit length: 0, 1, 2 to 3, 4 to 7 and so on."""


class Fold(Struct, kw_only=True, frozen=True):
    """A divergence that is not reported, since a finding of no milder kind explains it."""

    oracle: str
    id: str
    into: str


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
    baseline_oracle: str | None = None
    """The library that cases under known ids were compared with. Without one, only the pins were."""
    baseline_machine: str = ""
    """What that library was built for, if the baseline says."""
    shards: list[tuple[int, int]] = []
    """Each I/N of a campaign that ran to its end on this oracle."""
    absent: list[str] = []
    """Operators with a spec that the library lacks."""
    lost: list[str] = []
    """Operators that its own baseline knows, and that it no longer has or that can no longer be tested."""
    untested: dict[str, str] = {}
    """Functions that the library has but that were not tested, each with the reason."""
    signatures: dict[str, Signature] = {}
    coverage: list[FileCoverage] = []
    edges: list[tuple[float, int]] = []
    """In a guided campaign, how many of the library's edges had been reached after so many seconds."""


class Disagreement(Struct, kw_only=True):
    """A case that two builds for different machines answer differently."""

    op: str
    rule: str
    case: Json
    expected: Json
    observed: dict[str, Json]
    """By oracle."""
    shows: dict[str, list[str]] = {}
    """By oracle, the ids of what is wrong with its answer."""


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
    stale: bool = False
    """Whether a later run into the same folder began, and left no results."""
    shards: list[tuple[int, int]] = []
    """Each I/N of a campaign that these results hold."""
    left_out: list[str] = []
    """The operators that --op or -k left out."""
    shared_rules: dict[str, list[str]] = {}
    """For each domain, the rules that its operators were tested on besides their own."""
    unmet: list[str] = []
    """The gaps that the other fields do not show, such as a release that could not be had."""
    gaps: list[str] = []
    """What should have been tested and was not, a sentence each. With any, the run is not a pass."""
    fail_on: str = ""
    """The mildest tier whose new findings fail the run. Empty for all."""
    cases: int = 0
    comparisons: int = 0
    """Mutants that ran on both the library and its baseline's. No spec judged them, so they are not cases."""
    notes: list[str] = []
    oracles: list[OracleRun] = []
    operators: list[OperatorRun] = []
    findings: list[Finding] = []
    pins: list[ChangedPin] = []
    folded: list[Fold] = []
    disagreements: list[Disagreement] = []

    @property
    def new_findings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.standing is Standing.NEW]

    def with_oracle_names(self, names: Mapping[str, str]) -> "Results":
        def renamed(name: str) -> str:
            return names.get(name, name)

        def with_new_keys(by_oracle: Json) -> Json:
            return {renamed(name): value for name, value in by_oracle.items()}

        return replace(
            self,
            oracles=[replace(each, name=renamed(each.name)) for each in self.oracles],
            operators=[replace(each, oracle=renamed(each.oracle)) for each in self.operators],
            findings=[replace(each, oracle=renamed(each.oracle)) for each in self.findings],
            pins=[replace(each, oracle=renamed(each.oracle)) for each in self.pins],
            folded=[replace(each, oracle=renamed(each.oracle)) for each in self.folded],
            disagreements=[
                replace(each, observed=with_new_keys(each.observed), shows=with_new_keys(each.shows))
                for each in self.disagreements
            ],
        )
