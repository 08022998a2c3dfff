"""Walks a model's graph on one probe, and shows each node with the values that it met."""

from collections import ChainMap, Counter
from collections.abc import Generator, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from onnx import GraphProto, NodeProto, TensorProto

from nnconform.importers.inputs import Probe, declared_value
from nnconform.importers.nnacl.translations.table import STANDARD_DOMAINS
from nnconform.importers.node import Node, Operand
from nnconform.importers.onnx_file import ModelFile, Place, needs, running_order, subgraphs, text
from nnconform.importers.runtime import Failed, Runtime, Unrunnable

MOST_ITERATIONS = 16
_NEVER_CONSTANT = ("Random", "Bernoulli", "Multinomial")


class Step(NamedTuple):
    place: Place
    node: Node | None
    why_not: str = ""
    """Why the node did not run, if it did not."""
    failure: str = ""
    """What it said, if it refused its inputs."""


class _Value(NamedTuple):
    data: Any
    constant: bool = False

    def operand(self) -> Any:
        return Operand(self.data, self.constant) if isinstance(self.data, np.ndarray) else self


class Tracer:
    def __init__(self, model: ModelFile) -> None:
        self._model, self._runtime = model, Runtime(model)
        self._symbols: Mapping[str, int] = {}

    def trace(self, probe: Probe) -> Iterator[Step]:
        self._symbols = probe.symbols
        yield from self._walk(self._model.graph, (), {n: _Value(v) for n, v in probe.values.items()}, {})

    def _walk(
        self, graph: GraphProto, within: Place, inputs: dict[str, _Value], outer: Mapping[str, Any]
    ) -> Generator[Step, None, list[_Value | None]]:
        """A value is dropped after its last use, so memory holds little more than one node's."""
        own: dict[str, _Value | TensorProto] = {weight.name: weight for weight in graph.initializer} | inputs
        scope: ChainMap[str, Any] = ChainMap(own, dict(outer))
        uses = Counter(name for node in graph.node for name in needs(node))
        uses.update(output.name for output in graph.output)
        declared = {each.name: each.type for each in (*graph.value_info, *graph.output)}
        for index in running_order(graph):
            proto = graph.node[index]
            needed = needs(proto)
            made = yield from self._step(proto, (*within, index), needed, scope, uses)
            for name in proto.output:
                if name in made:
                    own[name] = made[name]
                elif name in declared and (data := declared_value(declared[name], self._symbols)) is not None:
                    own[name] = _Value(data)
            uses.subtract(needed)
            for name in (*needed, *proto.output):
                if not uses[name]:
                    own.pop(name, None)
        return [self._value(scope[each.name]) if each.name in scope else None for each in graph.output]

    def _value(self, held: _Value | TensorProto) -> _Value:
        return held if isinstance(held, _Value) else _Value(self._model.array(held), constant=True)

    def _step(
        self, proto: NodeProto, place: Place, needed: list[str], scope: Mapping[str, Any], uses: Counter[str]
    ) -> Generator[Step, None, dict[str, _Value]]:
        if any(name not in scope for name in needed):
            yield Step(place, None, "it needs a value that could not be computed")
            return {}
        values = {name: self._value(scope[name]) for name in needed}
        try:
            outputs = self._runtime.run(proto, {name: value.data for name, value in values.items()})
        except Unrunnable:
            yield Step(place, None, "ONNX Runtime cannot run it")
            return {}
        except Failed as error:
            yield Step(place, None, "it refused its inputs in ONNX Runtime", str(error))
            return {}
        if proto.domain in STANDARD_DOMAINS:
            yield from self._inside(proto, place, values)
        folded = all(value.constant for value in values.values())
        folded &= not text(proto.op_type).startswith(_NEVER_CONSTANT)
        made = {n: _Value(data, folded) for n, data in zip(filter(None, proto.output), outputs, strict=False)}
        given = [values[name].operand() if name else None for name in proto.input]
        answers = [
            made[name].operand() if name in made and (uses[name] or not index) else None
            for index, name in enumerate(proto.output)
        ]
        yield Step(place, Node(proto, self._model.opsets.get("", 1), given, answers))
        return made

    def _inside(self, proto: NodeProto, place: Place, values: Mapping[str, _Value]) -> Iterator[Step]:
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
        self, body: GraphProto, place: Place, given: Sequence[Any], outer: Mapping[str, _Value]
    ) -> Generator[Step, None, list[Any]]:
        inputs = {each.name: _Value(data) for each, data in zip(body.input, given, strict=False)}
        outputs = yield from self._walk(body, (*place, "body"), inputs, outer)
        return [output and output.data for output in outputs]
