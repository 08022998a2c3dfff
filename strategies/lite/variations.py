"""What is drawn alike for every operator of Lite: the dtype, the threads and an earlier prediction."""

from collections.abc import Callable

from msgspec.structs import replace

from nnconform.core.outcome import OK
from nnconform.oracles.kernel.case import KernelCase, Operand
from nnconform.oracles.lite.case import LiteCase
from nnconform.oracles.lite.operator import PREFIX, LiteOperator
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel import data
from nnconform.strategies.kernel.from_shapes import from_shape_generator

_MOST_THREADS = 4
_THREADED_PERCENT = 25
_RESIZED_PERCENT = 12

GENERATORS: dict[str, data.Generator] = {}
"""Their cases have the schema's fields as `params`."""


def generator(*primitives: str) -> Callable[[data.Generator], data.Generator]:
    def register(function: data.Generator) -> data.Generator:
        GENERATORS.update({PREFIX + primitive: function for primitive in primitives})
        return function

    return register


def _plain_case(draw: Draw, op: LiteOperator, dtype: str) -> KernelCase:
    if own := GENERATORS.get(op.name):
        return own(draw, dtype)
    generate = data.GENERATORS.get(op.kernel.name)
    call = generate(draw, dtype) if generate else from_shape_generator(draw, op.relation.shape, dtype)
    return replace(call, params=op.relation.to_fields(call.params))


def draw_case(draw: Draw, op: LiteOperator) -> LiteCase:
    dtype = draw.choice(op.dtypes) if len(op.dtypes) > 1 and draw.boolean(60) else op.dtypes[0]
    plain = _plain_case(draw, op, dtype)
    case = LiteCase(op.name, plain.params, _with_a_graph_input(plain), plain.outputs, plain.threads)
    if isinstance(plain, LiteCase):
        case.output_types = plain.output_types
    if not case.threads:
        case.threads = draw.integer(2, _MOST_THREADS) if draw.boolean(_THREADED_PERCENT) else 1
    case.threads = min(case.threads, _MOST_THREADS)
    if draw.boolean(_RESIZED_PERCENT):
        earlier = data.resized(draw, case.inputs)
        if op.expect(replace(case, inputs=earlier)).status == OK:
            case.before, case.dynamic = [earlier], draw.boolean()
    return case


def _with_a_graph_input(case: KernelCase) -> list[Operand]:
    """The converter folds a node whose inputs are all constant. And a file cannot hold an empty constant."""
    first, *others = [each if each.data.size else replace(each, constant=False) for each in case.inputs]
    is_folded = all(operand.constant for operand in (first, *others))
    return [replace(first, constant=False) if is_folded else first, *others]
