"""The HTML report, and the page that compares two runs. Each is one file that opens offline."""

import base64
import hashlib
import re
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
from markupsafe import Markup

from nnconform.core.divergence import KINDS
from nnconform.core.errors import printable, some
from nnconform.core.results import Results
from nnconform.core.templates import template_environment
from nnconform.core.tiers import Tier
from nnconform.core.wrong_elements import wrong_elements
from nnconform.domains import domain_of
from nnconform.domains.text import sanitizer_remark, value_text
from nnconform.reports import causes, overview, timeline, wording
from nnconform.reports.diff import Comparison
from nnconform.reports.packing import pack_reproducers
from nnconform.reports.picture import picture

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
    environment = template_environment(_PAGE, autoescape=True, finalize=_visible)
    environment.filters |= {
        "place": wording.place_text,
        "state": causes.state_of,
        "counted": wording.counted,
        "duration": _duration,
        "breakable": lambda name: Markup("<wbr>").join(re.split("(?===|[@/])", printable(name))),
        "share": lambda part, whole: f"{part / whole:.0%}" if whole else "none",
        "some": some,
        "value": value_text,
        "number": "{:,}".format,
        "link": lambda name: f"#{quote(printable(name), '/:')}",
    }
    script = (_PAGE / "report.js").read_text("utf-8")
    environment.globals |= {
        "causes": causes,
        "overview": overview,
        "timeline": timeline,
        "domain_of": domain_of,
        "wording": wording,
        "wrong_elements": wrong_elements,
        "picture": picture,
        "sanitizer_remark": sanitizer_remark,
        "Tier": Tier,
        "KINDS": KINDS,
        "style": Markup((_PAGE / "report.css").read_text("utf-8")),
        "script": Markup(script),
        "script_hash": Markup(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()),
    }
    return environment


def page(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values)


def render(results: Results) -> str:
    packs = pack_reproducers(results, results.findings)
    return page("report.html.jinja", results=results, packs=packs)


def render_comparison(comparison: Comparison) -> str:
    packs = pack_reproducers(comparison.after, [*comparison.new, *comparison.unadopted])
    return page("diff.html.jinja", comparison=comparison, packs=packs)
