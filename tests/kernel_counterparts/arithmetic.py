import numpy as np

from kernel_counterparts import counterpart
from kernel_counterparts.fused import activated, finite, number, one

_ALIKE = {"AddFusion": "Add", "SubFusion": "Sub", "MulFusion": "Mul", "DivFusion": "Div", "RealDiv": "Div"}
_ALIKE |= {"Maximum": "Max", "Minimum": "Min", "BiasAdd": "Add", "AddN": "Sum"}
_COMPARISONS = {"Less": "Less", "LessEqual": "LessOrEqual", "Greater": "Greater", "Equal": "Equal"}
_COMPARISONS |= {"GreaterEqual": "GreaterOrEqual"}


def widened(*arrays):
    """So that the least int32 over -1 does not trap."""
    return [each.astype(np.int64) if each.dtype == np.int32 else each for each in arrays]


@counterpart(*_ALIKE)
@finite
def arithmetic(case, *arrays):
    if case.inputs[0].dtype == "bool":
        return one("Or", *arrays)
    y = one(_ALIKE[case.op.removeprefix("kernel.")], *widened(*arrays))
    return activated(y, case.params.get("activation_type_"))


@counterpart(*_COMPARISONS)
def comparison(case, a, b):
    return one(_COMPARISONS[case.op.removeprefix("kernel.")], a, b)


@counterpart("NotEqual")
def not_equal(case, a, b):
    return one("Not", one("Equal", a, b))


@counterpart("LogicalAnd", "LogicalOr")
def logical(case, a, b):
    return one(case.op.removeprefix("kernel.Logical"), a.astype(bool), b.astype(bool))


@counterpart("Mod")
def mod(case, a, b):
    return one("Mod", *widened(a, b), fmod=1)


@counterpart("FloorDiv")
def floor_divide(case, a, b):
    exact = np.float64 if case.inputs[0].dtype == "int32" else np.float32
    return one("Floor", one("Div", a.astype(exact), b.astype(exact)))


@counterpart("FloorMod")
def floor_mod(case, a, b):
    if case.inputs[0].dtype == "int32":
        return one("Mod", *widened(a, b))
    return one("Sub", a, one("Mul", floor_divide(case, a, b), b))


@counterpart("SquaredDifference")
def squared_difference(case, a, b):
    return one("Pow", one("Sub", a, b), number(2))


@counterpart("Eltwise")
@finite
def eltwise(case, a, b):
    return one(("Mul", "Add", "Max")[case.params["eltwise_mode_"]], a, b)


@counterpart("ScaleFusion")
@finite
def scale(case, x, *per_channel):
    after = x.ndim - case.params["axis_"] % x.ndim - per_channel[0].ndim
    for op_type, operand in zip(("Mul", "Add"), per_channel, strict=False):
        x = one(op_type, x, operand[(..., *[None] * after)])
    return activated(x, case.params["activation_type_"])


@counterpart("PowFusion")
def power(case, x, y):
    return one(
        "Pow", one("Add", one("Mul", x, number(case.params["scale_"])), number(case.params["shift_"])), y
    )
