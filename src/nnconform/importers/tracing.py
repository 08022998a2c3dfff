"""Walks a model's graph on one probe, and shows each node with the values that it met."""

import re
from collections import ChainMap, Counter
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from onnx import GraphProto, NodeProto, TensorProto

from nnconform.importers.inputs import Probe
from nnconform.importers.node import Node, Operand
from nnconform.importers.onnx_file import (
    STANDARD_DOMAINS,
    ModelFile,
    needs,
    running_order,
    subgraphs,
    text,
)
from nnconform.importers.onnx_inputs import declared_value
from nnconform.importers.runtime import Endless, Failed, Runtime, Unrunnable
from nnconform.importers.values import SATURATION_FLOOR, Place, Value, is_finite, is_float

MOST_ITERATIONS = 16
_RANDOM = ("Random", "Bernoulli", "Multinomial")
SATURATING = ("Sigmoid", "Softplus", "Gelu")
_KEEP_THE_LEVELS = ("Identity", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose", "Slice", "Concat")
Alter = Callable[[Place, NodeProto, list[Any]], list[Any]]
"""Takes a node's outputs, and gives those that the rest of the model gets."""


class Step(NamedTuple):
    place: Place
    proto: NodeProto
    inputs: Mapping[str, Value] = {}
    outputs: Mapping[str, Value] = {}
    node: Node | None = None
    why_not: str = ""
    """Why the node did not run, if it did not."""
    failure: str = ""
    """What it said, if it refused its inputs."""


class Tracer:
    def __init__(self, model: ModelFile) -> None:
        self.runtime, self._model = Runtime(model), model

    def trace(self, probe: Probe, alter: Alter | None = None) -> "Trace":
        return Trace(self._model, self.runtime, probe, alter)


class Trace:
    """Iterating runs the model. It raises TooWild for made-up data that should be tamer."""

    def __init__(self, model: ModelFile, runtime: Runtime, probe: Probe, alter: Alter | None) -> None:
        self._model, self._runtime, self._probe, self._alter = model, runtime, probe, alter
        self.outputs: dict[str, Value | None] = {}
        """The model's, once it has run. None for one that could not be computed."""

    def __iter__(self) -> Iterator[Step]:
        graph, data = self._model.graph, self._probe.values
        names = (each.name for each in graph.input if text(each.name) in data)
        inputs = {name: Value(data[text(name)], sources=frozenset([text(name)])) for name in names}
        outputs = yield from self._walk(graph, (), inputs, {})
        self.outputs = {text(each.name): value for each, value in zip(graph.output, outputs, strict=True)}

    def _walk(
        self, graph: GraphProto, within: Place, inputs: dict[str, Value], outer: Mapping[str, Any]
    ) -> Generator[Step, None, list[Value | None]]:
        """A value is dropped after its last use, so memory holds little more than one node's."""
        own: dict[str, Value | TensorProto] = {weight.name: weight for weight in graph.initializer} | inputs
        scope: ChainMap[str, Any] = ChainMap(own, dict(outer))
        uses = Counter(name for node in graph.node for name in needs(node))
        uses.update(output.name for output in graph.output)
        declared = {each.name: each.type for each in (*graph.value_info, *graph.output)}
        for index in running_order(graph):
            proto = graph.node[index]
            needed = needs(proto)
            own |= yield from self._step(proto, (*within, index), needed, scope, uses)
            for name in proto.output:
                if name not in own and name in declared:
                    data = declared_value(declared[name], self._probe.symbols)
                    if data is not None:
                        own[name] = Value(data, doubt=f"ONNX Runtime cannot run {proto.op_type}")
            uses.subtract(needed)
            for name in (*needed, *proto.output):
                if not uses[name]:
                    own.pop(name, None)
        return [self._value(scope[each.name]) if each.name in scope else None for each in graph.output]

    def _value(self, held: Value | TensorProto) -> Value:
        return held if isinstance(held, Value) else Value(self._model.array(held), constant=True)

    def _step(
        self, proto: NodeProto, place: Place, needed: list[str], scope: Mapping[str, Any], uses: Counter[str]
    ) -> Generator[Step, None, dict[str, Value]]:
        if any(name not in scope for name in needed):
            yield Step(place, proto, why_not="it needs a value that could not be computed")
            return {}
        values = {name: self._value(scope[name]) for name in needed}
        sources = frozenset[str]().union(*(value.sources for value in values.values()))
        try:
            is_widened = _runs_in_float32(proto, values)
            feeds = {
                name: _widened(value.exact) if is_widened else value.data for name, value in values.items()
            }
            outputs = self._runtime.run(proto, feeds)
        except Unrunnable:
            yield Step(place, proto, values, why_not="ONNX Runtime cannot run it")
            return {}
        except Failed as error:
            if not isinstance(error, Endless) and not self._alter:
                self._probe.tame(sources)
            failure = self._probe.conceal(str(error))
            yield Step(place, proto, values, why_not="it refused its inputs in ONNX Runtime", failure=failure)
            return {}
        if self._alter:
            outputs = self._alter(place, proto, outputs)
        else:
            if sources and _leaves_its_domain(proto, list(feeds.values()), outputs):
                self._probe.tame(sources)
            if proto.domain in STANDARD_DOMAINS:
                yield from self._inside(proto, place, values)
        made = _made(proto, values, sources, outputs)
        if is_widened and proto.op_type != "Cast":
            made = {name: _narrowed(value) for name, value in made.items()}
        given = [_operand(values[name]) if name else None for name in proto.input]
        answers = [
            _operand(made[name]) if name in made and (uses[name] or not index) else None
            for index, name in enumerate(proto.output)
        ]
        yield Step(place, proto, values, made, Node(proto, self._model.opsets.get("", 1), given, answers))
        return made

    def _inside(self, proto: NodeProto, place: Place, values: Mapping[str, Value]) -> Iterator[Step]:
        """The branch that an If takes, and the first iterations of a Loop or a Scan."""
        graphs = dict(subgraphs(proto))
        given: list[Any] = [values[name].data if name else None for name in proto.input]
        if proto.op_type == "If":
            branch = "then_branch" if given[0].item() else "else_branch"
            yield from self._walk(graphs[branch], (*place, branch), {}, values)
        elif proto.op_type == "Loop":
            trips, condition, *carried = given
            state: list[Any] = [np.array(True) if condition is None else condition, *carried]
            for turn in range(min(MOST_ITERATIONS, MOST_ITERATIONS if trips is None else trips.item())):
                if any(each is None for each in state) or not state[0].item():
                    break
                outputs = yield from self._iterate(graphs["body"], place, [np.array(turn), *state], values)
                state = outputs[: len(state)]
        elif proto.op_type == "Scan" and self._model.opsets[""] >= 9:
            node = Node(proto, 9, (), ())
            count = node.attribute("num_scan_inputs")
            scanned = zip(given[-count:], node.attribute("scan_input_axes", [0] * count), strict=True)
            firsts = [x.take([0], axis).squeeze(axis) for x, axis in scanned if x.size]
            yield from self._iterate(graphs["body"], place, [*given[:-count], *firsts], values)

    def _iterate(
        self, body: GraphProto, place: Place, given: Sequence[Any], outer: Mapping[str, Value]
    ) -> Generator[Step, None, list[Any]]:
        sources = frozenset[str]().union(*(value.sources for value in outer.values()))
        inputs = {
            each.name: Value(data, sources=sources) for each, data in zip(body.input, given, strict=False)
        }
        outputs = yield from self._walk(body, (*place, "body"), inputs, outer)
        return [output and output.data for output in outputs]


def draws_random_numbers(proto: NodeProto) -> bool:
    inner = (node for _, graph in subgraphs(proto) for node in graph.node)
    return proto.op_type.startswith(_RANDOM) or any(map(draws_random_numbers, inner))


def _operand(value: Value) -> Any:
    if not isinstance(value.data, np.ndarray):
        return value
    return Operand(value.data, value.constant)


def _runs_in_float32(proto: NodeProto, inputs: Mapping[str, Value]) -> bool:
    """Whether it is on float16, and its outputs' type just follows from that."""
    first = next((value.data for value in inputs.values() if is_float(value.data)), None)
    if (
        first is None
        or first.dtype != np.float16
        or proto.domain not in STANDARD_DOMAINS
        or any(subgraphs(proto))
    ):
        return False
    has_own_type = any(each.name.endswith("dtype") for each in proto.attribute)
    return not has_own_type and not re.search(
        "CastLike|BitCast|Sequence|Optional|[Qq]uantize|Random", proto.op_type
    )


def _widened(data: Any) -> Any:
    return data.astype(np.float32) if is_float(data) and data.dtype == np.float16 else data


def _narrowed(value: Value) -> Value:
    if not is_float(value.data) or value.data.dtype != np.float32:
        return value
    with np.errstate(over="ignore"):
        return value._replace(data=value.data.astype(np.float16), unrounded=value.data)


def _is_16_bits(data: Any) -> bool:
    return is_float(data) and data.itemsize <= 2


def _made(
    proto: NodeProto, inputs: Mapping[str, Value], sources: frozenset[str], outputs: Sequence[Any]
) -> dict[str, Value]:
    is_random = draws_random_numbers(proto)
    doubts = (value.doubt for value in inputs.values() if value.doubt)
    doubt = f"{proto.op_type} draws random numbers" if is_random else next(doubts, "")
    constant = not is_random and all(value.constant for value in inputs.values())
    sources = frozenset() if proto.op_type in ("Shape", "Size") else sources
    was_rounded = any(value.through_float16 or _is_16_bits(value.data) for value in inputs.values())
    floor = SATURATION_FLOOR if proto.op_type in SATURATING else 0
    if proto.op_type in _KEEP_THE_LEVELS:
        floor = max(value.floor for value in inputs.values())
    made: dict[str, Value] = {}
    for name, data in zip(filter(None, proto.output), outputs, strict=False):
        step = 0 if made else _step_of(proto, inputs)
        made[name] = Value(data, constant, sources, doubt, step, was_rounded or _is_16_bits(data), floor)
    return made


def _step_of(proto: NodeProto, inputs: Mapping[str, Value]) -> float:
    """Of the first output."""
    if proto.op_type == "DequantizeLinear":
        return float(np.abs(inputs[proto.input[1]].data.astype(np.float32)).max(initial=0))
    if proto.op_type.endswith("QuantizeLinear") or proto.op_type.startswith("QLinear"):
        return 1
    if proto.op_type in _KEEP_THE_LEVELS:
        return max(value.step for value in inputs.values())
    return 0


def _leaves_its_domain(proto: NodeProto, inputs: Sequence[Any], outputs: Sequence[Any]) -> bool:
    """Whether it met data that no real input would give it, such as a negative number under a root."""
    if proto.op_type == "Cast" and inputs[0].dtype.kind == "f" and outputs[0].dtype.kind == "u":
        return bool((inputs[0] < 0).any())
    return not all(map(is_finite, outputs)) and all(map(is_finite, inputs))
