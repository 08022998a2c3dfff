"""Finds out whether a runtime can be driven, which operators it has, and if its memory can be guarded."""

import re
from collections.abc import Sequence
from typing import cast

import numpy as np

from nnconform.core.errors import CannotRun
from nnconform.core.outcome import OK, REJECT
from nnconform.domains.interface import Survey
from nnconform.domains.kernel.untested_code import notes_on_avx512
from nnconform.domains.lite.text import observed_text
from nnconform.oracles.kernel.case import Operand
from nnconform.oracles.lite.case import LiteCase, OutputType
from nnconform.oracles.lite.encoding import LiteFunction, request, run_all
from nnconform.oracles.lite.operator import PREFIX, LiteOperator
from nnconform.oracles.lite.runtime import BUILD, LiteAnswer, require_interface
from nnconform.oracles.lite.untested import UNTESTED
from nnconform.oracles.native.library import Library
from nnconform.strategies.draw import TapeDraw
from nnconform.strategies.lite.variations import draw_case

_NO_KERNEL = re.compile(
    r"Unsupported parameter type|FindBackendKernel return nullptr|PopulateParameter return null"
)


def survey(library: Library, ops: Sequence[LiteOperator]) -> Survey:
    require_a_runtime(library)
    found = Survey(untested={PREFIX + primitive: why for primitive, why in UNTESTED.items()})
    simplest = [LiteFunction(library, op).encode(draw_case(TapeDraw([]), op)) for op in ops]
    answers = _answers(library, simplest)
    found.absent = [op.name for op, answer in zip(ops, answers, strict=True) if has_no_kernel(answer)]
    if not _is_pool_replaced(library):
        found.notes.append(
            f"{library.oracle.name} hides its memory pool, so its buffers are poisoned, "
            "but a stray access of a few bytes may go unseen."
        )
    found.notes += notes_on_avx512(library, "cases")
    return found


def has_no_kernel(answer: LiteAnswer) -> bool:
    """A kernel that refuses a node says why before the scheduler does."""
    is_refused = answer.status == REJECT and answer.stage == BUILD
    return is_refused and bool(answer.errors and _NO_KERNEL.search(answer.errors[0]))


def _answers(library: Library, requests: Sequence[bytes]) -> list[LiteAnswer]:
    return [cast("LiteAnswer", each.fresh) for each in run_all(library, requests)]


def _addition(library: Library) -> LiteAnswer:
    """Operands that broadcast both ways, so that the kernel needs memory of its own."""
    inputs = [Operand(np.ones(shape, np.float32), "float32") for shape in ((2, 1), (1, 2))]
    (answer,) = _answers(library, [request(LiteCase("lite.AddFusion", {}, inputs), [OutputType("float32")])])
    return answer


def require_a_runtime(library: Library) -> None:
    """A build may have been cut down to some operators, but it has to read a model."""
    require_interface(library)
    if (answer := _addition(library)).status != OK and not has_no_kernel(answer):
        raise CannotRun(
            f"{library.oracle.name} cannot run a .ms model of one addition: {observed_text(answer.to_json())}"
        )


def _is_pool_replaced(library: Library) -> bool:
    answer = _addition(library)
    return answer.status != OK or answer.is_pool_replaced
