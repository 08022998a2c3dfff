"""Conversions to and from quantised and compressed data."""

from collections.abc import Container, Sequence

from nnconform.core.case import Tensor
from nnconform.core.dtypes import DTYPE_NAMES, INT32S, MAX_RANK, sized
from nnconform.core.expectation import ANY
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import operator
from nnconform.oracles.shape.rules import CONVENTION
from nnconform.oracles.shape.specs.training import Rules, stored_outputs

NUMBER_TYPE_IDS = range(30, 51)

_CONVERSION_RULES: Rules = {
    "shape": "The shape is the input's.",
    "not-a-number-type": Rule("A target that is not the id of a number type is refused.", "NNACL's TypeIdC"),
    "other-dtype": Rule("Types that quantisation does not use may be refused.", CONVENTION),
}


def _convert(call: Call, field: str, sources: Container[str], targets: Container[str]) -> Sequence[Tensor]:
    (x,) = call.inputs
    call.require("not-a-number-type", call.param(field) in NUMBER_TYPE_IDS)
    dtype = DTYPE_NAMES.get(call.param(field), ANY)
    call.may_refuse("other-dtype", sized(x.dtype) not in sources or sized(dtype) not in targets)
    return [x.like(dtype=dtype)]


@operator(
    "QuantDtypeCast",
    struct="QuantDtypeCastParameter",
    inputs=1,
    authority="Lite's schema for QuantDTypeCast; ONNX QuantizeLinear and DequantizeLinear",
    shared=("empty-input", "reuse-at-another-rank"),
    rules=_CONVERSION_RULES,
)
def quant_dtype_cast(call: Call) -> Sequence[Tensor]:
    usual = ("float32", "float16", "int8", "uint8")
    return _convert(call, "dstT_", usual, usual)


@operator(
    "DynamicQuant",
    struct="DynamicQuantParameter",
    inputs=1,
    authority="Lite's schema for DynamicQuant; ONNX DynamicQuantizeLinear",
    shared=("empty-input", "reuse-at-another-rank"),
    rules=_CONVERSION_RULES,
)
def dynamic_quant(call: Call) -> Sequence[Tensor]:
    return _convert(call, "dst_type_", ("float32",), ("int8", "uint8"))


@operator(
    "FseDecoder",
    inputs=7,
    authority="the FSEDecode nodes that Lite's converter writes",
    rules={
        "shape": "The decoded weight has the centroids' type and the shape that input 5 spells out. The "
        "converter stores that shape in the output too, so it may be left as it is.",
        "no-shape-operand": "Without a shape in input 5, the stored one stands, or no answer is given.",
    },
)
def fse_decoder(call: Call) -> Sequence[Tensor]:
    _chunks, _states, _bit_counts, _symbols, centroids, shape, _chunk_ends = call.inputs
    (stored,) = stored_outputs(call)
    call.also_allow(centroids.like(stored.shape, format=ANY))
    dims = shape.data if shape.rank == 1 and shape.dtype in INT32S else None
    if dims is None or len(dims) > MAX_RANK or min(dims, default=0) < 0:
        call.may_refuse("no-shape-operand")
        call.may_defer("no-shape-operand")
        dims = tuple(dim for dim in stored.shape if dim >= 0)
    return [centroids.like(dims, format=ANY)]
