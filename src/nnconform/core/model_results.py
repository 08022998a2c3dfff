"""model.json: what checking a model found, and all that its report is rendered from.

It only gains fields, each with a default. It holds no weights and no input data, unless --show-data asks.
"""

from msgspec import Struct

from nnconform.core.case import Json
from nnconform.core.errors import COULD_NOT_RUN, NEW_FINDINGS, NOTHING_NEW, some
from nnconform.core.results import Finding, OracleRun

FORMAT = 1
NOT_CONVERTED, CRASHES, NOT_RUN, WRONG, UNKNOWN, WORKS = ANSWERS = (
    "does-not-convert",
    "crashes",
    "does-not-run",
    "wrong",
    "unknown",
    "works",
)
"""What Lite does with a model, the worst first."""
PREDICATES = {
    WORKS: "works",
    NOT_CONVERTED: "does not convert",
    NOT_RUN: "does not load or run",
    CRASHES: "crashes",
    WRONG: "is wrong",
    UNKNOWN: "could not be judged",
}
ALLOWED_REFUSAL, MISSING_FIELD, NOT_AS_ONNX = "allowed-refusal", "missing-field", "not-as-onnx"
"""The kinds that only a model has: NNACL keeps to its spec, and still the answer is not ONNX's."""


class OutputResult(Struct, kw_only=True):
    name: str
    tensor: str
    """The reference's type and shape."""
    right: bool
    problem: str = ""
    """What kept the values from being compared, if anything did."""
    error: float | None = None
    """The largest difference. None if it is not finite, or was not measured."""
    allowed: float = 0
    """The bound at the element that has that difference."""
    unit: str = ""
    """`steps` for a quantised output."""
    wrong_elements: int = 0
    elements: int = 0
    sample: str = ""
    """The worst element's values, with --show-data."""

    @property
    def text(self) -> str:
        if self.problem:
            return f"{self.problem}, where {self.tensor} is right"
        if self.error == 0 or not self.elements:
            return "values are exactly right"
        unit = f" {self.unit}" if self.unit else ""
        size = "by NaN or infinity" if self.error is None else f"by up to {self.error:g}{unit}"
        if self.right:
            return f"values are off {size}, within the {self.allowed:g} allowed"
        share = f"{self.wrong_elements:,} of {self.elements:,}"
        words = f"{share} values are wrong, {size} ({self.allowed:g} allowed)"
        return f"{words}: {self.sample}" if self.sample else words


class NodeFinding(Struct, kw_only=True):
    id: str
    kind: str
    rule: str
    known: bool = False
    statement: str
    reason: str = ""
    workaround: str = ""
    call: str
    onnx: str
    """The reference's answer to the call, in words. `library` is the library's."""
    library: str
    observed: Json = {}
    inputs: list[str] = []
    """The runs that showed it, each by its input shapes. The call is that of the first."""
    together_with: list[str] = []
    """The nodes that it only fails together with."""
    effect: float | None = None
    """How far this node alone moves the model's outputs, as a multiple of the error that they are allowed."""
    effect_text: str = ""
    fixable: bool = False
    """Whether the way around was tried on this node and worked, so that --fix applies it."""
    later: str = ""
    """What is known of the fault in later versions of Lite."""
    harmless: str = ""
    """Why it does not affect the model, if it does not."""


class NodeResult(Struct, kw_only=True):
    node: str
    op_type: str
    checked: bool = False
    affected: bool = False
    findings: list[NodeFinding] = []
    why_not: str = ""
    """Why it was not checked."""
    shapes_checked: bool = False
    """True also for a node that is not checked only because its values could not be."""
    values_checked: bool = False
    why_no_values: str = ""
    """For a node whose shapes alone were checked."""
    computes: bool = True
    """False for a constant, for control flow, and for a node that the converter removes."""
    operators: list[str] = []
    """What was run for it."""
    domain: str = ""
    graph: str = ""
    """For a node of a subgraph, the nodes and attributes that lead to it."""
    index: int
    """Its place in its graph."""
    output: str = ""

    @property
    def title(self) -> str:
        """Tells it from the other nodes, also if it has no name."""
        unnamed = f"node {self.index}, which makes {self.output}" if self.output else f"node {self.index}"
        name = self.node or unnamed
        return f"{name} in {self.graph}" if self.graph else name


class ModelRun(Struct, kw_only=True):
    inputs: str
    affected: int = 0
    stopped: str = ""
    """Why the reference does not take these inputs, if it does not."""
    counted: bool = True
    answer: str = ""
    said: str = ""
    """How Lite failed, if it gave no outputs."""
    outputs: list[OutputResult] = []


class Repair(Struct, kw_only=True):
    """What --fix wrote."""

    file: str
    applied: list[str] = []
    answer: str
    """What Lite does with that file."""
    left: list[str] = []
    """What is still wrong with it."""


class ModelResults(Struct, kw_only=True):
    format: int = FORMAT
    tool: str = "nnconform"
    version: str
    model: str
    oracle: str
    answer: str = ""
    """One of ANSWERS. Empty on an NNACL library, where no model is converted or run whole."""
    said: str = ""
    """How Lite failed, or why the answer is unknown."""
    reference: str = "ONNX Runtime"
    converter: str = ""
    """The Lite whose converter ran, if one did."""
    values: bool
    """Whether a node only counts as checked with its values."""
    runs: list[ModelRun]
    untaken: list[str] = []
    """The branches and loop bodies that no run entered."""
    repair: Repair | None = None
    notes: list[str] = []
    nodes: list[NodeResult]
    library: OracleRun | None = None
    reproducers: list[Finding] = []
    """For `repro`: the findings that also show on data which is not the model's."""

    @property
    def affected(self) -> list[NodeResult]:
        return [node for node in self.nodes if node.affected]

    @property
    def unchecked(self) -> list[NodeResult]:
        """Those that compute something."""
        return [node for node in self.nodes if node.computes and not node.checked]

    @property
    def gap(self) -> str:
        """Why finding nothing would prove nothing, if it would not."""
        if self.answer:
            return self.said if self.answer == UNKNOWN else ""
        if stopped := next((run.stopped for run in self.runs if run.counted and run.stopped), ""):
            return f"the model does not run on made-up inputs: {stopped}. Give sizes or data with --input"
        computing = [node for node in self.nodes if node.computes]
        if not any(node.checked for node in computing):
            return f"no node could be checked on {self.oracle}"
        if types := [node.op_type for node in computing if not node.shapes_checked]:
            names = some(list(dict.fromkeys(types)))
            return f"{len(types):,} of {len(computing):,} nodes got no check at all on {self.oracle}: {names}"
        return ""

    @property
    def exit_status(self) -> int:
        fails = self.answer not in (UNKNOWN, WORKS) if self.answer else bool(self.affected)
        return NEW_FINDINGS if fails else COULD_NOT_RUN if self.gap else NOTHING_NEW
