"""A node that is to be written in another way, and the nodes that take its place."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from nnconform.importers.lite.subject import Cause, Seen
from nnconform.importers.made_up import Array
from nnconform.importers.node import attributes_of
from nnconform.importers.onnx_file import text

Input = str | Array | float | Sequence[int]
"""A value's name, or a constant. A number has the type of the node's first input, and a list is int64."""


class Rewritten(NamedTuple):
    cause: Cause
    nodes: Sequence[NodeProto]
    weights: Sequence[TensorProto] = ()
    whole: Callable[[ModelProto], None] | None = None
    """A change to the model as a whole."""


class Site:
    """Each call of `op` adds a node and gives the name of its output."""

    def __init__(self, seen: Seen, opset: int, proto: NodeProto | None = None) -> None:
        self.seen, self.opset = seen, opset
        self.proto: NodeProto = proto or seen.definition
        self.type: str = self.proto.op_type
        self.inputs: list[str] = list(self.proto.input)
        self.attributes = attributes_of(self.proto)
        self.nodes: list[NodeProto] = []
        self.weights: list[TensorProto] = []

    @property
    def x(self) -> str:
        return self.inputs[0]

    def has(self, index: int) -> bool:
        return any(self.inputs[index : index + 1])

    def data(self, index: int = 0) -> Array:
        """What an input held in the run that was searched. Only its rank and type hold for every run."""
        return np.asarray(self.seen.inputs[self.inputs[index]].data)

    def constant(self, index: int) -> Array | None:
        return self.data(index) if self.has(index) and self.seen.inputs[self.inputs[index]].constant else None

    @property
    def result(self) -> Array:
        return np.asarray(next(iter(self.seen.outputs.values())).data)

    def _new_name(self) -> str:
        return f"{text(next(iter(self.seen.outputs)))}/lite_{len(self.nodes) + len(self.weights)}"

    def name_of(self, given: Input) -> str:
        if isinstance(given, str):
            return given
        if not isinstance(given, np.ndarray):
            given = np.asarray(given, self.data().dtype if isinstance(given, int | float) else np.int64)
        self.weights.append(numpy_helper.from_array(given, self._new_name()))
        return self.weights[-1].name

    def op(self, op_type: str, *inputs: Input, outputs: int = 1, **attributes: Any) -> str:
        names = list(map(self.name_of, inputs))
        made = [self._new_name(), *(f"{self._new_name()}_{index}" for index in range(1, outputs))]
        self.nodes.append(helper.make_node(op_type, names, made, made[0], **attributes))
        return made[0]

    def same(self, *inputs: Input, **changes: Any) -> str:
        """The node itself, on these inputs or its own. An attribute that is None is left out."""
        count = len(self.proto.output)
        return self.op(self.type, *(inputs or self.inputs), outputs=count, **self.attributes | changes)

    def cast(self, x: Input, dtype: Any) -> str:
        return self.op("Cast", x, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def along(self, op_type: str, x: Input, axes: Sequence[int] | None, **attributes: Any) -> str:
        """A reduction, Squeeze or Unsqueeze, whose axes became an input in opset 13 or 18."""
        since = 18 if op_type.startswith("Reduce") and op_type != "ReduceSum" else 13
        if axes and self.opset >= since:
            return self.op(op_type, x, axes, **attributes)
        return self.op(op_type, x, axes=axes or None, **attributes)

    def clip(self, x: Input, low: float, high: float) -> str:
        return (
            self.op("Clip", x, low, high)
            if self.opset >= 11
            else self.op("Clip", x, min=float(low), max=float(high))
        )

    def slice(
        self, x: Input, axes: Sequence[int], starts: Sequence[int], ends: Sequence[int], step: int = 1
    ) -> str:
        if self.opset >= 10:
            return self.op("Slice", x, starts, ends, axes, [step] * len(axes))
        return self.op("Slice", x, starts=starts, ends=ends, axes=axes)

    def finish(self, result: str | Sequence[str]) -> None:
        """Gives these values the names of the node's outputs. One name stands for all outputs of its node."""
        if [result] == self.inputs[:1]:
            result = self.op("Identity", self.x)
        if isinstance(result, str):
            result = next((list(node.output) for node in self.nodes if result in node.output), [result])
        renamed = dict(zip(result, self.proto.output, strict=False))
        for node in self.nodes:
            node.input[:] = [renamed.get(name, name) for name in node.input]
            node.output[:] = [renamed.get(name, name) for name in node.output]
        for weight in self.weights:
            weight.name = renamed.get(weight.name, weight.name)
        if self.nodes and self.proto.name:
            self.nodes[-1].name = self.proto.name


Rewrite = Callable[[Site], str | Sequence[str] | None]
"""Returns the names of the new outputs, or None if it does not apply to the node."""


class Way(NamedTuple):
    op_types: Sequence[str]
    cause: Cause
    rewrite: Rewrite


WAYS: list[Way] = []


def way(op_types: str, rule: str, reason: str, workaround: str) -> Callable[[Rewrite], Rewrite]:
    """Registers a fault, and the function that writes a node so that it is avoided."""

    def register(rewrite: Rewrite) -> Rewrite:
        WAYS.append(Way(op_types.split(), Cause(rule, reason, workaround, fixable=True), rewrite))
        return rewrite

    return register


def unsupported(op_types: str, workaround: str) -> Callable[[Rewrite], Rewrite]:
    return way(op_types, "unsupported", "Lite has no parser or no kernel for it.", workaround)
