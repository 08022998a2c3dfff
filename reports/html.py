"""The HTML report."""

import html

from nnconform.reports.terminal import summary
from nnconform.results import Results


def render(results: Results) -> str:
    text = html.escape("\n".join(summary(results)))
    return (
        f'<!doctype html><meta name="generator" content="nnconform"><title>nnconform</title><pre>{text}</pre>'
    )
