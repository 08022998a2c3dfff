"""The lines and branches that a run reached in a library built with --coverage."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from nnconform.core.errors import CannotRun
from nnconform.core.results import FileCoverage
from nnconform.oracles.native.oracle import Oracle
from nnconform.oracles.native.toolchain import find_tool

_LINE = re.compile(r"\s*(?P<count>[\d#=-]+)\*?:\s*(?P<line>\d+):(?P<text>.*)")
_BRANCH = re.compile(r"branch\s+(?P<number>\d+) (?:taken (?P<count>\d+)|never)")


def read_coverage(oracle: Oracle) -> list[FileCoverage]:
    purpose = "to read the library's coverage"
    if oracle.binary.by_clang:
        gcov = [find_tool("llvm-cov", "llvm", purpose), "gcov"]
    else:
        gcov = [find_tool("gcov", "gcc", purpose)]
    files: dict[str, dict[tuple[int, int], bool]] = {}
    for original in map(Path, oracle.binary.gcov_files):
        notes = original.with_suffix(".gcno")
        if not notes.exists():
            raise CannotRun(f"{notes} is missing; keep the .gcno files where the compiler wrote them")
        counters = Path(oracle.counters, *original.parts[original.is_absolute() :])
        counters.parent.mkdir(parents=True, exist_ok=True)
        counters.with_suffix(".gcno").write_bytes(notes.read_bytes())
        command: list[str | Path] = [*gcov, "-b", "-c", "-t", counters]
        listing = subprocess.run(command, capture_output=True, text=True, errors="replace", cwd=notes.parent)
        for file, place, reached in _places(listing.stdout):
            places = files.setdefault(file, {})
            places[place] = places.get(place, False) or reached
    if not files:
        raise CannotRun(f"{gcov[0]} read no coverage; it needs the sources, and the compiler's own version")
    return [
        FileCoverage(
            file=file,
            lines=sum(branch < 0 for _, branch in places),
            lines_missed=sorted(line for (line, branch), hit in places.items() if branch < 0 and not hit),
            branches=sum(branch >= 0 for _, branch in places),
            branches_missed=sorted(place for place, hit in places.items() if place[1] >= 0 and not hit),
        )
        for file, places in sorted(files.items())
    ]


def _places(listing: str) -> Iterator[tuple[str, tuple[int, int], bool]]:
    """Each line, as branch -1, and each branch of a gcov listing, with whether it was reached."""
    file, line = "", 0
    for text in listing.splitlines():
        if branch := _BRANCH.match(text):
            yield file, (line, int(branch["number"])), int(branch["count"] or 0) > 0
        elif source := _LINE.match(text):
            line = int(source["line"])
            if line == 0 and source["text"].startswith("Source:"):
                file = source["text"].removeprefix("Source:")
            elif source["count"] != "-":
                yield file, (line, -1), source["count"].isdigit()
