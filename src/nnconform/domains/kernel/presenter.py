"""How kernel cases and their answers are shown."""

from collections.abc import Callable, Mapping

from nnconform.core.case import Json
from nnconform.core.errors import CannotRun
from nnconform.core.results import Finding, OracleRun
from nnconform.domains.kernel import answers, parser, reproducer, text
from nnconform.domains.presenter import Presenter, Reproducer
from nnconform.oracles.kernel.operator import Kernel


class KernelPresenter(Presenter):
    expected_type, observed_type = answers.Expected, answers.Observed

    def __init__(self, operators: Callable[[], Mapping[str, Kernel]]) -> None:
        self._operators = operators

    def relevant_case(self, finding: Finding, case: Json) -> Json:
        if not (trial := finding.observed.get("trial")):
            case = {name: value for name, value in case.items() if name != "conditions"}
        return case if trial and trial.get("with_earlier_calls") else super().relevant_case(finding, case)

    def reproducer(self, finding: Finding, oracle: OracleRun) -> Reproducer:
        if not (op := self._operators().get(finding.op)):
            raise CannotRun(f"results.json has the unknown operator {finding.op[:80]!r}; upgrade nnconform")
        case = parser.parse_case(op, self.relevant_case(finding, finding.case))
        return reproducer.reproducer(op, case, finding, oracle)

    call_text = staticmethod(text.call_text)
    expected_text = staticmethod(text.expected_text)
    observed_text = staticmethod(text.observed_text)
