"""model.json: what checking a model found, and all that its report is rendered from."""

from msgspec import Struct

from nnconform.core.case import Json
from nnconform.core.errors import COULD_NOT_RUN, NEW_FINDINGS, NOTHING_NEW

ALLOWED_REFUSAL, MISSING_FIELD, NOT_AS_ONNX = "allowed-refusal", "missing-field", "not-as-onnx"
"""The kinds that only a model has: the library keeps to its spec, and still the answer is not ONNX's."""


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
    """ONNX's answer to the call, in words. `library` is the library's."""
    library: str
    observed: Json
    inputs: list[str] = []
    """The runs that showed it, each by its input shapes. The call is that of the first."""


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
    operators: list[str] = []
    """What was run for it. Nothing is for a node that the converter removes."""
    domain: str = ""
    graph: str = ""
    """For a node of a subgraph, the nodes and attributes that lead to it."""
    index: int
    """Its place in its graph."""
    output: str = ""

    @property
    def title(self) -> str:
        """Tells it from the other nodes, also if it has no name."""
        name = self.node or f"node {self.index}" + f", which makes {self.output}" * bool(self.output)
        return f"{name} in {self.graph}" if self.graph else name


class ModelRun(Struct, kw_only=True):
    inputs: str
    affected: int = 0
    stopped: str = ""
    """Why the model does not take these inputs, if it does not."""
    counted: bool = True


class ModelResults(Struct, kw_only=True):
    format: int = 1
    tool: str = "nnconform"
    version: str
    model: str
    oracle: str
    values: bool
    runs: list[ModelRun]
    notes: list[str] = []
    nodes: list[NodeResult]

    @property
    def affected(self) -> list[NodeResult]:
        return [node for node in self.nodes if node.affected]

    @property
    def unchecked(self) -> list[NodeResult]:
        return [node for node in self.nodes if not node.checked]

    @property
    def gap(self) -> str:
        """Why finding nothing would prove nothing, if it would not."""
        if stopped := next((run.stopped for run in self.runs if run.counted and run.stopped), ""):
            return f"the model does not run on made-up inputs: {stopped}. Give sizes or data with --input"
        if self.unchecked and not any(node.shapes_checked and node.operators for node in self.nodes):
            return f"no node could be checked on {self.oracle}"
        return ""

    @property
    def exit_status(self) -> int:
        return NEW_FINDINGS if self.affected else COULD_NOT_RUN if self.gap else NOTHING_NEW
