"""Writes a run's folder: its results and their page."""

from pathlib import Path

from nnconform.core.results import Results
from nnconform.files.store import PAGE, is_our_page, save_results, write_file


def save_report(folder: Path, results: Results) -> None:
    from nnconform.reports.html import render  # Workers and `check` have no use for the template engine.

    save_results(folder, results)
    write_file(folder / PAGE, render(results), is_our_page)
