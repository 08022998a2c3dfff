"""Generators for Cast and the quantising conversions."""

from nnconform.core.dtypes import DTYPES
from nnconform.oracles.kernel.case import KernelCase, Operand
from nnconform.oracles.lite.case import LiteCase, OutputType
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel.data import (
    any_shape,
    case,
    given,
    length,
    numbers,
    with_specials,
)
from nnconform.strategies.kernel.operands import wide_integers
from nnconform.strategies.lite.quantiser import calibrated, quantised, reaching_the_ends
from nnconform.strategies.lite.variations import generator

_TARGETS = ("float32", "int32", "bool")
_OTHER_TARGETS = ("int64", "float16", "uint8", "int8", "int16", "float16")


@generator("Cast", grows=True)
def cast(draw: Draw, dtype: str) -> KernelCase:
    x = numbers(draw, any_shape(draw), dtype)
    if dtype == "float32":
        x = with_specials(draw, x, (0, -0.0, 0.5, 255.9, 2.0**24 + 2, -2e9, 1e-9), 40)
    elif dtype in ("int32", "int64") and draw.boolean(40):
        x = wide_integers(draw, x)
    return case(x, given([DTYPES[draw.choice(_OTHER_TARGETS if draw.boolean(25) else _TARGETS)].id]))


@generator("QuantDTypeCast")
def quant_dtype_cast(draw: Draw, dtype: str) -> KernelCase:
    source, target = draw.choice((("float32", "int8"), ("int8", "float32"), ("int8", "int8")))
    real = numbers(draw, any_shape(draw, 1, 6), "float32", *draw.choice(((-2, 2), (0, 6), (-90, 10))))
    x = reaching_the_ends(draw, quantised(real, (calibrated(draw, real.data),))) if source == "int8" else real
    quant = (calibrated(draw, real.data, draw.choice((1, 2, 0.5))),) if target == "int8" else ()
    fields = {"src_t": DTYPES[source].id, "dst_t": DTYPES[target].id}
    return LiteCase("", fields, [x], threads=0, output_types=[OutputType(target, quant)])


@generator("DynamicQuant")
def dynamic_quant(draw: Draw, dtype: str) -> KernelCase:
    dims = (draw.integer(1, 5), draw.integer(500, 1500) if draw.boolean(20) else length(draw) + 1)
    x = numbers(draw, dims, dtype).data.copy()
    x.flat[0], x.flat[-1] = draw.choice(((-3, 2.5), (7, -0.5), (0.5, -4)))
    return case(Operand(x, dtype), symmetric=draw.boolean(), dst_type=DTYPES["int8"].id)
