"""Finds out which builders a library has. NNRt lists them nowhere, so it is asked to build with each."""

from collections.abc import Sequence

from nnconform.domains.interface import Survey
from nnconform.oracles.native.library import Library
from nnconform.oracles.nnrt.api import ApiCall, Function, public_calls
from nnconform.oracles.nnrt.case import NnrtCase, NnrtTensor
from nnconform.oracles.nnrt.encoding import missing_functions, refused_by
from nnconform.oracles.nnrt.operator import NNRT_OPERATORS, NnrtOperator
from nnconform.strategies.draw import RandomDraw
from nnconform.strategies.nnrt.generator import draw_valid

_SAMPLES = 20
_LONGEST_GAP, _LAST_NUMBER = 16, 1024
"""The search for builders without a spec ends after so many unused numbers, or at that one."""
_COUNTS = [(inputs, outputs) for inputs in range(1, 7) for outputs in range(1, 5)]


def survey(library: Library, ops: Sequence[NnrtOperator]) -> Survey:
    if not ops or not library.offset_of(NnrtOperator.symbol):
        return Survey(absent=[op.name for op in ops])
    has_probe = len(missing_functions(library.process, library.oracle.name)) <= 1
    lacking = _lacking(library, has_probe)
    untested = {f"nnrt operator {number}": "it has no spec" for number in _without_spec(library, has_probe)}
    return Survey(absent=[op.name for op in ops if op.operator_type in lacking], untested=untested)


def _probe_makes(library: Library, number: int) -> bool:
    return refused_by(library.process, [[ApiCall(Function.CreateBuilder, number)]]) == [None]


def _refusing(library: Library, ops: Sequence[NnrtOperator], samples: int) -> list[NnrtOperator]:
    """Those for which AddOperation refuses every valid model."""
    draw = RandomDraw("survey")
    models = [public_calls(draw_valid(draw, op), op.operator_type) for op in ops for _ in range(samples)]
    calls = refused_by(library.process, models, crashes=False)
    return [
        op for at, op in enumerate(ops) if set(calls[at * samples :][:samples]) == {Function.AddOperation}
    ]


def _lacking(library: Library, has_probe: bool) -> set[int]:
    every = list(NNRT_OPERATORS.values())
    refusing = {op.operator_type for op in _refusing(library, _refusing(library, every, 1), _SAMPLES)}
    lacking = {number for number in refusing if not (has_probe and _probe_makes(library, number))}
    # NNRt only ever appends operators. So in a library that has most up to its last, a gap is a broken
    # builder, and its refusals are findings. So are those of a library that builds nothing.
    last = max({op.operator_type for op in every} - lacking, default=0)
    gaps = {number for number in lacking if number < last}
    return set() if not last else lacking if 2 * len(gaps) > last else lacking - gaps


def _bare_model(number: int, inputs: int, outputs: int) -> list[ApiCall]:
    indices = tuple(range(inputs + outputs))
    case = NnrtCase("", [NnrtTensor((1, 1, 1, 1))] * len(indices), indices[:inputs], indices[inputs:], ())
    calls = public_calls(case, number)
    return calls[: [call.function for call in calls].index(Function.AddOperation) + 1]


def _without_spec(library: Library, has_probe: bool) -> list[int]:
    """The operators past ours that the probe has a builder for, or that take a model without parameters."""
    number = last = max(op.operator_type for op in NNRT_OPERATORS.values())
    found = []
    while (number := number + 1) <= min(last + _LONGEST_GAP, _LAST_NUMBER):
        models = [_bare_model(number, *counts) for counts in _COUNTS]
        if (has_probe and _probe_makes(library, number)) or None in refused_by(library.process, models):
            found.append(last := number)
    return found
