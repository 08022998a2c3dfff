"""The attributes that Lite's converter, when they are absent, takes to be something else than ONNX does."""

from typing import Any, NamedTuple


class Default(NamedTuple):
    onnx: Any
    lite: Any


MISREAD_DEFAULTS: dict[str, dict[str, Default]] = {
    "ArgMax": {"keepdims": Default(1, 0)},
    "ArgMin": {"keepdims": Default(1, 0)},
    "Elu": {"alpha": Default(1.0, 0.0)},
    "InstanceNormalization": {"epsilon": Default(1e-5, 0.0)},
    "LRN": {"alpha": Default(1e-4, 0.0), "beta": Default(0.75, 0.0), "bias": Default(1.0, 0.0)},
    "LayerNormalization": {"axis": Default(-1, 0)},
    "LeakyRelu": {"alpha": Default(0.01, 0.0)},
    "Resize": {
        "mode": Default("nearest", "linear"),
        "coordinate_transformation_mode": Default("half_pixel", "asymmetric"),
        "cubic_coeff_a": Default(-0.75, 0.0),
    },
}


def absent(op_type: str, opset: int, attributes: dict[str, Any]) -> dict[str, Default]:
    """Those of a node that it leaves out, and that bear on it."""
    defaults = dict(MISREAD_DEFAULTS.get(op_type, {}))
    if op_type == "Resize" and attributes.get("mode") != "cubic":
        del defaults["cubic_coeff_a"]
    if op_type == "Resize" and opset < 11:
        del defaults["coordinate_transformation_mode"]
    return {name: default for name, default in defaults.items() if name not in attributes}
