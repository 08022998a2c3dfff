"""A campaign's progress: one live line on a terminal, and plain lines elsewhere."""

import shutil
from typing import TextIO

from nnconform.core.errors import printable
from nnconform.core.results import Finding, Results

_CLEAR_LINE = "\r\x1b[K"


class Progress:
    def __init__(self, stream: TextIO) -> None:
        self._stream, self._live = stream, stream.isatty()
        self._next_line_at = 2.0

    def found(self, finding: Finding) -> None:
        self.clear()
        print(printable(f"new: {finding.id} on {finding.oracle}"), file=self._stream, flush=True)

    def tick(self, results: Results) -> None:
        counts = [count for run in results.operators for count in run.rules.values()]
        new = len(results.new_findings)
        rate, known = results.cases / max(results.seconds, 0.1), len(results.findings) - new
        line = (
            f"{results.seconds:.0f} s: {results.cases:,} cases, {rate:,.0f}/s, "
            f"{sum(map(bool, counts))}/{len(counts)} rules reached, {new} new, {known} known"
        )
        if edges := sum(oracle.edges[-1][1] for oracle in results.oracles if oracle.edges):
            line += f", {edges:,} edges"
        if self._live:
            print(
                _CLEAR_LINE + line[: shutil.get_terminal_size().columns - 1],
                end="",
                file=self._stream,
                flush=True,
            )
        elif results.seconds >= self._next_line_at:
            print(line, file=self._stream, flush=True)
            self._next_line_at = results.seconds + min(results.seconds, 60)

    def clear(self) -> None:
        if self._live:
            print(_CLEAR_LINE, end="", file=self._stream, flush=True)
