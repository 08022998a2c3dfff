"""Attributes that a model sets and that must have no bearing on the shape."""

from collections.abc import Sequence

from nnconform.core.case import Case
from nnconform.strategies.draw import Draw

_Choices = dict[str, Sequence[float]]

_ACTIVATIONS = (0, 1, 3, 2)
"""None, ReLU, ReLU6 and sigmoid."""
_FLAG = (False, True)
_THREADS = (1, 2, 3, 4, 8)
_QUANTISATIONS = (0, 0, 5, 1, 2, 3)
"""All but 4 and 6, which change the type of some outputs."""
_BY_STRUCT: dict[str, _Choices] = {
    "AffineParameter": {"activation_type_": _ACTIVATIONS},
    "ArithmeticParameter": {"activation_type_": _ACTIVATIONS},
    "ConvParameter": {"act_type_": _ACTIVATIONS},
    "DetectionPostProcessParameter": {"use_regular_nms_": _FLAG, "nms_iou_threshold_": (0.5, 0.75)},
    "LayerNormParameter": {"epsilon_": (1e-5, 1e-12)},
    "LstmParameter": {"zoneout_cell_": (0.0, 0.25), "zoneout_hidden_": (0.0, 0.25)},
    "MatMulParameter": {"act_type_": _ACTIVATIONS},
    "PoolingParameter": {"pool_mode_": (1, 2), "act_type_": _ACTIVATIONS, "avg_mode_": (0, 1)},
    "PowParameter": {"shift_": (0.0, 1.0)},
    "PriorBoxParameter": {"clip": _FLAG, "offset": (0.5, 0.0), "step_w": (0.0, 8.0), "step_h": (0.0, 8.0)},
    "ReduceParameter": {"mode_": range(7), "coeff": (1.0, 0.5)},
    "ResizeGradParameter": {"align_corners_": _FLAG, "method": (0, 1)},
    "ResizeParameter": {"method_": range(3), "coordinate_transform_mode_": range(3)},
}


def set_attributes(draw: Draw, struct: str, case: Case) -> None:
    """Adds to the case's parameters. What its generator has set stays."""
    drawn = {name: draw.choice(values) for name, values in _BY_STRUCT.get(struct, {}).items()}
    case.params = {
        **drawn,
        "thread_num_": draw.choice(_THREADS),
        "quant_type_": draw.choice(_QUANTISATIONS),
        **(case.params or {}),
    }
