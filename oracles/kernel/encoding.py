"""Runs one NNACL kernel: cases to bytes, and bytes to outcomes."""

import struct
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from typing import cast

from msgspec.structs import replace

from nnconform.core.case import Json, Place, Shape
from nnconform.core.dtypes import DTYPES, FORMATS
from nnconform.core.errors import BadParameter
from nnconform.core.outcome import OK, Outcome
from nnconform.oracles.kernel.answer import KernelAnswer
from nnconform.oracles.kernel.case import MAX_INPUT_BYTES, KernelCase, Operand
from nnconform.oracles.kernel.decoding import decode_answer, decode_trial
from nnconform.oracles.kernel.operator import Kernel
from nnconform.oracles.kernel.rules import HALF_PRECISION
from nnconform.oracles.kernel.trial import AVX512, SHARED_WEIGHTS
from nnconform.oracles.kernel.wrapper_fields import can_share_weights, wrapper_offsets
from nnconform.oracles.native.layout import TENSOR_FIELDS
from nnconform.oracles.native.library import Library
from nnconform.oracles.native.parameters import ParameterEncoder, packer
from nnconform.oracles.native.process import INT, JOB_KERNEL, JOB_KERNEL_TYPES, Job
from nnconform.oracles.native.template import Slot
from nnconform.oracles.shape.encoding import add_answer, locate

INTERFACE = {
    "KernelBase": ("Release", "Prepare", "Compute", "Resize"),
    "ExecEnv": ("Alloc", "Free", "ParallelLaunch"),
}
"""The structs of the generic interface, and the functions in them that the runner uses."""
_TYPES, _IS_INFERRED = 256, 1 << 16
_NO_DATA = -1
_ORDER = struct.Struct("<3i")
_CALL = struct.Struct("<7i")
_BATCH_BYTES, _LARGE_REQUEST = 16 << 20, 64 << 10
_MS_PER_MIB = 2000
"""On top of the time limit of a shape function. A convolution does much work for each byte."""


class _Mode(IntEnum):
    PLAIN, WITH_AVX512, TRIALS, ASK_FOR_AVX512 = range(4)


class Avx512(IntEnum):
    """What becomes of a library's AVX-512 code when it is asked for as Lite does."""

    NO_SWITCH, STAYS_OFF, SWITCHED_ON = range(3)


@lru_cache(maxsize=8)
def avx512_of(library: Library) -> Avx512:
    ((_, ending, code, *_),) = library.process.run(Job(JOB_KERNEL), [_ORDER.pack(_Mode.ASK_FOR_AVX512, 0, 0)])
    return Avx512.NO_SWITCH if ending else Avx512(code)


def has_float16(library: Library) -> bool:
    """Every build registers float16 kernels, but only one with ENABLE_FP16 has their arithmetic."""
    return bool(library.offset_of("ReluFp16"))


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
    def __init__(self, library: Library, op: Kernel) -> None:
        self._library, self._op = library, op
        self._structs = structs = library.oracle.layout.structs
        tensor, base, parameter = structs["TensorC"], structs["OpParameter"].fields, structs[op.struct]
        offsets = [tensor.fields[name].offset for name in TENSOR_FIELDS]
        inference = locate(library, op.shape) if op.shape else 0
        self.job = Job(JOB_KERNEL, 0, inference, (tensor.size, *offsets, tensor.fields["shape_"].length))
        self._parameters = ParameterEncoder(op.struct, parameter)
        # ConvParameter has a thread count of its own, which Lite sets too.
        self._has_own_threads = parameter.fields["thread_num_"].offset != base["thread_num_"].offset
        kernel, env = ([structs[name].functions[each] for each in used] for name, used in INTERFACE.items())
        layout = [
            tensor.fields["category_"].offset,
            base["type_"].offset,
            base["thread_num_"].offset,
            *kernel,
        ]
        layout += [structs["ExecEnv"].size, *env, parameter.size, op.type, *wrapper_offsets(op, structs)]
        self._layout = packer(len(layout), "i").pack(*layout)
        self._has_avx512 = avx512_of(library) == Avx512.SWITCHED_ON
        self._has_float16 = has_float16(library)
        is_reachable = {
            AVX512: self._has_avx512,
            SHARED_WEIGHTS: can_share_weights(op, structs),
            HALF_PRECISION: self._has_float16,
        }
        self.unreachable_rules = frozenset(rule for rule in is_reachable if not is_reachable[rule])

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

    def parameter_slots(self, case: KernelCase) -> dict[Place, Slot]:
        return self._parameters.slots(case.params, len(self._layout) + _CALL.size)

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
        requests = self._first_requests(cases)
        process = self._library.process
        usual = process.hang_ms
        process.hang_ms = max(usual, 250) * (1 + (max(map(len, requests)) * _MS_PER_MIB >> 20) // 250)
        try:
            outcomes = self._run(_Mode.PLAIN, requests)
            succeeded = [
                (request, outcome)
                for case, request, outcome in zip(cases, requests, outcomes, strict=False)
                if case.conditions and outcome.fresh.status == OK
            ]
            with process.untraced():
                self._add_trials(succeeded)
                if self._has_avx512:
                    self._add_avx512(succeeded)
        finally:
            process.hang_ms = usual
        return outcomes

    def _first_requests(self, cases: Sequence[KernelCase]) -> list[bytes]:
        """One batch. Small cases are kept apart from large ones, whose time limit they would get."""
        requests = [self.encode(cases[0])]
        total, is_large = len(requests[0]), len(requests[0]) > _LARGE_REQUEST
        for case in cases[1:]:
            if total > _BATCH_BYTES or (len(request := self.encode(case)) > _LARGE_REQUEST) != is_large:
                break
            requests.append(request)
            total += len(request)
        return requests

    def _run(self, mode: _Mode, requests: Sequence[bytes]) -> list[Outcome]:
        order = _ORDER.pack(mode, 0, 0)
        outcomes: list[Outcome] = []
        for record in self._library.process.run(self.job, [order + request for request in requests]):
            answer = decode_answer(record)
            answer.has_float16 = self._has_float16
            add_answer(outcomes, record[0], answer)
        return outcomes

    def _add_avx512(self, left: Sequence[tuple[bytes, Outcome]]) -> None:
        while left:
            variants = self._run(_Mode.WITH_AVX512, [request for request, _ in left])
            for (_, outcome), variant in zip(left, variants, strict=False):
                cast("KernelAnswer", outcome.fresh).with_avx512 = variant
            left = left[len(variants) :]

    def _add_trials(self, succeeded: Sequence[tuple[bytes, Outcome]]) -> None:
        """The runner stops at each trial that has something to show, and is then asked for the rest."""
        left = [(request, outcome, 0) for request, outcome in succeeded]
        while left:
            orders = [
                _ORDER.pack(_Mode.TRIALS, first, _was_reused(outcome)) + request
                for request, outcome, first in left
            ]
            records = list(self._library.process.run(self.job, orders))
            asked, left = left, left[len(records) :]
            for (request, outcome, _), record in zip(asked, records, strict=False):
                fresh = cast("KernelAnswer", outcome.fresh)
                answer, next_trial = decode_trial(record, _was_reused(outcome))
                if answer:
                    fresh.trials = [*fresh.trials, answer]
                if next_trial is not None:
                    left.append((request, outcome, next_trial))


def _was_reused(outcome: Outcome) -> bool:
    return outcome.reused is not None and outcome.reused.status == OK
