"""A node as Lite's converter reads it. ONNX Runtime says whether that reading changes the node's answer."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from onnx import NodeProto, helper

from nnconform.importers import defaults
from nnconform.importers.bounds import Bounds
from nnconform.importers.node import Lack, Node, Operand, attributes_of
from nnconform.importers.onnx_file import STANDARD_DOMAINS
from nnconform.importers.runtime import Failed, Runtime, Unrunnable
from nnconform.importers.values import Value

_TAKE_INPUTS_BY_PLACE = {"Clip": "min", "Slice": "axes"}
"""The converter drops this input if it is omitted, so that the next one takes its place."""


class _Misreading(NamedTuple):
    lack: Lack
    attributes: Mapping[str, Any] = {}
    drops_inputs: bool = False


class Reader:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def as_converted(self, node: Node) -> Node:
        """It keeps ONNX's answers, and lists the misreadings that change them."""
        if node.proto.domain not in STANDARD_DOMAINS:
            return node
        misreadings = list(_misreadings(node))
        if not misreadings:
            return node
        converted = _read(node, misreadings)
        if self._differs(converted):
            alone = [each.lack for each in misreadings if self._differs(_read(node, [each]))]
            converted.lacking += alone or [each.lack for each in misreadings]
        return converted

    def _differs(self, node: Node) -> bool:
        named = zip(node.proto.input, node.given, strict=True)
        values = {name: given.array for name, given in named if isinstance(given, Operand)}
        try:
            outputs = self._runtime.run(node.proto, values)
        except (Failed, Unrunnable):
            return True
        wanted = (answer for name, answer in zip(node.proto.output, node.answers, strict=True) if name)
        return any(
            answer and not _is_close(answer.array, got) for answer, got in zip(wanted, outputs, strict=False)
        )


def _is_close(right: Any, got: Any) -> bool:
    return Bounds().compare("", Value(right, through_float16=right.dtype == "float16"), got).result.right


def _misreadings(node: Node) -> Iterator[_Misreading]:
    op_type, attributes = node.proto.op_type, attributes_of(node.proto)
    absent = defaults.absent(op_type, node.opset, attributes)
    for name, default in absent.items():
        effect = f"where it is absent, it is taken to be {default.lite}, and ONNX has {default.onnx}"
        yield _Misreading(
            Lack(name, effect, f"Give {name} explicitly.", is_misread=True), {name: default.lite}
        )
    if op_type in _TAKE_INPUTS_BY_PLACE and "" in _without_trailing(node.proto.input):
        name = _TAKE_INPUTS_BY_PLACE[op_type]
        lack = Lack(
            name, "where it is omitted, the next input is taken for it", f"Give {name} explicitly.", True
        )
        yield _Misreading(lack, drops_inputs=True)
    if op_type == "Resize" and node.opset >= 11 and attributes.get("mode") == "nearest":
        rounds = attributes.get("coordinate_transformation_mode") == "align_corners"
        workaround = 'Use coordinate_transformation_mode="asymmetric" with nearest_mode="floor", or Gather.'
        lack = Lack("nearest_mode", "it rounds with align_corners, and else takes the floor", workaround)
        yield _Misreading(lack, {"nearest_mode": "round_prefer_ceil" if rounds else "floor"})


def _without_trailing(names: Sequence[str]) -> Sequence[str]:
    return names[: max((index + 1 for index, name in enumerate(names) if name), default=0)]


def _read(node: Node, misreadings: Sequence[_Misreading]) -> Node:
    proto, given = NodeProto(), node.given
    proto.CopyFrom(node.proto)
    for each in misreadings:
        attributes = {**attributes_of(proto), **each.attributes}
        proto.ClearField("attribute")
        proto.attribute.extend(helper.make_attribute(name, value) for name, value in attributes.items())
        if each.drops_inputs:
            proto.input[:] = list(filter(None, proto.input))
            given = [operand for operand in given if operand is not None]
    return replace(node, proto=proto, given=given, lacking=[])
