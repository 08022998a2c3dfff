"""Regions that matter only once a whole model is loaded, of the operators that a kernel spec describes."""

import numpy as np

from nnconform.core.expectation import Expectation
from nnconform.core.operator import Rule
from nnconform.oracles.lite.case import LiteCase
from nnconform.oracles.lite.operator import Condition, region
from nnconform.oracles.shape.rules import CONVENTION


@region(
    "AvgPoolFusion MaxPoolFusion",
    "last-window-in-padding",
    Rule(
        "In ceil mode, a last window that would start past the input is dropped.", "ONNX MaxPool (opset 22)"
    ),
)
def _drops_a_window(case: LiteCase, inferred: Expectation) -> bool:
    return "last-window-in-padding" in inferred.reached


@region("ArgMaxFusion ArgMinFusion", "scalar-output", Rule("A vector whose axis is dropped gives a scalar."))
def _gives_a_scalar(case: LiteCase, inferred: Expectation) -> bool:
    return not inferred.outputs[0].rank


@region("AddN", "scalars", Rule("Scalars add up like any other inputs.", unusual="Models add whole tensors."))
def _adds_scalars(case: LiteCase, inferred: Expectation) -> bool:
    return not all(each.shape for each in case.inputs)


@region("Clip", "bounds-as-inputs", Rule("Inputs 1 and 2 replace the fields min and max."))
def _has_bounds_as_inputs(case: LiteCase, inferred: Expectation) -> bool:
    return len(case.inputs) > 1


@region("NonMaxSuppression", "several-classes", Rule("The limit holds for each class of each batch."))
def _has_several_classes(case: LiteCase, inferred: Expectation) -> bool:
    return len(case.inputs) > 2 and max(case.inputs[1].shape[:2]) > 1


@region(
    "StridedSlice",
    "int64-bounds",
    Rule(
        "Begins and ends of int64 mean the same as those of int32.",
        "ONNX Slice",
        unusual="The converter narrows them to int32.",
    ),
)
def _has_int64_bounds(case: LiteCase, inferred: Expectation) -> bool:
    return any(each.dtype == "int64" for each in case.inputs[1:3])


@region(
    "QuantDTypeCast",
    "far-out-of-range",
    Rule(
        "A float that lies 2^31 steps or more from 0 saturates like any other.",
        "ONNX QuantizeLinear",
        unusual="A quantiser that has seen the model's data chooses a scale that fits it.",
    ),
)
def _is_far_out_of_range(case: LiteCase, inferred: Expectation) -> bool:
    x, scales = case.inputs[0].data, [scale for each in case.output_types for scale, _ in each.quant]
    # In float32, the zero point and the rounding may carry a value over the edge.
    return any(float(np.abs(x[np.isfinite(x)]).max(initial=0)) / scale > 0.999 * 2**31 for scale in scales)


def _has_a_high_rank(least: int) -> Condition:
    return lambda case, _: case.inputs[0].data.ndim >= least


for _primitives, _least in (("ArgMaxFusion ArgMinFusion", 5), ("Softmax", 6), ("TileFusion", 8)):
    _rule = Rule(f"An input of {_least} dims or more is like any other.", unusual="Models seldom have one.")
    region(_primitives, f"rank-above-{_least - 1}", _rule)(_has_a_high_rank(_least))


@region(
    "OneHot",
    "variable-depth",
    Rule("A depth that is not constant is obeyed, or refused.", CONVENTION),
    may_refuse=True,
)
def _has_a_variable_depth(case: LiteCase, inferred: Expectation) -> bool:
    return not case.inputs[1].constant


@region(
    "Conv2dTransposeFusion",
    "dilated-single-channel",
    Rule("One channel in and out is depthwise too, so its dilation may be refused.", CONVENTION),
    may_refuse=True,
)
def _dilates_one_channel(case: LiteCase, inferred: Expectation) -> bool:
    return case.inputs[1].shape[::3] == (1, 1) and max(case.params.get("dilation") or (1,)) > 1
