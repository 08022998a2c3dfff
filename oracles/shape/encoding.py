"""Calls one NNACL shape function: cases to bytes, and bytes to outcomes."""

import struct
import zlib
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from nnconform.core.case import Case, Inputs, OutputSlot, Place, Tensor
from nnconform.core.dtypes import DTYPE_NAMES, DTYPES, FORMAT_NAMES, FORMATS, MAX_RANK
from nnconform.core.outcome import DEFER, OK, REJECT, UNSET, UNSET_DIM, Answer, Outcome
from nnconform.oracles.native.layout import TENSOR_FIELDS, Field, StructLayout
from nnconform.oracles.native.library import Library
from nnconform.oracles.native.parameters import ParameterEncoder, packer
from nnconform.oracles.native.process import FRESH, INT, JOB_INFER, POISONED, RETURN_DATA, RETURN_PARAMS, Job
from nnconform.oracles.native.template import Slot
from nnconform.oracles.shape.operator import Operator
from nnconform.oracles.shape.operator_types import types_of

_NULL_TENSOR = INT.pack(-2)
_NO_DATA = -1
_UNSET_DTYPE, _UNSET_FORMAT = 0, -1
_DEFERRAL = 4
_HEADER = struct.Struct("<3i")
_OUTPUT = struct.Struct(f"<{4 + MAX_RANK}i")
_TENSOR_HEADERS = [struct.Struct(f"<{4 + rank}i").pack for rank in range(MAX_RANK + 1)]
_DTYPE_NAMES = DTYPE_NAMES | {_UNSET_DTYPE: UNSET}
_FORMAT_NAMES = FORMAT_NAMES | {_UNSET_FORMAT: UNSET}


def _encode_inputs(inputs: Inputs) -> bytes:
    parts = [INT.pack(len(inputs))]
    for tensor in inputs:
        if tensor is None:
            parts.append(_NULL_TENSOR)
            continue
        shape, (dtype, code) = tensor.shape, DTYPES[tensor.dtype]
        pack = _TENSOR_HEADERS[len(shape)]
        if tensor.data is None:
            parts.append(pack(_NO_DATA, dtype, FORMATS[tensor.format], len(shape), *shape))
        else:
            data = packer(len(tensor.data), code).pack(*tensor.data)
            parts += (pack(len(data), dtype, FORMATS[tensor.format], len(shape), *shape), data)
    return b"".join(parts)


def _encode_output(slot: OutputSlot | None) -> bytes:
    if slot is None:
        return _NULL_TENSOR
    shape = (UNSET_DIM,) if slot.shape is None else slot.shape
    dtype = DTYPES[slot.dtype].id if slot.dtype else _UNSET_DTYPE
    layout = FORMATS[slot.format] if slot.format else _UNSET_FORMAT
    return _TENSOR_HEADERS[len(shape)](_NO_DATA, dtype, layout, len(shape), *shape)


_FRESH_OUTPUT = _encode_output(OutputSlot())


def functions_of(library: Library, op: Operator) -> list[int]:
    """The offsets of the functions that Lite would call for an operator, in the library itself.

    They are what its `GetInferFunc` hands out, which is one function unless its types have come apart.
    """
    handed_out = [library.registry[each] for each in types_of(op.name) if each in library.registry]
    if op.name == "Invalid":  # It stands in for the operators that a build leaves out. Another may have them.
        handed_out = [(offset, name) for offset, name in handed_out if name in ("", op.symbol)]
    offsets = [offset for offset, _ in handed_out] or [library.offset_of(op.symbol)]
    return [offset for offset in dict.fromkeys(offsets) if offset]


def locate(library: Library, op: Operator) -> int:
    """The offset of an operator's first function, or 0 if the library itself has none."""
    return next(iter(functions_of(library, op)), 0)


def add_answer(outcomes: list[Outcome], phase: int, answer: Answer) -> None:
    if phase == FRESH:
        outcomes.append(Outcome(answer))
    elif phase == POISONED:
        outcomes[-1].poisoned = answer
    else:
        outcomes[-1].reused = answer


class ShapeFunction:
    unreachable_rules: frozenset[str] = frozenset()
    missing_fields: frozenset[str] = frozenset()
    """Fields that the spec knows and the library's struct lacks. A case may name them, but not set them."""

    def __init__(
        self,
        library: Library,
        op: Operator,
        tensor: StructLayout | None = None,
        parameter: StructLayout | None = None,
    ) -> None:
        """The layouts are those of the library's headers, unless others are given."""
        structs = library.oracle.layout.structs
        tensor, parameter = tensor or structs["TensorC"], parameter or structs[op.struct]
        self._process, self._op, self._parameter = library.process, op, parameter
        flags = RETURN_PARAMS * bool(op.rewrites) | RETURN_DATA * op.output_data
        offsets = [tensor.fields[name].offset for name in TENSOR_FIELDS]
        layout = (tensor.size, *offsets, tensor.fields["shape_"].length)
        self._jobs = [
            Job(JOB_INFER, flags, function, layout) for function in functions_of(library, op) or [0]
        ]
        self._parameters = ParameterEncoder(op.struct, parameter)

    def fit(self, case: Case) -> Case | None:
        """The case without the fields that the library's struct lacks, or None if it sets one of them."""
        params, declared = case.params or {}, self._parameter.fields
        if any(value for name, value in params.items() if name not in declared):
            return None
        return replace(case, params=case.params and {n: v for n, v in params.items() if n in declared})

    @property
    def job(self) -> Job:
        """That of its first function."""
        return self._jobs[0]

    def parameter_slots(self, case: Case) -> dict[Place, Slot]:
        return self._parameters.slots(case.params or {}, _HEADER.size)

    def filled_outputs(self, case: Case) -> int:
        return self._op.filled_outputs(case.output_count)

    def rewritten_spans(self) -> list[tuple[int, int]]:
        """The offset and the size of each field of the parameter that the function has to write."""
        fields = filter(None, map(self._parameter.fields.get, self._op.rewrites))
        return [(field.offset, packer(field.length or 1, field.code).size) for field in fields]

    def encode(self, case: Case) -> bytes:
        outputs, params, inputs = case.outputs, case.params, case.inputs
        if isinstance(outputs, int):
            count, slots = outputs, _FRESH_OUTPUT * outputs
        else:
            count, slots = len(outputs), b"".join(map(_encode_output, outputs))
        size = -1 if params is None else self._parameter.size
        message = _HEADER.pack(len(case.before) + 1, size, count)
        if params is not None:
            message += self._parameters.encode(params, self.missing_fields)
        message += slots
        for earlier in case.before:
            message += _encode_inputs(earlier)
        return message + (INT.pack(-self._op.inputs[0] - 1) if inputs is None else _encode_inputs(inputs))

    def _next_batch(self, cases: Sequence[Case]) -> tuple[Job, list[bytes]]:
        """Several functions share the cases. A case picks its own, so that it replays on the same one."""
        if len(self._jobs) == 1:
            return self._jobs[0], [self.encode(case) for case in cases]
        message = self.encode(cases[0])
        return self._jobs[zlib.crc32(message) % len(self._jobs)], [message]

    def run_some(self, cases: Sequence[Case]) -> list[Outcome]:
        """The outcomes of the first cases: of all, unless one hangs or the answers are huge."""
        outcomes: list[Outcome] = []
        records = self._process.run(*self._next_batch(cases))
        for phase, ending, code, modified, payload, reports in records:
            status = ending or (OK if code == 0 else DEFER if code == _DEFERRAL else REJECT)
            answer = Answer(status, code, (), None, modified, reports)
            if status == OK:
                self._decode(payload, cases[len(outcomes) - (phase != FRESH)], answer)
            add_answer(outcomes, phase, answer)
        return outcomes

    def _decode(self, payload: bytes, case: Case, answer: Answer) -> None:
        outputs = []
        at = 0
        for _ in range(case.output_count):
            fields = _OUTPUT.unpack_from(payload, at)
            dtype, layout, rank, count = fields[:4]
            at += _OUTPUT.size
            data = None
            if count != _NO_DATA:
                data = packer(count, "i").unpack_from(payload, at)
                at += 4 * count
            outputs.append(
                Tensor(
                    fields[4 : 4 + rank] if rank <= MAX_RANK else (*fields[4:], UNSET_DIM),
                    _DTYPE_NAMES.get(dtype) or f"type {dtype}",
                    _FORMAT_NAMES.get(layout) or f"format {layout}",
                    data,
                )
            )
        if len(outputs) > 1:
            del outputs[self._op.filled_outputs(len(outputs)) :]
        answer.outputs = tuple(outputs)
        if at < len(payload):
            declared = self._parameter.fields
            answer.params = {
                name: _read(declared[name], payload, at) for name in self._op.rewrites if name in declared
            }


def _read(field: Field, image: bytes, start: int) -> Any:
    values = packer(field.length or 1, field.code).unpack_from(image, start + field.offset)
    return values if field.length else values[0]
