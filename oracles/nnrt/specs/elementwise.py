"""Builders that work element by element."""

from nnconform.oracles.nnrt.api import DATA_TYPES
from nnconform.oracles.nnrt.builder import Field
from nnconform.oracles.nnrt.operation import Operation, Undecided
from nnconform.oracles.nnrt.operator import builder
from nnconform.oracles.nnrt.parameter import Param, activation, flag, real
from nnconform.oracles.nnrt.values import ACTIVATIONS, DATA_TYPE, REAL, Values, one_of

for name, number in {
    **{"SQRT": 33, "RSQRT": 44, "ERF": 59, "SQUARE": 63, "COS": 79, "LOG": 80, "NEG": 84},
    **{"RECIPROCAL": 85, "SIN": 86, "CEIL": 90, "FLOOR": 93, "ROUND": 102},
}.items():
    builder(name, number, "X -> X")


def _activation(name: str, number: int, *params: Param, member: str = "") -> None:
    fields = {"activation_type": Field(ACTIVATIONS, fixed=member or name)}
    builder(name, number, "X -> X", *params, primitive="Activation", fields=fields)


for name, number in {"HSWISH": 17, "SIGMOID": 28, "TANH": 39, "RELU": 47, "RELU6": 48, "SWISH": 105}.items():
    _activation(name, number)
_activation("ABS", 58)
_activation("HARD_SIGMOID", 107, member="HSIGMOID")
_activation("GELU", 56, flag("approximate", 113))
_activation("LEAKY_RELU", 74, real("alpha", 92))
# The header puts the channels both second and last, which only agrees for a matrix.
builder("PRELU", 46, "n c, c -> n c", primitive="PReLUFusion")

builder("ADD", 1, "X, ~X -> X", activation(1), primitive="AddFusion")
builder("DIV", 11, "X, ~X -> X", activation(29), primitive="DivFusion")
builder("MUL", 22, "X, ~X -> X", activation(41), primitive="MulFusion")
builder("SUB", 38, "X, ~X -> X", activation(59), primitive="SubFusion")
builder("ELTWISE", 12, "X, X -> X", Param("mode", 30, one_of("PROD", "SUM", "MAXIMUM"), dtype="int8"))
for name, number in {"MAXIMUM": 20, "SQUARED_DIFFERENCE": 34, "MOD": 83, "MINIMUM": 97}.items():
    builder(name, number, "X, ~X -> X")
for name, number in {
    **{"LESS_EQUAL": 18, "LESS": 61, "EQUAL": 70, "GREATER": 71, "NOT_EQUAL": 72, "GREATER_EQUAL": 73}
}.items():
    builder(name, number, "X, X -> bool:X")

builder("LOGICAL_AND", 81, "X, X -> X", dtypes=["bool"])
builder("LOGICAL_NOT", 82, "X -> X", dtypes=["bool"])
builder("LOGICAL_OR", 89, "X, X -> X", dtypes=["bool"])
builder("SELECT", 62, "bool:X, X, X -> X")
builder("WHERE", 87, "bool:X, X, X -> X")

builder(
    "POW",
    25,
    "X, X -> X",
    real("scale", 107, stated="float32", scalar=True),
    real("shift", 108, stated="float32", scalar=True),
    primitive="PowFusion",
)

_BASE = Values("range", "that is neither positive nor -1", lambda v, _: v > 0 or v == -1, REAL.usual)
builder(
    "EXP",
    60,
    "X -> X",
    real("base", 89, _BASE, default=-1),
    real("scale", 90, default=1),
    real("shift", 91, default=0),
    primitive="ExpFusion",
)


def clip(op: Operation) -> None:
    op.may_refuse("unusual-value", op["min"] > op["max"])


builder("CLIP", 76, "X -> X", real("max", 103, scalar=True), real("min", 104, scalar=True), spec=clip)


def data_type(op: Operation, number: int) -> str:
    op.fits(0 < number < len(DATA_TYPES))
    return DATA_TYPES[number]


def cast(op: Operation) -> None:
    if op.inputs[1].dtype != "int32" or len(op.inputs[1].data or ()) != 1:
        op.checks.optional.insert(0, "type-input")  # First, to take the blame for an over-read.
        raise Undecided
    (number,) = op.constant(1)
    op.require("type-value", DATA_TYPE.allows(number, 0))
    op.result_dtype = data_type(op, number)


builder(
    "CAST",
    6,
    "X, =int32:1 -> X",
    spec=cast,
    own_rules={
        "type-input": "A type input that is not one int32 with data may be refused.",
        "type-value": f"A type {DATA_TYPE.fault} gets code 2.",
    },
)


def quant_dtype_cast(op: Operation) -> None:
    """An integer type needs quantisation parameters, which a case cannot hold."""
    op.result_dtype = data_type(op, op["dst_t"])
    op.fits(
        data_type(op, op["src_t"]) == op.x.dtype and {op.x.dtype, op.result_dtype} == {"float32", "float16"}
    )


builder(
    "QUANT_DTYPE_CAST",
    52,
    "X -> X",
    Param("src_t", 72, DATA_TYPE),
    Param("dst_t", 73, DATA_TYPE),
    # It has no effect on a tensor that is quantised as a whole.
    Param("axis", 126, Values(usual=lambda value, rank: 0 <= value < rank)),
    primitive="QuantDTypeCast",
    spec=quant_dtype_cast,
)
