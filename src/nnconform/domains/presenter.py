"""How a domain's cases and answers are shown. All is made from results.json, so it takes JSON."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

from nnconform.core.case import Json
from nnconform.core.results import Finding, OracleRun
from nnconform.domains.marks import differing_elements, to_html, with_marked_elements


class Reproducer(NamedTuple):
    templates: Path
    """The folder with program.c.jinja and program.cc.jinja."""
    values: Json
    system_headers: Sequence[str] = ()


class Presenter(ABC):
    expected_type: object
    observed_type: object
    """msgspec types. A stored answer that converts to its type can be shown."""

    @abstractmethod
    def call_text(self, case: Json) -> str: ...

    @abstractmethod
    def expected_text(self, expected: Json) -> str: ...

    @abstractmethod
    def observed_text(self, observed: Json) -> str: ...

    def marked_answers(self, expected: Json, observed: Json) -> tuple[Markup, Markup]:
        """Both texts as HTML, with the parts that differ marked."""
        if wrong := differing_elements(expected, observed):
            expected, observed = with_marked_elements(expected, wrong), with_marked_elements(observed, wrong)
        return to_html(self.expected_text(expected)), to_html(self.observed_text(observed))

    def relevant_case(self, finding: Finding, case: Json) -> Json:
        """Only a finding on reuse is about the earlier calls. Any other is about the last, made afresh."""
        is_reuse = finding.rule.partition("-")[0] == "reuse"
        return {name: value for name, value in case.items() if is_reuse or name != "before"}

    @abstractmethod
    def reproducer(self, finding: Finding, oracle: OracleRun) -> Reproducer: ...

    def built_against(self, oracle: OracleRun) -> OracleRun:
        """The oracle with the headers and the library that a reproducer needs."""
        return oracle

    def model_files(self, finding: Finding) -> dict[str, bytes]:
        """A model with its inputs and right outputs, by file name. Empty where a case is no model."""
        return {}
