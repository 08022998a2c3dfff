"""The HTML report, and the page that compares two runs. Each is one file that opens offline."""

import base64
import gzip
import hashlib
import json
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
from markupsafe import Markup

from nnconform.core.divergence import KINDS
from nnconform.core.errors import CannotRun, printable
from nnconform.core.results import Finding, Results
from nnconform.core.tiers import Tier
from nnconform.domains import domain_of
from nnconform.domains.text import sanitizer_remark
from nnconform.reports import overview, repro
from nnconform.reports.diff import Comparison
from nnconform.reports.timeline import HEIGHT, WIDTH, timeline
from nnconform.reports.wording import wording

_PAGE = Path(__file__).with_name("page")


def _visible(value: Any) -> Any:
    """Spells out control and direction characters, which could hide or reorder text."""
    return printable(value) if type(value) is str and not value.isprintable() else value


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.3g} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_PAGE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        finalize=_visible,
    )
    environment.filters |= {
        "place": overview.place_text,
        "state": overview.state_of,
        "counted": overview.counted,
        "duration": _duration,
        "breakable": lambda name: Markup("<wbr>").join(re.split("(?<===)|(?=[@/])", printable(name))),
        "number": "{:,}".format,
        "link": lambda name: f"#{quote(printable(name))}",
    }
    script = (_PAGE / "report.js").read_text("utf-8")
    environment.globals |= {
        "overview": overview,
        "domain_of": domain_of,
        "wording": wording,
        "sanitizer_remark": sanitizer_remark,
        "Tier": Tier,
        "KINDS": KINDS,
        "style": Markup((_PAGE / "report.css").read_text("utf-8")),
        "script": Markup(script),
        "script_hash": Markup(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()),
    }
    return environment


def _packed_reproducers(results: Results, findings: Iterable[Finding]) -> str:
    """Reproducers differ in a few lines each, so gzip makes them some twenty times smaller."""
    oracles = {oracle.name: oracle for oracle in results.oracles}
    by_id: dict[str, dict[str, dict[str, str]]] = {}
    for finding in sorted(findings, key=lambda each: (each.id, each.known)):
        texts = by_id.setdefault(printable(finding.id), {}).setdefault(printable(finding.oracle), {})
        for form in repro.FORMATS:
            try:
                texts[form] = repro.render(finding, oracles[finding.oracle], form)
            except CannotRun as error:
                texts[form] = f"Not available: {error.line}"
    return base64.b64encode(gzip.compress(json.dumps(by_id).encode(), 6, mtime=0)).decode()


def render(results: Results) -> str:
    return (
        _templates()
        .get_template("report.html.jinja")
        .render(
            results=results,
            groups=overview.grouped(results.findings),
            plot=timeline(results),
            plot_size=(WIDTH, HEIGHT),
            reproducers=_packed_reproducers(results, results.findings),
        )
    )


def render_comparison(comparison: Comparison) -> str:
    return (
        _templates()
        .get_template("diff.html.jinja")
        .render(
            comparison=comparison,
            reproducers=_packed_reproducers(comparison.after, comparison.new),
        )
    )
