"""An oracle that is running: its process, and where its functions lie."""

from collections.abc import Sequence
from functools import cached_property
from types import TracebackType
from typing import Self

from nnconform.oracles.native.launch import launch_for
from nnconform.oracles.native.oracle import Oracle
from nnconform.oracles.native.process import INT, JOB_LOOKUP, Job, RunnerProcess

_SEARCHED_TYPES = (*range(512), *range(10000, 10064))


class Library:
    def __init__(self, oracle: Oracle) -> None:
        self.oracle = oracle
        self.process = RunnerProcess(launch_for(oracle))
        self._offsets: dict[str, int] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.close()

    def close(self) -> None:
        self.process.close()

    def _lookup(self, queries: Sequence[tuple[str, int]]) -> list[tuple[int, str]]:
        """The offset and the name of each function, by symbol or by type. 0 is elsewhere, and -1 nowhere."""
        requests = [INT.pack(number) + symbol.encode() + b"\0" for symbol, number in queries]
        return [
            (0 if ending else code, name.decode(errors="replace"))
            for _, ending, code, _, name, _ in self.process.run(Job(JOB_LOOKUP), requests)
        ]

    @cached_property
    def _handed_out(self) -> dict[int, tuple[int, str]]:
        if not self.offset_of("GetInferFunc"):
            return {}
        found = self._lookup([("", number) for number in _SEARCHED_TYPES])
        return dict(zip(_SEARCHED_TYPES, found, strict=False))

    @cached_property
    def registry(self) -> dict[int, tuple[int, str]]:
        """What the library's own `GetInferFunc` gives for each operator type: an offset and maybe a name."""
        return {number: (offset, name) for number, (offset, name) in self._handed_out.items() if offset > 0}

    def hands_out_none(self, number: int) -> bool:
        """Whether it has a `GetInferFunc`, and that gives NULL for this operator type."""
        return number in self._handed_out and self._handed_out[number][0] < 0

    def find(self, symbols: Sequence[str]) -> None:
        """Looks up many symbols in one exchange."""
        found = self._lookup([(symbol, 0) for symbol in symbols])
        self._offsets |= {symbol: max(offset, 0) for symbol, (offset, _) in zip(symbols, found, strict=True)}

    def offset_of(self, symbol: str) -> int:
        if symbol not in self._offsets:
            self.find([symbol])
        return self._offsets[symbol]
