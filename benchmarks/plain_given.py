"""The design that campaigns are measured against: `@given`, and cffi in the same process.

It has the same generators, specs and judge. It is spared the cases that would crash it, and the second,
poisoned call, both of which are to its advantage.
"""

import time
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any

import cffi
from hypothesis import HealthCheck, Phase, given, seed, settings

from nnconform.core.case import Case, Tensor
from nnconform.core.dtypes import DTYPE_NAMES, DTYPES, FORMAT_NAMES, FORMATS, MAX_RANK
from nnconform.core.outcome import DEFER, FATAL, OK, REJECT, Answer, Outcome
from nnconform.domains.shape.judge import judge
from nnconform.engine.runner import Runner
from nnconform.oracles.native.layout import c_declarations
from nnconform.oracles.native.oracle import Oracle
from nnconform.oracles.shape.operator import Operator
from nnconform.strategies.hypothesis_draw import as_strategy, examples
from nnconform.strategies.shape.variations import draw_case

_C_TYPES = {"?": "_Bool", "b": "int8_t", "B": "uint8_t", "h": "int16_t", "H": "uint16_t", "e": "uint16_t"}
_C_TYPES |= {"i": "int32_t", "I": "uint32_t", "q": "int64_t", "Q": "uint64_t", "f": "float", "d": "double"}


class InProcess:
    def __init__(self, oracle: Oracle, ops: list[Operator]) -> None:
        self._ffi, self._structs = cffi.FFI(), oracle.layout.structs
        self._ffi.cdef(c_declarations(Path(oracle.include), (each.header for each in self._structs.values())))
        for op in ops:
            self._ffi.cdef(f"int {op.symbol}(TensorC **, size_t, TensorC **, size_t, void *);")
        self._library = self._ffi.dlopen(oracle.library)

    def _tensor(self, tensor: Tensor, alive: list[Any]) -> Any:
        dtype = DTYPES[tensor.dtype]
        fields = {"data_type_": dtype.id, "format_": FORMATS[tensor.format], "shape_size_": tensor.rank}
        image = self._ffi.new("TensorC *", {**fields, "shape_": list(tensor.shape)})
        alive.append(image)
        if tensor.data is not None and dtype.code != "e":
            alive.append(self._ffi.new(f"{_C_TYPES[dtype.code]}[]", [*tensor.data, 0]))
            image.data_ = alive[-1]
        return image

    def _parameter(self, op: Operator, case: Case, alive: list[Any]) -> Any:
        image = self._ffi.new(f"{op.struct} *")
        for name, value in (case.params or {}).items():
            field = self._structs[op.struct].fields[name]
            if not field.behind:
                *parents, last = field.path.split(".")
                if field.length < 0:
                    alive.append(self._ffi.new(f"{_C_TYPES[field.code]}[]", list(value)))
                    value = self._ffi.cast("void *", alive[-1])
                with suppress(OverflowError):  # cffi has no negative value for an unsigned enum.
                    setattr(reduce(getattr, parents, image), last, value)
        return image

    def call(self, op: Operator, case: Case) -> Answer:
        alive: list[Any] = []
        inputs = [self._tensor(each, alive) if each else self._ffi.NULL for each in case.inputs or ()]
        outputs = [self._ffi.new("TensorC *") for _ in range(case.output_count)]
        parameter = self._parameter(op, case, alive)
        code = getattr(self._library, op.symbol)(inputs, len(inputs), outputs, len(outputs), parameter)
        if code:
            return Answer(DEFER if code == 4 else REJECT, code)
        tensors = tuple(
            Tensor(
                tuple(each.shape_[0 : min(each.shape_size_, MAX_RANK)]),
                DTYPE_NAMES.get(each.data_type_, ""),
                FORMAT_NAMES.get(each.format_, ""),
            )
            for each in outputs[: op.filled_outputs(len(outputs))]
        )
        rewritten = {name: getattr(parameter, name) for name in op.rewrites}
        return Answer(
            OK, 0, tensors, {k: v if isinstance(v, int) else tuple(v) for k, v in rewritten.items()}
        )


def _is_plain(case: Case, outcome: Outcome) -> bool:
    """Whether the in-process call is the same call, and safe."""
    half = any(tensor and tensor.data and tensor.dtype == "float16" for tensor in case.inputs or ())
    whole = case.inputs is not None and case.params is not None and isinstance(case.outputs, int)
    return whole and not half and outcome.fresh.status not in FATAL and outcome.poisoned is None


def cpu_seconds(library: Runner, in_process: InProcess, op: Operator, count: int) -> tuple[int, float]:
    """How many cases `@given` ran, and the CPU time that they took."""

    def generate(draw: Any) -> Any:
        return draw_case(draw, op)

    rehearsed = [case for case, _ in examples(generate, count, op.name)]
    outcomes = library.run(op, rehearsed)
    safe = {repr(case) for case, outcome in zip(rehearsed, outcomes, strict=True) if _is_plain(case, outcome)}
    ran = 0

    @seed(op.name)
    @settings(
        max_examples=count,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(as_strategy(generate))
    def test(example: tuple[Case, list[int]]) -> None:
        nonlocal ran
        case = example[0]
        expectation = op.expect(case)
        if repr(case) in safe:
            judge(op, case, expectation, Outcome(in_process.call(op, case)))
        ran += 1

    started = time.process_time()
    test()
    return ran, time.process_time() - started
