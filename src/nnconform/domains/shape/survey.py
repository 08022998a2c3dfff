"""Finds out which shape functions a library has, and which of them can be tested."""

from collections.abc import Sequence

from nnconform.core.results import Signature
from nnconform.domains.interface import Survey
from nnconform.domains.shape.missing_fields import loss
from nnconform.domains.shape.self_check import confirm_layout
from nnconform.oracles.native.library import Library
from nnconform.oracles.native.oracle import Oracle
from nnconform.oracles.shape.encoding import functions_of, locate
from nnconform.oracles.shape.operator import OPERATORS, Operator
from nnconform.oracles.shape.operator_types import OPERATOR_TYPES, types_of


def survey(library: Library, ops: Sequence[Operator]) -> Survey:
    oracle = library.oracle
    library.find([op.symbol for op in OPERATORS.values()])
    found, testable = Survey(), []
    for op in ops:
        if not locate(library, op):
            found.absent.append(op.name)
        elif types_of(op.name) and all(map(library.hands_out_none, types_of(op.name))):
            found.untested[op.name] = "its GetInferFunc does not hand it out, so Lite cannot call it"
        elif (lost := loss(library, op)).why_untestable:
            found.untested[op.name] = lost.why_untestable
            found.notes.append(f"{op.name} was not tested on {oracle.name}: {lost.why_untestable}.")
        else:
            if lost.note:
                found.notes.append(f"{op.name} was tested in part on {oracle.name}: {lost.note}.")
            _, symbol = library.registry.get(OPERATOR_TYPES.get(op.name, -1), (0, ""))
            found.signatures[op.name] = signature(oracle, op.struct, symbol or op.symbol, op.inputs[0])
            testable.append(op)

    def unasked() -> list[Operator]:
        present = (op for op in OPERATORS.values() if op not in ops and locate(library, op))
        return [op for op in present if not loss(library, op).why_untestable]

    if oracle.is_verified:  # A spot check is enough.
        confirm_layout(library, [op for op in testable if op.family == "core"])
    else:
        confirm_layout(library, testable, unasked)
    found.untested |= _without_spec(library)
    return found


def signature(oracle: Oracle, struct: str, symbol: str, least_inputs: int) -> Signature:
    layout = oracle.layout.structs[struct]
    fields = {name: (field.path, field.code, field.length) for name, field in layout.fields.items()}
    return Signature(
        symbol=symbol, struct=struct, header=layout.header, least_inputs=least_inputs, fields=fields
    )


def _without_spec(library: Library) -> dict[str, str]:
    """The functions that the library registers and that no spec covers."""
    covered = {offset for op in OPERATORS.values() for offset in functions_of(library, op)}
    untested: dict[str, str] = {}
    for number, (offset, name) in library.registry.items():
        if offset not in covered:
            covered.add(offset)
            untested[name.replace("InferShape", "") or f"operator type {number}"] = "it has no spec"
    return dict(sorted(untested.items()))
