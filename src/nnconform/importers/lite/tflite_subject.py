"""A TFLite model, against LiteRT."""

import copy
import pickle
import struct
import subprocess
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from nnconform.core.errors import CannotRun
from nnconform.core.model_results import ModelRun, NodeResult
from nnconform.importers.bounds import noise_between
from nnconform.importers.file_kinds import FileKind
from nnconform.importers.inputs import Probe
from nnconform.importers.lite.subject import Cut, Piece, Recording, Seen, Shelf, Subject
from nnconform.importers.lite.trial import ModelBytes
from nnconform.importers.made_up import Array, ModelInput
from nnconform.importers.values import SATURATION_FLOOR, Value, is_finite, is_float, tensor_text

_SECONDS = 120
_OPERATORS = {number: name for name, number in vars(schema.BuiltinOperator).items() if name.isupper()}
_DTYPES = {number: name.lower() for name, number in vars(schema.TensorType).items() if name.isupper()}
_RANDOM = ("RANDOM", "MULTINOMIAL")
_KEEP_THE_SIZES_ONLY = ("SHAPE", "RANK")


class _Refused(Exception):
    """What LiteRT said."""


class TfliteSubject(Subject):
    """Its nodes are those of the main subgraph. One that calls another subgraph is tried with all of that."""

    reference = "LiteRT"

    def __init__(self, path: Path) -> None:
        content = path.read_bytes()
        try:
            self._model = schema.ModelT.InitFromPackedBuf(content, 0)
            self._graph = self._model.subgraphs[0]
            self._names = _distinct([_text(tensor.name) for tensor in self._graph.tensors])
            self._indices = {name: index for index, name in enumerate(self._names)}
            self.nodes = {
                (index,): NodeResult(
                    node="", op_type=self._type_of(each), index=index, output=self._names[each.outputs[0]]
                )
                for index, each in enumerate(self._graph.operators or ())
            }
            self.inputs = list(map(self._input, self._graph.inputs))
            self._outputs = [self._names[index] for index in self._graph.outputs]
        except (struct.error, ValueError, TypeError, IndexError, OverflowError, MemoryError):
            raise CannotRun(f"{path} is a TFLite file that is damaged, or cut short") from None
        self.whole = ModelBytes(FileKind.TFLITE, content, len(self.nodes))

    def _type_of(self, operator: Any) -> str:
        code = self._model.operatorCodes[operator.opcodeIndex]
        number = max(code.builtinCode, code.deprecatedBuiltinCode)
        return _text(code.customCode) or _OPERATORS.get(number, f"operator {number}")

    def _input(self, index: int) -> ModelInput:
        tensor, name = self._graph.tensors[index], _DTYPES[self._graph.tensors[index].type]
        if name not in np.sctypeDict:
            raise CannotRun(f"the model takes an input of {name}, which nnconform cannot hand to Lite")
        stated = tensor.shape if tensor.shapeSignature is None else tensor.shapeSignature
        dims = [int(dim) if dim >= 0 else "" for dim in (() if stated is None else stated)]
        is_index = name in ("int32", "int64") and not _scale(tensor)
        return ModelInput(
            self._names[index], np.dtype(name), dims, is_index=is_index, is_quantised=bool(_scale(tensor))
        )

    def fix_sizes(self, shapes: Mapping[str, Sequence[int]]) -> None:
        for index in self._graph.inputs:
            tensor = self._graph.tensors[index]
            tensor.shape, tensor.shapeSignature = list(shapes[self._names[index]]), None
        self.inputs = list(map(self._input, self._graph.inputs))
        self.whole = self.whole._replace(content=_packed(self._model))

    def record(self, probe: Probe, with_nodes: bool = False) -> Recording:
        recording = Recording(ModelRun(inputs=probe.label), probe, dict.fromkeys(self._outputs))
        try:
            arrays = _interpret(self.whole.content, list(probe.values.values()), with_nodes)
        except _Refused as error:
            if "custom op" in str(error) or "Didn't find op" in str(error):
                recording.reached = dict.fromkeys(self.nodes, "LiteRT cannot run the model")
                return recording
            if not isinstance(error.__cause__, subprocess.TimeoutExpired):
                probe.tame(probe.values)
            recording.record.stopped = f"LiteRT says: {probe.conceal(str(error))}"
            recording.reached = dict.fromkeys(self.nodes, "the model stops in LiteRT")
            return recording
        values = self._values(arrays, probe)
        if not all(is_finite(values[name].data) for name in self._outputs):
            probe.tame(probe.values)
        recording.outputs = {name: values[name] for name in self._outputs}
        recording.reached, shelf = dict.fromkeys(self.nodes, ""), Shelf()
        for place, operator in zip(self.nodes, self._graph.operators, strict=True) if with_nodes else ():
            names = [
                [self._names[index] for index in each if index >= 0]
                for each in (operator.inputs, operator.outputs)
            ]
            if all(values[name].data is not None for name in (*names[0], *names[1])):
                inputs, outputs = (shelf.keep((), {name: values[name] for name in each}) for each in names)
                recording.nodes.append(
                    Seen(
                        place,
                        self.nodes[place].op_type,
                        inputs,
                        outputs,
                        operator,
                        self.nodes[place].op_type.startswith(_RANDOM),
                    )
                )
        return recording

    def _values(self, arrays: Mapping[int, Array], probe: Probe) -> dict[str, Value]:
        """By tensor, with what the graph says of each."""
        values = [
            Value(
                arrays.get(index),
                constant=True,
                step=1 if _scale(tensor) and _DTYPES[tensor.type] != "float32" else 0,
            )
            for index, tensor in enumerate(self._graph.tensors)
        ]
        for index, (name, data) in zip(self._graph.inputs, probe.values.items(), strict=True):
            values[index] = values[index]._replace(data=data, constant=False, sources=frozenset([name]))
        for node, operator in zip(self.nodes.values(), self._graph.operators or (), strict=True):
            inputs = [values[index] for index in operator.inputs if index >= 0]
            is_random = node.op_type.startswith(_RANDOM)
            doubts = (each.doubt for each in inputs if each.doubt)
            sources = frozenset[str]().union(*(each.sources for each in inputs))
            for index in operator.outputs:
                values[index] = values[index]._replace(
                    constant=not is_random and all(each.constant for each in inputs),
                    sources=frozenset() if node.op_type in _KEEP_THE_SIZES_ONLY else sources,
                    floor=SATURATION_FLOOR if node.op_type == "LOGISTIC" else 0,
                    doubt=f"{node.op_type} draws random numbers" if is_random else next(doubts, ""),
                )
                if node.op_type == "DEQUANTIZE":
                    values[index] = values[index]._replace(
                        step=_scale(self._graph.tensors[operator.inputs[0]])
                    )
        return dict(zip(self._names, values, strict=True))

    def piece(self, cut: Cut) -> Piece:
        model, graph = copy.copy(self._model), copy.copy(self._graph)
        operators = [copy.copy(seen.definition) for seen in cut.nodes]
        used = [int(index) for each in operators for index in (*each.inputs, *each.outputs) if index >= 0]
        moved = {-1: -1} | {old: new for new, old in enumerate(dict.fromkeys(used))}
        calls_others = len(model.subgraphs) > 1
        model.buffers = list(model.buffers) if calls_others else [schema.BufferT()]
        graph.tensors = [self._tensor_of(cut, index, model.buffers) for index in dict.fromkeys(used)]
        for operator in operators:
            operator.inputs, operator.outputs = (
                [moved[int(i)] for i in each] for each in (operator.inputs, operator.outputs)
            )
            operator.intermediates = None
        graph.operators = operators
        graph.inputs, graph.outputs = (
            [moved[self._indices[name]] for name in each] for each in (cut.inputs, cut.outputs)
        )
        model.subgraphs = [graph, *model.subgraphs[1:]]
        model.signatureDefs = model.metadata = model.metadataBuffer = None
        content = ModelBytes(FileKind.TFLITE, _packed(model), len(operators))
        return Piece(content, {name: value.data for name, value in cut.inputs.items()}, list(cut.outputs))

    def _tensor_of(self, cut: Cut, index: int, buffers: list[Any]) -> Any:
        tensor, name = copy.copy(self._graph.tensors[index]), self._names[index]
        tensor.name, tensor.buffer = name.encode(), 0
        made = (seen.outputs[name] for seen in cut.nodes if name in seen.outputs)
        value = cut.inputs.get(name) or cut.constants.get(name) or next(made)
        if name not in cut.dynamic or index not in self._graph.inputs:
            tensor.shape, tensor.shapeSignature = list(value.data.shape), None
        if name in cut.constants and not tensor.isVariable:
            tensor.buffer, tensor.sparsity = len(buffers), None
            buffers.append(schema.BufferT())
            buffers[-1].data = np.frombuffer(value.data.tobytes(), np.uint8)
        return tensor

    def outputs_after(self, recording: Recording, replaced: Mapping[str, Array]) -> Mapping[str, Any] | None:
        changed, later = dict(replaced), []
        for seen in recording.nodes:
            if any(name in changed for name in seen.inputs):
                later.append(seen)
                changed |= {name: value.data for name, value in seen.outputs.items()}
        outputs = {name: changed.get(name, value and value.data) for name, value in recording.outputs.items()}
        made = {name: value for seen in later for name, value in seen.outputs.items()}
        given = {name: value for seen in later for name, value in seen.inputs.items() if name not in made}
        if wanted := {name: made[name] for name in self._outputs if name in made}:
            inputs = {
                name: given.pop(name)._replace(data=data) for name, data in replaced.items() if name in given
            }
            piece = self.piece(Cut(later, given, inputs, wanted))
            try:
                arrays = _interpret(piece.model.content, list(piece.feeds.values()), with_nodes=False)
            except _Refused:
                return None
            outputs |= dict(zip(wanted, arrays.values(), strict=True))
        return outputs

    def noise(self, recording: Recording) -> dict[str, float]:
        """How far LiteRT's reference kernels are from its optimised ones, with a margin."""
        try:
            others = _interpret(
                self.whole.content, list(recording.probe.values.values()), False, reference_kernels=True
            )
        except _Refused:
            return {}
        noise = {}
        for index, data in others.items():
            right = recording.outputs[self._names[index]]
            if right and (right.step or is_float(data)):
                noise[self._names[index]] = noise_between(right.data, data)
        return noise

    def call_text(self, seen: Seen) -> str:
        inputs = (
            ("constant " if each.constant else "") + tensor_text(each.data) for each in seen.inputs.values()
        )
        options = vars(seen.definition.builtinOptions) if seen.definition.builtinOptions else {}
        settings = (f"{name}={value}" for name, value in options.items() if isinstance(value, int | float))
        return f"{seen.op_type}({'; '.join(filter(None, [', '.join(inputs), ', '.join(settings)]))})"


def _packed(model: Any) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def _text(name: bytes | str | None) -> str:
    return name.decode(errors="backslashreplace") if isinstance(name, bytes) else name or ""


def _distinct(names: Sequence[str]) -> list[str]:
    counts = Counter(names)
    return [
        name if name and counts[name] == 1 else f"{name or 'tensor'} {index}"
        for index, name in enumerate(names)
    ]


def _scale(tensor: Any) -> float:
    scales = tensor.quantization and tensor.quantization.scale
    return 0 if scales is None else float(np.max(scales, initial=0))


def _interpret(
    content: bytes, inputs: Sequence[Array], with_nodes: bool, reference_kernels: bool = False
) -> dict[int, Array]:
    """In a process of its own, since LiteRT can neither be stopped nor kept from crashing."""
    request = pickle.dumps((content, inputs, with_nodes, reference_kernels))
    command = [sys.executable, "-P", str(Path(__file__).with_name("litert_process.py"))]
    try:
        done = subprocess.run(command, input=request, capture_output=True, timeout=_SECONDS)
    except subprocess.TimeoutExpired as error:
        raise _Refused(f"it did not end in {_SECONDS} s") from error
    answer: dict[int, Array] | str = "it crashed" if done.returncode else pickle.loads(done.stdout)
    if isinstance(answer, str):
        raise _Refused(answer)
    return answer
