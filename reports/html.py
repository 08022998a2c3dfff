"""The HTML report, and the page that compares two runs. Each is one file that opens offline."""

import base64
import hashlib
import re
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import jinja2
from markupsafe import Markup

from nnconform.core.divergence import KINDS
from nnconform.core.errors import printable, some
from nnconform.core.results import REACHES, Results
from nnconform.core.templates import template_environment
from nnconform.core.tiers import Tier, tier_of
from nnconform.domains import domain_of, presenter_of
from nnconform.domains.marks import differing_elements
from nnconform.domains.text import sanitizer_remark, value_text
from nnconform.reports import advice, builds, causes, evidence, overview, timeline, wording
from nnconform.reports.diff import Comparison, State
from nnconform.reports.packing import pack_reproducers
from nnconform.reports.picture import picture

_PAGE = Path(__file__).with_name("page")
_SCRIPTS = ("address.js", "reproducers.js", "filters.js", "links.js")


def _visible(value: Any) -> Any:
    """Spells out control and direction characters, which could hide or reorder text."""
    return printable(value) if type(value) is str and not value.isprintable() else value


def _link(name: str, **query: str) -> str:
    """To a part of the page. With a query, that takes the place of the reader's filters."""
    fragment = f"#{quote(printable(name), '/:')}"
    return (
        f"?{urlencode({key: value for key, value in query.items() if value})}{fragment}"
        if query
        else fragment
    )


@cache
def _templates() -> jinja2.Environment:
    environment = template_environment(_PAGE, autoescape=True, finalize=_visible)
    environment.filters |= {
        "place": wording.place_text,
        "standing": causes.counted_as,
        "counted": wording.counted,
        "duration": overview.duration,
        "breakable": lambda name: Markup("<wbr>").join(re.split("(?===|[@/])", printable(name))),
        "share": lambda part, whole: f"{part / whole:.0%}" if whole else "none",
        "quoted": advice.quoted,
        "some": some,
        "value": value_text,
        "number": "{:,}".format,
        "link": _link,
    }
    environment.globals |= {
        "advice": advice,
        "builds": builds,
        "causes": causes,
        "evidence": evidence,
        "overview": overview,
        "timeline": timeline,
        "domain_of": domain_of,
        "presenter_of": presenter_of,
        "wording": wording,
        "differing_elements": differing_elements,
        "picture": picture,
        "sanitizer_remark": sanitizer_remark,
        "Tier": Tier,
        "tier_of": tier_of,
        "KINDS": KINDS,
        "REACHES": REACHES,
        "style": Markup((_PAGE / "report.css").read_text("utf-8")),
    }
    return environment


def page(template: str, *own_scripts: str, **values: Any) -> str:
    """`own_scripts` are the names of files that follow the common script."""
    script = "\n".join((_PAGE / name).read_text("utf-8") for name in (*_SCRIPTS, *own_scripts))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return (
        _templates()
        .get_template(template)
        .render({"script": Markup(script), "script_hash": Markup(digest)} | values)
    )


def render(results: Results) -> str:
    results = builds.without_unproven_fixes(results)
    packs = pack_reproducers(results, results.findings)
    return page("report.html.jinja", results=results, packs=packs)


def render_comparison(comparison: Comparison, reports: tuple[str, str] = ("", "")) -> str:
    """`reports` are the paths from this page to those of the two runs, if they have any."""
    added = [*comparison.of(State.NEW), *comparison.of(State.UNADOPTED)]
    packs = pack_reproducers(comparison.after, [change.finding for change in added])
    return page("diff.html.jinja", comparison=comparison, packs=packs, reports=list(map(quote, reports)))
