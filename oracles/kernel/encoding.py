"""Runs one NNACL kernel: cases to bytes, and bytes to outcomes."""

import struct
from collections.abc import Sequence
from functools import lru_cache

from msgspec.structs import replace

from nnconform.core.case import Json, Shape, Tensor
from nnconform.core.dtypes import DTYPE_NAMES, DTYPES, FORMATS, MAX_RANK
from nnconform.core.errors import BadParameter
from nnconform.core.outcome import DEFER, OK, REJECT, Outcome
from nnconform.oracles.kernel.answer import STAGES, KernelAnswer
from nnconform.oracles.kernel.case import MAX_INPUT_BYTES, KernelCase, Operand
from nnconform.oracles.kernel.operator import Kernel
from nnconform.oracles.native.layout import TENSOR_FIELDS
from nnconform.oracles.native.library import Library
from nnconform.oracles.native.parameters import ParameterEncoder, packer
from nnconform.oracles.native.process import INT, JOB_KERNEL, JOB_KERNEL_TYPES, Job
from nnconform.oracles.shape.encoding import add_answer, locate

INTERFACE = {
    "KernelBase": ("Release", "Prepare", "Compute", "Resize"),
    "ExecEnv": ("Alloc", "Free", "ParallelLaunch"),
}
"""The structs of the generic interface, and the functions in them that the runner uses."""
_TYPES, _IS_INFERRED = 256, 1 << 16
_NO_DATA, _DEFERRAL = -1, 4
_CALL = struct.Struct("<7i")
_PROGRESS = struct.Struct("<6i")
_SHOWN = struct.Struct(f"<{3 + MAX_RANK}i")
_BATCH_BYTES = 16 << 20
_MS_PER_MIB = 2000
"""On top of the time limit of a shape function. A convolution does much work for each byte."""


@lru_cache(maxsize=8)
def registered(library: Library) -> dict[int, bool]:
    """The operator types that have a kernel, each with whether `GetInferFunc` knows it too."""
    records = library.process.run(Job(JOB_KERNEL_TYPES), [INT.pack(number) for number in range(_TYPES)])
    return {
        number: bool(bits & _IS_INFERRED)
        for number, (_, ending, bits, *_) in enumerate(records)
        if bits and not ending
    }


@lru_cache(maxsize=4096)
def _tensor_header(size: int, dtype: str, layout: str, shape: Shape) -> bytes:
    return packer(4 + len(shape), "i").pack(size, DTYPES[dtype].id, FORMATS[layout], len(shape), *shape)


_NEW_OUTPUT = _tensor_header(_NO_DATA, "float32", "NHWC", ())


class KernelFunction:
    unreachable_rules: frozenset[str] = frozenset()

    def __init__(self, library: Library, op: Kernel) -> None:
        self._library, self._op = library, op
        self._structs = structs = library.oracle.layout.structs
        tensor, base, parameter = structs["TensorC"], structs["OpParameter"].fields, structs[op.struct]
        offsets = [tensor.fields[name].offset for name in TENSOR_FIELDS]
        inference = locate(library, op.shape) if op.shape else 0
        self._job = Job(JOB_KERNEL, 0, inference, (tensor.size, *offsets, tensor.fields["shape_"].length))
        self._parameters = ParameterEncoder(op.struct, parameter)
        # ConvParameter has a thread count of its own, which Lite sets too.
        self._has_own_threads = parameter.fields["thread_num_"].offset != base["thread_num_"].offset
        kernel, env = ([structs[name].functions[each] for each in used] for name, used in INTERFACE.items())
        self._layout = packer(13, "i").pack(
            *(tensor.fields["category_"].offset, base["type_"].offset, base["thread_num_"].offset, *kernel),
            *(structs["ExecEnv"].size, *env, parameter.size, op.type),
        )

    def encode(self, case: KernelCase) -> bytes:
        calls = (*case.before, case.inputs)
        if max(sum(operand.data.nbytes for operand in inputs) for inputs in calls) > MAX_INPUT_BYTES:
            raise BadParameter(f"inputs: more than the limit of {MAX_INPUT_BYTES >> 20} MiB")
        params: Json = case.params | {"thread_num_": case.threads} if self._has_own_threads else case.params
        settings = self._settings(case)
        counts = len(calls), len(case.inputs), case.outputs, len(settings)
        parts = [
            self._layout,
            _CALL.pack(
                self._op.sizes_outputs(case), case.threads, DTYPES[self._op.dtype_of(case)].id, *counts
            ),
        ]
        parts += (self._parameters.encode(params), *settings)
        for inputs in calls:
            for each in inputs:
                header = _tensor_header(each.data.nbytes, each.dtype, each.format, each.data.shape)
                parts += (INT.pack(each.constant), header, each.data.tobytes())
            parts.append(self._outputs(case, inputs))
        return b"".join(parts)

    def _settings(self, case: KernelCase) -> list[bytes]:
        if not (wrapper := self._op.wrapper):
            return []
        fields = self._structs[wrapper.struct].fields
        return [
            packer(3, "i").pack(fields[name].offset, struct.calcsize(fields[name].code), value)
            for name, value in wrapper.fields(case).items()
        ]

    def _outputs(self, case: KernelCase, inputs: Sequence[Operand]) -> bytes:
        """An operator without a shape function gets its outputs' shapes from the spec."""
        if self._op.is_inferred:
            return _NEW_OUTPUT * case.outputs
        outputs = self._op.expect(replace(case, inputs=inputs)).outputs
        given = [_tensor_header(_NO_DATA, each.dtype, "NHWC", each.shape) for each in outputs]
        return b"".join(given) or _NEW_OUTPUT * case.outputs

    def run_some(self, cases: Sequence[KernelCase]) -> list[Outcome]:
        requests, total = [], 0
        for case in cases:
            requests.append(self.encode(case))
            if (total := total + len(requests[-1])) > _BATCH_BYTES:
                break
        process = self._library.process
        usual = process.hang_ms
        process.hang_ms = max(usual, 250) * (1 + (max(map(len, requests)) * _MS_PER_MIB >> 20) // 250)
        try:
            records = process.run(self._job, requests)
        finally:
            process.hang_ms = usual
        outcomes: list[Outcome] = []
        for phase, ending, code, modified, payload, reports in records:
            status = ending or (OK if code == 0 else REJECT)
            answer = _decode(payload, KernelAnswer(status, code, (), None, modified, reports))
            add_answer(outcomes, phase, answer)
        return outcomes


def _decode(payload: bytes, answer: KernelAnswer) -> KernelAnswer:
    progress = _PROGRESS.unpack_from(payload.ljust(_PROGRESS.size, b"\0"))
    stage, deferred, modified, count, reshaped, answer.entry_point = progress
    answer.was_reshaped = bool(reshaped)
    answer.stage, answer.modified = STAGES[stage], modified - 1 if modified else None
    if deferred and answer.code == _DEFERRAL and answer.status == REJECT and not stage:
        answer.status = DEFER
    outputs, contents, at = [], [], _PROGRESS.size
    for _ in range(count):
        dtype, rank, *dims, size = _SHOWN.unpack_from(payload, at)
        at += _SHOWN.size + size
        outputs.append(Tensor(tuple(dims[:rank]), DTYPE_NAMES.get(dtype) or f"type {dtype}"))
        contents.append(payload[at - size : at])
    answer.outputs, answer.contents = tuple(outputs), contents
    return answer
