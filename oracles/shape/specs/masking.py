"""Operators that keep, replace or pick single elements, and leave the rank alone."""

from collections.abc import Sequence

from nnconform.core.case import Tensor
from nnconform.core.dtypes import FLOATS, INTEGERS
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import OPERATORS, operator
from nnconform.oracles.shape.rules import CODE_ONLY, CONVENTION
from nnconform.oracles.shape.specs.indexing import UNUSUAL_INDICES, check_index_dtype
from nnconform.oracles.shape.specs.integer_inputs import checked_axis
from nnconform.oracles.shape.specs.scatter import scatter_nd_update
from nnconform.oracles.shape.specs.shapes import broadcast

_QUANTISED_WEIGHT = 4
_CUSTOM_NODE = "Lite loads the operator from a Custom node that its own converter does not write."


def _is_one_integer(tensor: Tensor) -> bool:
    return tensor.size == 1 and tensor.dtype in INTEGERS


@operator(
    "CustomIsInf",
    inputs=1,
    empty_is_valid=True,
    authority="mindspore.ops.isinf; ONNX IsInf",
    unusual=_CUSTOM_NODE,
    shared=("empty-input", "reuse-at-another-rank"),
    rules={
        "shape": "The output is a bool tensor of the input's shape.",
        "not-floats": "An input that does not hold floats may be refused.",
    },
)
def is_inf(call: Call) -> Sequence[Tensor]:
    (x,) = call.inputs
    call.may_refuse("not-floats", x.dtype not in FLOATS)
    return [x.like(dtype="bool")]


@operator(
    "CustomMaskedFill",
    inputs=3,
    empty_is_valid=True,
    authority="mindspore.ops.masked_fill",
    unusual=_CUSTOM_NODE,
    shared=("empty-input", "reuse-at-another-rank"),
    rules={
        "shape": "With a mask of the input's shape, the output is like the input.",
        "broadcast-mask": Rule("A mask that broadcasts to the input may be refused.", CONVENTION),
        "broadcast-input": "A mask that the input has to be broadcast to enlarges the output, or is refused.",
        "incompatible-mask": "A mask that does not broadcast with the input is refused.",
        "unusual-operands": "A mask that is not bool, or a fill value that is not one value of the input's "
        "type, may be refused.",
    },
)
def masked_fill(call: Call) -> Sequence[Tensor]:
    x, mask, value = call.inputs
    dims = broadcast(x.shape, mask.shape)
    call.require("incompatible-mask", dims is not None)
    call.may_refuse("broadcast-input", dims != x.shape)
    call.may_refuse("broadcast-mask", dims == x.shape != mask.shape)
    call.may_refuse("unusual-operands", mask.dtype != "bool" or value.size != 1 or value.dtype != x.dtype)
    return [x.like(dims)]


@operator(
    "CustomTensorScatterMax",
    inputs=3,
    exact_inputs=True,
    authority="mindspore.ops.TensorScatterMax; ONNX ScatterND",
    unusual=_CUSTOM_NODE,
    rules=OPERATORS["ScatterNdUpdate"].rules,
)
def tensor_scatter_max(call: Call) -> Sequence[Tensor]:
    return scatter_nd_update(call)


@operator(
    "TriuTril",
    inputs=(1, 2),
    empty_is_valid=True,
    authority="mindspore.ops.triu; ONNX Trilu",
    shared=("empty-input", "reuse-at-another-rank"),
    rules={
        "shape": "The output is like the input, whichever diagonal input 1 names.",
        "input-rank": "An input of fewer than 2 dims, which has no diagonals, is refused.",
        "unusual-diagonal": "A diagonal that is not one integer may be refused.",
    },
)
def triu_tril(call: Call) -> Sequence[Tensor]:
    x, *diagonal = call.inputs
    call.require("input-rank", x.rank >= 2)
    call.may_refuse("unusual-diagonal", not all(map(_is_one_integer, diagonal)))
    return [x.like()]


@operator(
    "GatherD",
    struct="GatherParameter",
    inputs=3,
    exact_inputs=True,
    authority="mindspore.ops.gather_elements; ONNX GatherElements",
    shared=("unknown-value", "empty-input", "reuse-at-another-rank"),
    rules={
        "shape": "The output has the shape of the indices, which are input 2, and the type of the input.",
        "dequantised": Rule("An input that is a quantised weight gives float32.", CODE_ONLY),
        "indices-rank": "Indices of another rank than the input are refused; a scalar counts as a vector.",
        "axis-out-of-range": "An axis outside the input's rank is refused.",
        "indices-exceed-input": "Indices that are longer than the input along another axis are refused.",
        "scalar-operand": Rule(
            "A scalar input or index may be refused.", "mindspore.ops.gather_elements takes it; ONNX does not"
        ),
        "unusual-axis": "An axis that is not one integer may be refused.",
        "unusual-indices": UNUSUAL_INDICES,
    },
)
def gather_d(call: Call) -> Sequence[Tensor]:
    x, given, indices = call.inputs
    call.require("indices-rank", (indices.rank or 1) == (x.rank or 1))
    call.may_refuse("scalar-operand", not x.rank or not indices.rank)
    call.may_refuse("unusual-axis", not _is_one_integer(given))
    if _is_one_integer(given):
        axis = checked_axis(call, call.constant(given)[0], x.rank or 1)
        beside = [index for index in range(x.rank) if index != axis]
        call.require("indices-exceed-input", all(indices.shape[i] <= x.shape[i] for i in beside))
    check_index_dtype(call, indices)
    is_quantised = call.param("quant_type_") == _QUANTISED_WEIGHT
    return [x.like(indices.shape, call.decide("dequantised", "float32") if is_quantised else x.dtype)]
