"""How Lite's cases and answers are shown."""

from collections.abc import Callable, Mapping
from pathlib import PurePosixPath

from msgspec.structs import replace

from nnconform.core.errors import CannotRun
from nnconform.core.results import Finding, OracleRun
from nnconform.domains.kernel import answers
from nnconform.domains.kernel import text as kernel_text
from nnconform.domains.lite import parser, reproducer, text
from nnconform.domains.presenter import Presenter, Reproducer
from nnconform.oracles.lite.case import LiteCase
from nnconform.oracles.lite.operator import LiteOperator
from nnconform.oracles.native.oracle import LITE_LIBRARY


class LitePresenter(Presenter):
    expected_type, observed_type = answers.Expected, answers.Observed

    def __init__(self, operators: Callable[[], Mapping[str, LiteOperator]]) -> None:
        self._operators = operators

    def _model(self, finding: Finding) -> tuple[LiteOperator, LiteCase]:
        if not (op := self._operators().get(finding.op)):
            raise CannotRun(f"results.json has the unknown operator {finding.op[:80]!r}; upgrade nnconform")
        return op, parser.parse_case(op, self.relevant_case(finding, finding.case))

    def reproducer(self, finding: Finding, oracle: OracleRun) -> Reproducer:
        return reproducer.program(*self._model(finding), finding, needs_a_release=not _is_a_release(oracle))

    def model_files(self, finding: Finding) -> dict[str, bytes]:
        return reproducer.model_files(*self._model(finding))

    def built_against(self, oracle: OracleRun) -> OracleRun:
        library = PurePosixPath(oracle.library)
        if _is_a_release(oracle):
            return replace(oracle, include=str(library.parents[1]))
        if library.name != LITE_LIBRARY:
            library = PurePosixPath(reproducer.RELEASE, "runtime", "lib", LITE_LIBRARY)
        return replace(oracle, include=f"{reproducer.RELEASE}/runtime", library=str(library))

    call_text = staticmethod(text.call_text)
    expected_text = staticmethod(kernel_text.expected_text)
    observed_text = staticmethod(text.observed_text)


def _is_a_release(oracle: OracleRun) -> bool:
    """The wheels have neither the C interface nor its headers."""
    return PurePosixPath(oracle.library).match(f"runtime/lib/{LITE_LIBRARY}")
