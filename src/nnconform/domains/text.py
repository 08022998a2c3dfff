"""The words for values and statuses that all domains share."""

from typing import Any

from nnconform.core.case import Json
from nnconform.core.results import Finding

_LONGEST_LIST = 24
STATUS_WORDS = {"reject": "a refusal", "defer": "a deferral", "unspecified": "anything but a fault"}


def value_text(value: Any) -> str:
    if type(value) is int:
        return str(value)
    if isinstance(value, list):
        more = [f"... {len(value)} in all"] if len(value) > _LONGEST_LIST else []
        return f"[{', '.join([*map(value_text, value[:_LONGEST_LIST]), *more])}]"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.8g}"
    return "NULL" if value is None else str(value)


def failure_text(observed: Json) -> str:
    """An answer other than a success."""
    if (status := observed["status"]) in ("reject", "defer"):
        return f"{STATUS_WORDS[status]} (code {observed['code']})"
    text = {"crash": "a crash", "memory": "a stray memory access", "hang": "a hang"}[status]
    return text + (f" ({observed['cause']})" if observed.get("cause") else "")


def sanitizer_check(finding: Finding) -> str:
    return finding.location.check if finding.location else ""


def sanitizer_remark(finding: Finding) -> str:
    """Follows the observed answer, which may itself be right."""
    check = sanitizer_check(finding)
    return check and f", with a sanitizer's report: {check}"
