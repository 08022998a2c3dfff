"""Operators on a batch of feature maps that move, group, sample or convolve its channels."""

from collections.abc import Sequence

from nnconform.core.case import Tensor
from nnconform.core.dtypes import FLOATS, FORMAT_NAMES
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import operator
from nnconform.oracles.shape.rules import CODE_ONLY, CONVENTION
from nnconform.oracles.shape.specs.image_layout import from_nhwc, to_nhwc
from nnconform.oracles.shape.specs.training import stored_outputs

_KERNEL_LAYOUTS = ("NHWC", "NCHW", "NC4HW4", "NC8HW8")
_NO_LOADER = "No model file can hold the operator: the runtime inserts it, between its own kernels' layouts."


@operator(
    "FormatTranspose",
    struct="FormatTransposeParameter",
    inputs=1,
    empty_is_valid=True,
    authority="Lite's schema for FormatTranspose; numpy.transpose",
    shared=("empty-input", "reuse-at-another-rank"),
    rules={
        "shape": "The dims of a 4-D input are put in the order of dst_format_, which the output carries.",
        "other-rank": Rule("An input that is not 4-D keeps its shape.", CODE_ONLY),
        "other-layout": Rule(
            "Layouts other than NHWC, NCHW, NC4HW4 and NC8HW8 may be refused.",
            CONVENTION,
            screened=_NO_LOADER,
        ),
        "not-a-layout": Rule("A dst_format_ that names no layout is refused.", screened=_NO_LOADER),
        "stale-tag": Rule(
            "An input whose tag is not src_format_ is read by either, or is refused.",
            CONVENTION,
            screened=_NO_LOADER,
        ),
    },
)
def format_transpose(call: Call) -> Sequence[Tensor]:
    (x,) = call.inputs
    source, target = (FORMAT_NAMES.get(call.param(field), "") for field in ("src_format_", "dst_format_"))
    call.require("not-a-layout", target)
    call.may_refuse("other-layout", x.format not in _KERNEL_LAYOUTS or target not in _KERNEL_LAYOUTS)
    call.may_refuse("stale-tag", source != x.format)
    if x.rank != 4:
        call.form("other-rank")
        return [x.like(format=target)]
    if source != x.format:
        call.also_allow(x.like(from_nhwc(to_nhwc(x.shape, source), target), format=target))
    return [x.like(from_nhwc(to_nhwc(x.shape, x.format), target), format=target)]


@operator(
    "GroupNorm",
    struct="GroupNormParameter",
    inputs=(1, 2, 3),
    authority="mindspore.ops.group_norm; ONNX GroupNormalization",
    shared=("empty-input",),
    rules={
        "shape": "The output has the shape of the input.",
        "input-rank": "An input of fewer than 2 dims, which has no channel axis, is refused.",
        "groups-under-1": Rule(
            "A num_groups_ under 1 is refused.", screened="The parameter loader refuses fewer than 1 group."
        ),
        "indivisible-channels": "Channels that do not divide into num_groups_ groups are refused.",
        "channel-count": "A scale or bias that has neither a value for each channel nor one for each group "
        "is refused.",
        "unusual-scale": "A scale or bias that is missing, or is not a vector of a value for each channel, "
        "may be refused.",
        "other-layout": Rule(
            "An input that is not 4-D NCHW may be refused; otherwise its channels are dim 1 or, under an "
            "NHWC tag, the last.",
            CONVENTION,
        ),
    },
)
def group_norm(call: Call) -> Sequence[Tensor]:
    x, *affine = call.inputs
    groups = call.param("num_groups_")
    call.require("groups-under-1", groups >= 1)
    call.require("input-rank", x.rank >= 2)
    # Converters leave an NHWC tag stale, so it does not rule out dim 1.
    candidates = {x.shape[1], x.shape[-1 if x.format == "NHWC" else 1]}
    channels = {count for count in candidates if count % groups == 0}
    call.require("indivisible-channels", channels)
    call.require("channel-count", all(each.size in (*channels, groups) for each in affine))
    call.may_refuse("unusual-scale", [each.shape for each in affine] not in [[(n,)] * 2 for n in channels])
    call.may_refuse("other-layout", x.rank != 4 or x.format != "NCHW")
    return [x.like()]


@operator(
    "GridSampler",
    inputs=2,
    authority="mindspore.ops.grid_sample; ONNX GridSample",
    shared=("empty-input", "reuse-at-another-rank"),
    rules={
        "shape": "An input of [N, C, ...] and a grid of [N, sizes..., coordinates] give [N, C, sizes...].",
        "input-rank": "An input without a spatial axis is refused.",
        "other-rank": "An input that is neither 4-D nor 5-D may be refused.",
        "grid-rank": "A grid of another rank than the input is refused.",
        "grid-batch": "A grid of another batch size than the input is refused.",
        "coordinate-count": "Each point of the grid has a coordinate for each spatial axis.",
        "other-dtype": "An input and a grid that are not of one float type may be refused.",
    },
)
def grid_sampler(call: Call) -> Sequence[Tensor]:
    x, grid = call.inputs
    call.require("input-rank", x.rank >= 3)
    call.require("grid-rank", grid.rank == x.rank)
    batch, *sizes, coordinates = grid.shape
    call.require("grid-batch", batch == x.shape[0])
    call.require("coordinate-count", coordinates == len(sizes))
    call.may_refuse("other-rank", x.rank not in (4, 5))
    call.may_refuse("other-dtype", x.dtype not in FLOATS or grid.dtype != x.dtype)
    return [x.like((batch, x.shape[1], *sizes))]


@operator(
    "Conv3d",
    inputs=(2, 3),
    authority="mindspore.ops.conv3d",
    screened="Lite has no CPU kernel for the operator, and its shape function is a placeholder on purpose.",
    rules={
        "shape": Rule(
            "The parameter holds no stride, padding or dilation, so the output is left as the model stores "
            "it, or the call defers.",
            CODE_ONLY,
        ),
        "no-stored-shape": Rule("Where the model stores no shape either, the call defers.", CONVENTION),
        "input-rank": "An input or a weight that is not 5-D is refused.",
    },
)
def conv3d(call: Call) -> Sequence[Tensor]:
    call.may_always_defer()
    call.require("input-rank", all(each.rank == 5 for each in call.inputs[:2]))
    (stored,) = stored_outputs(call)
    if min(stored.shape, default=0) < 0:
        call.defer("no-stored-shape")
    return [stored]
