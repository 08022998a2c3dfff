"""PriorBox, NonMaxSuppression and DetectionPostProcess."""

from collections.abc import Sequence

from nnconform.core.case import Tensor
from nnconform.core.dtypes import MAX_RANK, float32
from nnconform.core.expectation import ANY
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import MANY, operator
from nnconform.oracles.shape.rules import CONVENTION
from nnconform.oracles.shape.specs.image_layout import IMAGE_RULES, image_dims

_SAME_RATIO = 1e-6


def _distinct_ratios(ratios: Sequence[float], *, flip: bool) -> int:
    distinct = [1.0]
    for ratio in map(float32, ratios):
        if all(abs(ratio - seen) >= _SAME_RATIO for seen in distinct):
            distinct += (ratio, float32(1 / ratio)) if flip else (ratio,)
    return len(distinct)


@operator(
    "PriorBox",
    struct="PriorBoxParameter",
    inputs=(1, 2),
    authority="SSD's Caffe PriorBox layer",
    shared=("empty-input", "dim-above-int32"),
    screened={"list-length": "The loader takes the lengths from the lists, and refuses more than 8 entries."},
    rules={
        **IMAGE_RULES,
        "shape": "Each pixel has min sizes * distinct ratios + max sizes boxes, in [1, 4 * all boxes, 1, 2].",
        "flip": "With flip, each new aspect ratio brings its reciprocal.",
        "list-length": Rule(
            "The length of a list of sizes or ratios is from 0 to 8.", "PriorBoxParameter's arrays"
        ),
        "no-min-sizes": "A layer without min sizes is refused.",
        "max-size-count": "There are no max sizes, or one for each min size.",
        "ratio-not-positive": "An aspect ratio that is not above 0 is refused.",
        "tiny-ratio": "An aspect ratio under 1e-6 may be refused.",
    },
)
def prior_box(call: Call) -> Sequence[Tensor]:
    features = call.inputs[0]
    _, height, width, _ = image_dims(call, features)
    lengths = [call.param(f"{name}_size") for name in ("min_sizes", "max_sizes", "aspect_ratios")]
    call.require("list-length", all(0 <= length <= MAX_RANK for length in lengths))
    min_sizes, max_sizes, ratio_count = lengths
    call.require("no-min-sizes", min_sizes)
    call.require("max-size-count", max_sizes in (0, min_sizes))
    ratios = call.array("aspect_ratios", ratio_count)
    call.require("ratio-not-positive", all(float32(ratio) > 0 for ratio in ratios))
    call.may_refuse("tiny-ratio", float32(min(ratios, default=1)) < _SAME_RATIO)
    if call.param("flip"):
        call.form("flip")
    boxes = min_sizes * _distinct_ratios(ratios, flip=call.param("flip")) + max_sizes
    return [Tensor((1, height * width * boxes * 4, 1, 2), "float32", ANY)]


def _require_by_run_time(call: Call, rule: str, holds: bool) -> None:
    call.may_defer(rule, not holds)
    call.require(rule, holds)


@operator(
    "NonMaxSuppression",
    inputs=range(1, 6),
    outputs=range(1, MANY + 1),
    for_floats=True,
    authority="ONNX NonMaxSuppression",
    shared=("unknown-value",),
    rules={
        "shape": "With no boxes allowed for a class, which is the default, the int32 output is [0, 3].",
        "nothing-selected": Rule("That empty output may be left for the kernel to find.", CONVENTION),
        "data-dependent": "How many boxes are selected depends on the data, so the call defers.",
        "unbatched": Rule(
            "Boxes of [boxes, 4] with scores of [boxes] defer too, or are refused.",
            "tf.image.non_max_suppression",
        ),
        "operand-count": "A call without scores or with a second output is refused, here or by the kernel.",
        "boxes-shape": "Other boxes than [batch, boxes, 4] are refused, here or by the kernel.",
        "scores-shape": "Scores that are not [batch, classes, boxes] are refused, here or by the kernel.",
    },
)
def non_max_suppression(call: Call) -> Sequence[Tensor]:
    _require_by_run_time(call, "operand-count", len(call.inputs) > 1 and call.output_count == 1)
    boxes, scores, *limits = call.inputs
    if scores.rank == 1 and boxes.shape == (scores.size, 4):
        call.may_refuse("unbatched")
        call.defer("unbatched")
    _require_by_run_time(call, "boxes-shape", boxes.shape[2:] == (4,))
    _require_by_run_time(call, "scores-shape", scores.rank == 3 and scores.shape[::2] == boxes.shape[:2])
    if limits and any(call.values(limits[0])) and scores.size:
        call.defer("data-dependent")
    call.may_defer("nothing-selected")
    return [Tensor((0, 3), "int32", ANY)]


@operator(
    "DetectionPostProcess",
    struct="DetectionPostProcessParameter",
    inputs=3,
    outputs=4,
    authority="TensorFlow Lite's TFLite_Detection_PostProcess",
    shared=("dim-above-int32",),
    rules={
        "shape": "With D = max detections * max classes, the outputs are [1, D, 4], [1, D], [1, D] and [1].",
        "no-detections": "A limit of 0 may be refused; otherwise D is 0.",
        "keypoints": "Boxes with more than four values may be refused.",
        "boxes-shape": "Boxes are [batch, anchors, 4 or more].",
        "scores-shape": "Scores are [batch, anchors, classes].",
        "anchors-shape": "Anchors are [anchors, 4].",
        "batch-not-1": "A batch other than 1 is refused.",
        "anchor-count": "Boxes, scores and anchors agree on the number of anchors.",
        "class-count": "Scores have num_classes_ columns, or one more for the background.",
        "negative-limit": "A negative limit on detections or classes is refused.",
    },
)
def detection_post_process(call: Call) -> Sequence[Tensor]:
    boxes, scores, anchors = call.inputs
    call.require("boxes-shape", boxes.rank == 3 and boxes.shape[2] >= 4)
    call.require("scores-shape", scores.rank == 3)
    call.require("anchors-shape", anchors.shape[1:] == (4,))
    call.require("batch-not-1", boxes.shape[0] == scores.shape[0] == 1)
    call.require("anchor-count", boxes.shape[1] == scores.shape[1] == anchors.shape[0])
    call.require("class-count", scores.shape[2] - call.param("num_classes_") in (0, 1))
    limits = call.param("max_detections_"), call.param("max_classes_per_detection_")
    call.require("negative-limit", min(limits) >= 0)
    call.may_refuse("no-detections", min(limits) == 0)
    call.may_refuse("keypoints", boxes.shape[2] > 4)
    count = limits[0] * limits[1]
    return [Tensor(dims, "float32", ANY) for dims in ((1, count, 4), (1, count), (1, count), (1,))]
