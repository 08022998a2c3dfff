"""Runs one node at a time on ONNX Runtime, so that a node which it cannot run costs only that node."""

import re
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import ModelProto, NodeProto, TypeProto, helper, version_converter
from onnx.reference import ReferenceEvaluator

from nnconform.importers.node import aligned
from nnconform.importers.onnx_file import ModelFile, captured, subgraphs

_OLDEST_OPSET, _IR_VERSION = 7, 10
_LOOP_SECONDS = 60
Run = Callable[[dict[str, Any]], Sequence[Any]]


class Unrunnable(Exception):
    """Nothing here implements the node."""


class Failed(Exception):
    """The node refused its inputs, so the model does not take these."""


class Endless(Failed):
    """The node was stopped."""


class Runtime:
    def __init__(self, model: ModelFile) -> None:
        self._model = model
        self._runs: dict[object, Run | None] = {}
        self._functions = {(each.domain, each.name) for each in model.proto.functions}
        self._endless: set[object] = set()
        self._options = onnxruntime.SessionOptions()
        self._options.intra_op_num_threads = 1
        self._options.enable_cpu_mem_arena = self._options.enable_mem_pattern = False
        self._options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        self._options.log_severity_level = 4
        onnxruntime.set_default_logger_severity(4)
        onnxruntime.disable_telemetry_events()
        onnxruntime.set_seed(0)

    def run(self, node: NodeProto, values: Mapping[str, Any]) -> list[Any]:
        """A value for each output that has a name."""
        if node.op_type == "Constant" and node.attribute and node.attribute[0].HasField("t"):
            return [self._model.array(node.attribute[0].t)]
        if node.op_type in ("Div", "Mod") and _divides_by_zero(values.get(node.input[-1])):
            raise Failed("an integer is divided by zero")  # Some releases of ONNX Runtime crash on it.
        # Without their names, most nodes of a model are alike, and can share a session.
        alike = NodeProto()
        alike.CopyFrom(node)
        alike.ClearField("name"), alike.ClearField("doc_string"), alike.ClearField("metadata_props")
        alike.domain = "" if node.domain == "ai.onnx" else node.domain
        alike.input[:] = [name and f"nnconform input {i}" for i, name in enumerate(node.input)]
        alike.output[:] = [name and f"nnconform output {i}" for i, name in enumerate(node.output)]
        feeds = {new: values[old] for new, old in zip(alike.input, node.input, strict=True) if old}
        feeds |= {name: values[name] for name in captured(node)}
        # ONNX's converter needs the shapes to bring an old opset's broadcasting up to date.
        is_old = self._model.opsets.get("", _OLDEST_OPSET) < _OLDEST_OPSET
        if is_old:
            _align_operands(alike, feeds)
        types = {name: _type_of(value, is_old) for name, value in feeds.items()}
        key = alike.SerializeToString(), *(kind.SerializeToString() for kind in types.values())
        if key not in self._runs:
            self._runs[key] = self._load(self._alone(alike, types), is_old)
        if (run := self._runs[key]) is None:
            raise Unrunnable
        try:
            if key in self._endless:  # Each further size would cost another minute.
                raise Endless(f"it did not end in {_LOOP_SECONDS} s")
            return list(run(feeds))
        except Endless:
            self._endless.add(key)
            raise

    def _may_hang(self, node: NodeProto) -> bool:
        return any(subgraphs(node)) or (node.domain, node.op_type) in self._functions

    def _alone(self, node: NodeProto, types: Mapping[str, TypeProto]) -> ModelProto:
        opsets = dict(self._model.opsets)
        if not node.domain and not any(subgraphs(node)) and opsets.get("", 0) > _OLDEST_OPSET:
            with suppress(onnx.defs.SchemaError):  # The file's opset may be too new, though the node is not.
                since = onnx.defs.get_schema(node.op_type, opsets[""]).since_version
                opsets[""] = max(since, _OLDEST_OPSET)
        inputs = [helper.make_value_info(name, kind) for name, kind in types.items()]
        outputs = [onnx.ValueInfoProto(name=name) for name in node.output if name]
        return helper.make_model(
            helper.make_graph([node], "node", inputs, outputs),
            ir_version=_IR_VERSION,
            opset_imports=[helper.make_opsetid(*opset) for opset in opsets.items()],
            functions=self._model.proto.functions if self._may_hang(node) else None,
        )

    def _load(self, model: ModelProto, is_old: bool) -> Run | None:
        """None of these libraries has a base class for its errors."""
        may_hang = self._may_hang(model.graph.node[0])
        with suppress(Exception):
            current = version_converter.convert_version(model, _OLDEST_OPSET) if is_old else model
            session = onnxruntime.InferenceSession(
                current.SerializeToString(), self._options, ["CPUExecutionProvider"]
            )
            return lambda feeds: _run_session(session, feeds, may_hang)
        with suppress(Exception):
            if not may_hang:  # It could not be stopped.
                reference = ReferenceEvaluator(model)
                return lambda feeds: _run_reference(reference, feeds)
        return None


def _divides_by_zero(divisor: Any) -> bool:
    return isinstance(divisor, np.ndarray) and divisor.dtype.kind in "iu" and not divisor.all()


def _align_operands(node: NodeProto, feeds: dict[str, Any]) -> None:
    """Does the part of an old opset's broadcasting that ONNX's converter refuses."""
    attributes = {each.name: each for each in node.attribute}
    has_axis = {"broadcast", "axis"} <= attributes.keys()
    if len(feeds) == 2 and (has_axis or node.op_type == "PRelu"):
        first, second = feeds
        feeds[second] = aligned(feeds[second], feeds[first].ndim, attributes["axis"].i if has_axis else 1)
        if has_axis:
            node.attribute.remove(attributes["axis"])


def _type_of(value: Any, with_shape: bool = False) -> TypeProto:
    if isinstance(value, list):
        return helper.make_sequence_type_proto(_type_of(value[0] if value else np.zeros(0, np.float32)))
    if not isinstance(value, np.ndarray):
        raise Unrunnable
    element = helper.np_dtype_to_tensor_dtype(value.dtype)
    return helper.make_tensor_type_proto(element, value.shape if with_shape else None)


def _run_session(session: onnxruntime.InferenceSession, feeds: dict[str, Any], may_hang: bool) -> list[Any]:
    options = onnxruntime.RunOptions()
    options.log_severity_level = 4
    try:
        if not may_hang:
            return list(session.run(None, feeds, options))
        with ThreadPoolExecutor(1) as thread:  # This one stays free for Ctrl-C.
            try:
                return list(thread.submit(session.run, None, feeds, options).result(_LOOP_SECONDS))
            finally:
                options.terminate = True
    except TimeoutError:
        raise Endless(f"it did not end in {_LOOP_SECONDS} s") from None
    except RuntimeError:  # It cannot hand over an element type that NumPy lacks.
        raise Unrunnable from None
    except Exception as error:
        # The cause comes last, after the place in ONNX Runtime's source.
        raise Failed(re.split(r"Status Message: |was false\. ", str(error))[-1].strip(" .\n")[:300]) from None


def _run_reference(reference: ReferenceEvaluator, feeds: dict[str, Any]) -> list[Any]:
    try:
        with np.errstate(all="ignore"):
            outputs = reference.run(None, feeds)
    except Exception:
        raise Unrunnable from None
    return [np.asarray(each) if isinstance(each, np.generic) else each for each in outputs]
