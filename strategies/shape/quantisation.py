"""Generators for the conversions to and from quantised and compressed data."""

from collections.abc import Sequence

from nnconform.core.case import Case, OutputSlot, Tensor
from nnconform.core.dtypes import DTYPES, INT32_MAX, INT32_MIN
from nnconform.oracles.shape.specs.quantisation import NUMBER_TYPE_IDS
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, flaw, generator, tensor
from nnconform.strategies.shape.training import SHAPE_FLAWS, operand, shape_operand

_NOT_NUMBER_TYPES = (0, -1, DTYPES["string"].id, 29, 51, 1000, INT32_MAX, INT32_MIN)
_CASTS = (
    *(("float32", "int8"), ("int8", "float32"), ("float32", "uint8"), ("uint8", "float32")),
    *(("int8", "uint8"), ("uint8", "int8"), ("int8", "int8"), ("float16", "int8"), ("int8", "float16")),
)


def _conversion(draw: Draw, casts: Sequence[tuple[str, str]]) -> tuple[Tensor, int]:
    """An input and the id of the type to convert it to."""
    source, target = draw.choice(casts)
    if draw.boolean(15):
        return Tensor(edges.plain_shape(draw, edges.rank(draw)), source), draw.choice(_NOT_NUMBER_TYPES)
    x = tensor(draw, edges.any_shape(draw), edges.NUMBER_DTYPES if draw.boolean(20) else (source,))
    return x, draw.choice(NUMBER_TYPE_IDS) if draw.boolean(12) else DTYPES[target].id


@generator("QuantDtypeCast")
def quant_dtype_cast(draw: Draw) -> Case:
    x, target = _conversion(draw, _CASTS)
    return case(x, srcT_=DTYPES[x.dtype].id, dstT_=target)


@generator("DynamicQuant")
def dynamic_quant(draw: Draw) -> Case:
    x, target = _conversion(draw, (("float32", "int8"), ("float32", "uint8")))
    return case(x, dst_type_=target, symmetric_=draw.boolean())


@generator("FseDecoder")
def fse_decoder(draw: Draw) -> Case:
    broken = flaw(draw, *SHAPE_FLAWS, percent=15)
    dims = operand(draw, broken, 1).shape
    table = (2 ** draw.integer(5, 12),)
    inputs = (
        Tensor((1, edges.size(draw)), "int8"),
        *(Tensor(table, "uint16"), Tensor(table, "uint8"), Tensor(table, "uint16")),
        Tensor((edges.size(draw),), draw.choice(("float32", "float16"))),
        shape_operand(draw, dims, broken),
        Tensor((draw.integer(1, 4),), "uint64"),
    )
    return Case("", {}, inputs, [OutputSlot(dims)])
