"""An oracle that is running: which operators it has, and a way to call each."""

import time
from collections.abc import Sequence
from functools import cached_property
from types import TracebackType
from typing import Any, Protocol, Self

from nnconform.case import AnyCase
from nnconform.oracles.model_operator import ModelOperator
from nnconform.oracles.native.launch import launch_for
from nnconform.oracles.native.layout import StructLayout
from nnconform.oracles.native.model_function import ModelFunction
from nnconform.oracles.native.operator_types import OPERATOR_TYPES, SEARCHED_TYPES
from nnconform.oracles.native.oracle import Oracle
from nnconform.oracles.native.process import INT, JOB_LOOKUP, Job, RunnerProcess
from nnconform.oracles.native.shape_function import ShapeFunction
from nnconform.oracles.nnacl_operator import Operator
from nnconform.outcome import Outcome


class Function(Protocol):
    """An operator of one library. It takes the kind of case that belongs to that operator."""

    def encode(self, case: Any) -> bytes: ...

    def run_some(self, cases: Sequence[Any]) -> list[Outcome]: ...


class Library:
    def __init__(self, oracle: Oracle) -> None:
        self.oracle = oracle
        self.process = RunnerProcess(launch_for(oracle))
        self._offsets: dict[str, int] = {}
        self._functions: dict[str, ShapeFunction] = {}
        self._models: dict[str, ModelFunction] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.close()

    def close(self) -> None:
        self.process.close()

    def _lookup(self, queries: Sequence[tuple[str, int]]) -> list[tuple[int, str]]:
        """The offset, or 0, and the name of each function asked for by symbol or by operator type."""
        requests = [INT.pack(number) + symbol.encode() + b"\0" for symbol, number in queries]
        return [
            (0 if ending else code, name.decode(errors="replace"))
            for _, ending, code, _, name, _ in self.process.run(Job(JOB_LOOKUP), requests)
        ]

    @cached_property
    def registry(self) -> dict[int, tuple[int, str]]:
        """What the library's own `GetInferFunc` gives for each operator type: an offset and maybe a name."""
        if not self.offset_of("GetInferFunc"):
            return {}
        found = self._lookup([("", number) for number in SEARCHED_TYPES])
        return {number: each for number, each in zip(SEARCHED_TYPES, found, strict=False) if each[0]}

    def find(self, symbols: Sequence[str]) -> None:
        """Looks up many symbols in one exchange."""
        found = self._lookup([(symbol, 0) for symbol in symbols])
        self._offsets |= {symbol: offset for symbol, (offset, _) in zip(symbols, found, strict=True)}

    def offset_of(self, symbol: str) -> int:
        if symbol not in self._offsets:
            self.find([symbol])
        return self._offsets[symbol]

    def locate(self, op: Operator | ModelOperator) -> int:
        """The offset of an operator's function, or 0 if the library itself has none."""
        if (offset := self.offset_of(op.symbol)) or isinstance(op, ModelOperator):
            return offset
        offset, name = self.registry.get(OPERATOR_TYPES.get(op.name, -1), (0, ""))
        return 0 if name else offset

    def has(self, op: Operator | ModelOperator) -> bool:
        return self.locate(op) != 0

    def bind(self, op: Operator, tensor: StructLayout, parameter: StructLayout) -> ShapeFunction:
        return ShapeFunction(self.process, op, self.locate(op), tensor, parameter)

    def _model_function(self, op: ModelOperator) -> ModelFunction:
        if op.name not in self._models:
            self._models[op.name] = ModelFunction(self.process, op, self.oracle.name)
        return self._models[op.name]

    def unreachable_rules(self, op: Operator | ModelOperator) -> set[str]:
        """The rules that no case can test here: the probe's, if the library has none."""
        if isinstance(op, ModelOperator) and not (self.has(op) and self._model_function(op).has_probe):
            return set(op.probe_rules)
        return set()

    def function(self, op: Operator | ModelOperator) -> Function:
        if isinstance(op, ModelOperator):
            return self._model_function(op)
        if op.name not in self._functions:
            structs = self.oracle.layout.structs
            self._functions[op.name] = self.bind(op, structs["TensorC"], structs[op.struct])
        return self._functions[op.name]

    def run(
        self, op: Operator | ModelOperator, cases: Sequence[AnyCase], deadline: float = float("inf")
    ) -> list[Outcome]:
        """An outcome for each case, or for the first ones if hangs take it past the monotonic deadline."""
        function = self.function(op)
        outcomes: list[Outcome] = []
        while len(outcomes) < len(cases) and not (outcomes and time.monotonic() > deadline):
            outcomes += function.run_some(cases[len(outcomes) :])
        return outcomes
