"""Finds out which kernels a library has, and which of them can be tested."""

from collections.abc import Sequence
from functools import lru_cache
from typing import cast

from nnconform.core.errors import BadParameter
from nnconform.domains.interface import Survey
from nnconform.domains.kernel.untested_code import notes_on_untested_code
from nnconform.domains.shape.survey import signature
from nnconform.oracles.kernel.answer import KernelAnswer
from nnconform.oracles.kernel.encoding import INTERFACE, KernelFunction, registered
from nnconform.oracles.kernel.operator import KERNELS, PREFIX, Kernel
from nnconform.oracles.kernel.operator_types import TYPE_NAMES
from nnconform.oracles.native.library import Library
from nnconform.oracles.shape.encoding import locate
from nnconform.strategies.draw import RandomDraw, TapeDraw
from nnconform.strategies.kernel.variations import draw_case


@lru_cache(maxsize=256)
def entry_point(library: Library, op: Kernel) -> int:
    """Where the Compute of the kernel's simplest case lies."""
    (outcome,) = KernelFunction(library, op).run_some([draw_case(TapeDraw([]), op)])
    return cast("KernelAnswer", outcome.fresh).entry_point


def survey(library: Library, ops: Sequence[Kernel]) -> Survey:
    oracle, found, types = library.oracle, Survey(), registered(library)
    has_all = bool(types and library.offset_of("CreateKernel"))
    for op in ops:
        # A library that is built against another has only the kernels that it replaces.
        is_present = op.type in types and (
            has_all or (not why_untestable(library, op) and entry_point(library, op))
        )
        if not is_present:
            found.absent.append(op.name)
        elif reason := why_untestable(library, op):
            found.untested[op.name] = reason
            found.notes.append(f"{op.name} was not tested on {oracle.name}: {reason}.")
        else:
            symbol = op.shape.symbol if op.shape and not types[op.type] else "GetInferFunc"
            found.signatures[op.name] = signature(oracle, op.struct, symbol, op.input_counts[0])
            if op.wrapper:
                found.signatures[op.wrapper.struct] = signature(oracle, op.wrapper.struct, symbol, 0)
    for number in sorted(types.keys() - {op.type for op in KERNELS.values()}) if has_all else ():
        found.untested[PREFIX + TYPE_NAMES.get(number, str(number))] = "it has no spec"
    if has_all and found.signatures:
        found.notes += notes_on_untested_code(library)
    return found


def why_untestable(library: Library, op: Kernel) -> str:
    layout = library.oracle.layout
    for struct in (*INTERFACE, op.struct, *([op.wrapper.struct] if op.wrapper else [])):
        if struct in layout.unreadable:
            return f"{layout.unreadable[struct]}; pass complete headers with --include"
    if library.oracle.is_verified:
        return ""
    if op.is_inferred and not registered(library)[op.type] and not (op.shape and locate(library, op.shape)):
        return "the library has the kernel, but not its shape function"
    draw = RandomDraw(op.name)
    try:
        function = KernelFunction(library, op)
        for _ in range(20):
            function.encode(draw_case(draw, op))
    except KeyError as error:
        return f"the headers lack the field {error.args[0]}, which the runner needs; restore it"
    except BadParameter as error:
        return (
            f"{op.struct} differs from the one that its spec is for ({error}); restore it, or adapt the spec"
        )
    return ""
