"""Finds out which shape functions a library has, and which of them can be tested."""

from collections.abc import Sequence

from nnconform.core.errors import BadParameter
from nnconform.core.results import Signature
from nnconform.domains.interface import Survey
from nnconform.domains.shape.self_check import confirm_layout
from nnconform.oracles.native.library import Library
from nnconform.oracles.native.oracle import Oracle
from nnconform.oracles.shape.encoding import ShapeFunction, locate
from nnconform.oracles.shape.operator import OPERATORS, Operator
from nnconform.strategies.draw import RandomDraw
from nnconform.strategies.edges import GENERATORS


def survey(library: Library, ops: Sequence[Operator]) -> Survey:
    oracle = library.oracle
    library.find([op.symbol for op in OPERATORS.values()])
    found, testable = Survey(), []
    for op in ops:
        if not locate(library, op):
            found.absent.append(op.name)
        elif not oracle.is_verified and (reason := _why_untestable(library, op)):
            found.untested[op.name] = reason
            found.notes.append(f"{op.name} was not tested on {oracle.name}: {reason}.")
        else:
            found.signatures[op.name] = _signature(oracle, op)
            testable.append(op)
    # A verified release needs only a spot check.
    confirm_layout(library, [op for op in testable if not oracle.is_verified or op.family == "core"])
    found.untested |= _without_spec(library)
    return found


def _why_untestable(library: Library, op: Operator) -> str | None:
    layout = library.oracle.layout
    if op.struct in layout.unreadable:
        return f"{layout.unreadable[op.struct]}; pass complete headers with --include"
    draw = RandomDraw(op.name)
    cases = [GENERATORS[op.name](draw) for _ in range(40)]
    used = {*op.rewrites, *(name for case in cases for name in case.params or ())}
    if missing := sorted(used - layout.structs[op.struct].fields.keys()):
        return f"{op.struct} has no field {missing[0]}, which its spec needs; restore it, or adapt the spec"
    function = ShapeFunction(library, op)
    try:
        for case in cases:
            function.encode(case)
    except BadParameter as error:
        return (
            f"{op.struct} differs from the one that its spec is for ({error}); restore it, or adapt the spec"
        )
    return None


def _signature(oracle: Oracle, op: Operator) -> Signature:
    layout = oracle.layout.structs[op.struct]
    fields = {name: (field.path, field.code, field.length) for name, field in layout.fields.items()}
    return Signature(
        symbol=op.symbol, struct=op.struct, header=layout.header, least_inputs=op.inputs[0], fields=fields
    )


def _without_spec(library: Library) -> dict[str, str]:
    """The functions that the library registers and that no spec covers."""
    covered = {locate(library, op) for op in OPERATORS.values()}
    untested: dict[str, str] = {}
    for number, (offset, name) in library.registry.items():
        if offset not in covered:
            covered.add(offset)
            untested[name.replace("InferShape", "") or f"operator type {number}"] = "it has no spec"
    return dict(sorted(untested.items()))
