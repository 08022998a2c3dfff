"""Reproducers for a page, compressed so that the browser unpacks each finding's on their own.

Reproducers differ in a few lines, so each is compressed as the continuation of a primer: the first of its
sort. The browser joins the primer's bytes to the finding's, inflates them, and keeps the last line.
"""

import base64
import io
import shlex
import zipfile
import zlib
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import msgspec

from nnconform.core.errors import CannotRun
from nnconform.core.outcome import FATAL
from nnconform.core.results import Finding, Results
from nnconform.core.tiers import Tier, tier_of
from nnconform.domains import domain_of, presenter_of
from nnconform.reports import repro

_LEVEL = 5
_LARGEST_CASE = 20_000
"""In bytes of JSON, below the top tier. Each of the four forms repeats the case's data."""


class Pack(NamedTuple):
    primer: int
    data: str


class Packs(NamedTuple):
    primers: list[str]
    of: dict[tuple[str, str], Pack]
    """By oracle and id."""


def _text(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _model_forms(finding: Finding) -> dict[str, str]:
    """For a case that is a model: "ms" lists its files, and "zip" holds them if they are small."""
    try:
        files = presenter_of(finding.op).model_files(finding)
    except CannotRun:
        return {}  # The other forms say why.
    if not files:
        return {}
    options = ["--from=DIR", f"--oracle={finding.oracle}", "--format=ms", "--output=model"]
    lines = [f"{name}: {len(content):,} bytes" for name, content in files.items()]
    lines += ["", f"To write them: {shlex.join(['nnconform', 'repro', finding.id, *options])}"]
    forms = {"ms": "\n".join(lines)}
    if sum(map(len, files.values())) <= _LARGEST_CASE:
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
            for name, content in files.items():
                writer.writestr(name, content)
        forms["zip"] = _text(archive.getvalue())
    return forms


def pack_reproducers(results: Results, findings: Iterable[Finding]) -> Packs:
    oracles = {oracle.name: oracle for oracle in results.oracles}
    packs = Packs([], {})
    primed: dict[Hashable, tuple[int, Any]] = {}
    for finding in findings:
        size = len(msgspec.json.encode([finding.case, finding.earlier_cases]))
        if size > _LARGEST_CASE and tier_of(finding) is not Tier.ORDINARY:
            continue
        line = msgspec.json.encode(repro.render_all(finding, oracles[finding.oracle]) | _model_forms(finding))
        sort = (domain_of(finding.op).name, finding.kind in FATAL, bool(finding.earlier_cases))
        if sort not in primed:
            primer = zlib.compressobj(_LEVEL)
            primed[sort] = len(packs.primers), primer
            packs.primers.append(_text(primer.compress(line + b"\n") + primer.flush(zlib.Z_SYNC_FLUSH)))
        number, stream = primed[sort][0], primed[sort][1].copy()
        packs.of[finding.oracle, finding.id] = Pack(number, _text(stream.compress(line) + stream.flush()))
    return packs
