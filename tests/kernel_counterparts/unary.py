import math

import numpy as np

from kernel_counterparts import counterpart
from kernel_counterparts.fused import finite, number, one


@counterpart("Abs", "Neg", "Ceil", "Floor", "Round", "Sqrt", "Reciprocal", "Log", "Sin", "Cos", "Erf")
def alike(case, x):
    op_type = case.op.removeprefix("kernel.")
    # In float32, ONNX Runtime's Sin and Cos lose large arguments.
    return one(op_type, x.astype(np.float64) if op_type in ("Sin", "Cos") else x)


@counterpart("Square")
def square(case, x):
    return one("Mul", x, x)


@counterpart("Rsqrt")
def rsqrt(case, x):
    return one("Reciprocal", one("Sqrt", x))


@counterpart("Log1p")
def log1p(case, x):
    return None if (np.abs(x) < 1e-6).any() else one("Log", np.asarray(x.astype(np.float64) + 1))


@counterpart("IsFinite")
def is_finite(case, x):
    return one("Not", one("Or", one("IsNaN", x), one("IsInf", x)))


@counterpart("LogicalNot")
def logical_not(case, x):
    return one("Not", x.astype(bool))


@counterpart("ExpFusion")
def exp(case, x):
    base, scale, shift = (case.params[field] for field in ("base_", "scale_", "shift_"))
    return one("Pow", number(math.e if base == -1 else base), np.asarray(x * number(scale) + number(shift)))


@counterpart("Activation")
@finite
def activation(case, x):
    x, params = x.astype(np.float32), case.params
    alpha = {"alpha": params.get("alpha_")}
    if params["type_"] in (3, 16):
        return one("Clip", x, number(params.get("min_val_", 0)), number(params.get("max_val_", 6)))
    if params["type_"] in (2, 18):  # In float32, ONNX Runtime's Sigmoid has only an absolute bound.
        return (
            one("Sigmoid", x.astype(np.float64)) * (x if params["type_"] == 18 else 1)
            if abs(x).max(initial=0) < 9
            else None
        )
    op_type, attributes = {
        1: ("Relu", {}),
        4: ("Elu", alpha),
        5: ("LeakyRelu", alpha),
        9: ("Softplus", {}),
        10: ("Tanh", {}),
        12: ("HardSwish", {}),
        13: ("HardSigmoid", {"alpha": 1 / 6}),
        19: ("Gelu", {"approximate": "tanh" if params.get("approximate_") else "none"}),
    }[params["type_"]]
    return one(op_type, x, **attributes)


@counterpart("Clip")
@finite
def clip(case, x, *given):
    bounds = [*given, *(number(value) for value in case.params.values())]
    return one("Clip", *(each.astype(np.float64) for each in (x, *(bound.reshape(()) for bound in bounds))))


@counterpart("PReLUFusion")
@finite
def prelu(case, x, slopes):
    return one("PRelu", x, slopes)
