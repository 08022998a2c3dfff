"""An ONNX model, against ONNX Runtime."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
from onnx import AttributeProto, NodeProto, helper

from nnconform.core.model_results import ModelRun
from nnconform.importers.bounds import noise_between
from nnconform.importers.file_kinds import FileKind
from nnconform.importers.inputs import Probe
from nnconform.importers.lite import onnx_pieces
from nnconform.importers.lite.rewrites import table
from nnconform.importers.lite.rewrites.site import Rewritten
from nnconform.importers.lite.subject import Cause, Cut, Piece, Recording, Seen, Shelf, Subject
from nnconform.importers.lite.trial import ModelBytes
from nnconform.importers.made_up import Array
from nnconform.importers.onnx_file import ModelFile, all_nodes, blank_results, needs, running_order, text
from nnconform.importers.onnx_inputs import model_inputs
from nnconform.importers.tracing import SATURATING, Alter, Tracer, draws_random_numbers
from nnconform.importers.values import SATURATION_FLOOR, Place, is_float, tensor_text

_INEXACT = {
    "Conv",
    "ConvTranspose",
    "MatMul",
    "Gemm",
    "Einsum",
    "LSTM",
    "GRU",
    "RNN",
    "Resize",
    "CumSum",
    "LRN",
    "Exp",
    "Log",
    "Erf",
    "Gelu",
    "Tanh",
    "Sigmoid",
    "Softmax",
    "LogSoftmax",
    "Softplus",
    "Elu",
    "Sin",
    "Cos",
    "AveragePool",
    "GlobalAveragePool",
    "ReduceMean",
    "ReduceSum",
    "ReduceL2",
    "ReduceSumSquare",
    "Pow",
    "BatchNormalization",
    "InstanceNormalization",
    "LayerNormalization",
    "GroupNormalization",
}
"""Correct kernels of these differ in their last digits."""
_ROUNDING, _SHARE_OF_STEPS = 1e-5, 0.2
_NOISY_RUNS = 3


class OnnxSubject(Subject):
    reference = "ONNX Runtime"

    def __init__(self, model: ModelFile) -> None:
        self.model, self._tracer = model, Tracer(model)
        self.nodes = blank_results(model.graph)
        self.inputs = model_inputs(model.graph)
        self.whole = ModelBytes(FileKind.ONNX, model.path.read_bytes(), len(self.nodes), model.weight_files)
        self.rewritten: dict[Place, Rewritten] = {}
        """The ways around that worked on a node, for --fix."""

    def fix_sizes(self, shapes: Mapping[str, Sequence[int]]) -> None:
        for each in self.model.graph.input:
            if each.name in shapes and each.type.HasField("tensor_type"):
                each.type.CopyFrom(
                    helper.make_tensor_type_proto(each.type.tensor_type.elem_type, shapes[each.name])
                )
        self.inputs = model_inputs(self.model.graph)
        self.whole = self.whole._replace(content=self.model.proto.SerializeToString())

    def record(self, probe: Probe, with_nodes: bool = False) -> Recording:
        recording, shelf = Recording(ModelRun(inputs=probe.label), probe), Shelf()
        trace = self._tracer.trace(probe)
        for step in trace:
            if step.failure and not recording.record.stopped:
                node = self.nodes[step.place]
                recording.record.stopped = f"{node.title} ({node.op_type}) says: {step.failure}"
            if with_nodes and step.node and step.place not in recording.reached:
                inputs, outputs = (shelf.keep(step.place[:-1], each) for each in (step.inputs, step.outputs))
                recording.nodes.append(
                    Seen(
                        step.place,
                        step.proto.op_type,
                        inputs,
                        outputs,
                        step.proto,
                        draws_random_numbers(step.proto),
                    )
                )
            recording.reached.setdefault(step.place, step.why_not)
        recording.outputs = trace.outputs
        return recording

    def piece(self, cut: Cut) -> Piece:
        return self._piece(cut)

    def _piece(self, cut: Cut, seen: Seen | None = None, rewritten: Rewritten | None = None) -> Piece:
        nodes = [rewritten.nodes if rewritten and each is seen else [each.definition] for each in cut.nodes]
        proto, feeds = onnx_pieces.piece_of(self.model, cut, list(chain(*nodes)))
        proto.graph.initializer.extend(rewritten.weights if rewritten else ())
        if rewritten and rewritten.whole:
            proto.functions.extend(self.model.proto.functions)
            rewritten.whole(proto)
        feeds = onnx_pieces.without_names(proto, feeds)
        content = ModelBytes(FileKind.ONNX, proto.SerializeToString(), sum(1 for _ in all_nodes(proto.graph)))
        return Piece(content, feeds, [text(each.name) for each in proto.graph.output])

    def unused_inputs(self) -> list[str]:
        graph = self.model.graph
        needed = {each.name for each in graph.output}
        for node in (graph.node[index] for index in reversed(running_order(graph))):
            if needed.intersection(node.output):
                needed.update(needs(node))
        return [each.name for each in self.inputs if each.name not in needed]

    def _altered(self, recording: Recording, alter: Alter) -> dict[str, Any] | None:
        drawn = {seen.place: seen for seen in recording.nodes if seen.is_random}

        def with_the_same_draws(place: Place, proto: NodeProto, outputs: list[Any]) -> list[Any]:
            same = [value.data for value in drawn[place].outputs.values()] if place in drawn else outputs
            return alter(place, proto, same)

        trace = self._tracer.trace(recording.probe, with_the_same_draws)
        if any(step.failure for step in trace):
            return None
        return {name: value.exact for name, value in trace.outputs.items() if value}

    def outputs_after(self, recording: Recording, replaced: Mapping[str, Array]) -> Mapping[str, Any] | None:
        def replace(_: Place, proto: NodeProto, outputs: list[Any]) -> list[Any]:
            named = zip(filter(None, proto.output), outputs, strict=False)
            return [replaced.get(name, data) for name, data in named]

        return self._altered(recording, replace)

    def noise(self, recording: Recording) -> dict[str, float]:
        random = np.random.default_rng(0)
        noise = dict.fromkeys(recording.outputs, 0.0)
        for _ in range(_NOISY_RUNS):
            noisy = self._altered(
                recording, lambda _, node, outputs: [_jitter(node, x, random) for x in outputs]
            )
            for name, data in (noisy or {}).items():
                if (right := recording.outputs[name]) and isinstance(data, np.ndarray):
                    noise[name] = max(noise[name], noise_between(right.exact, data))
        return noise

    def call_text(self, seen: Seen) -> str:
        proto: NodeProto = seen.definition
        values = (seen.inputs.get(name) for name in proto.input)
        inputs = [("constant " if v.constant else "") + tensor_text(v.data) if v else "none" for v in values]
        settings = [f"{text(each.name)}={_attribute_text(each)}" for each in proto.attribute]
        return f"{proto.op_type}({'; '.join(filter(None, [', '.join(inputs), ', '.join(settings)]))})"

    def cause(self, seen: Seen, cut: Cut, works: Callable[[Piece], bool], is_alone: bool) -> Cause | None:
        proto: NodeProto = seen.definition
        is_function = any(
            (each.domain, each.name) == (proto.domain, proto.op_type) for each in self.model.proto.functions
        )
        for rewritten in table.rewrites_of(seen, self.model.opsets.get("", 1), cut, is_function):
            # Any change to one node can keep a group from being fused, whatever fault it was meant for.
            if (is_alone or rewritten.whole) and works(self._piece(cut, seen, rewritten)):
                self.rewritten[seen.place] = rewritten
                return rewritten.cause
        return table.cause_without_rewrite(seen, cut)


def _jitter(node: NodeProto, data: Any, random: np.random.Generator) -> Any:
    """The output as another correct kernel could give it."""
    if node.op_type == "QuantizeLinear" and data.dtype.kind in "iu":
        limits = np.iinfo(data.dtype)
        steps = random.choice(
            [-1, 0, 1], data.shape, p=[_SHARE_OF_STEPS / 2, 1 - _SHARE_OF_STEPS, _SHARE_OF_STEPS / 2]
        )
        return np.asarray(np.clip(data + steps, limits.min, limits.max), data.dtype)
    if not is_float(data) or node.op_type not in _INEXACT:
        return data
    with np.errstate(all="ignore"):
        floor = SATURATION_FLOOR / 4 if node.op_type in SATURATING else 0
        return np.asarray(
            data + (abs(data) * _ROUNDING + floor) * random.uniform(-1, 1, data.shape), data.dtype
        )


def _attribute_text(attribute: AttributeProto) -> str:
    """Tensors and lists of floats may be weights."""
    if attribute.type == AttributeProto.FLOAT and not attribute.name.startswith("value"):
        return f"{attribute.f:g}"
    if attribute.type == AttributeProto.STRING:
        return text(attribute.s)[:40]
    if attribute.type in (AttributeProto.INT, AttributeProto.INTS) and len(attribute.ints) <= 16:
        return str(helper.get_attribute_value(attribute))
    return "..."
