"""Range, Tile, AudioSpectrogram and DepthToSpace."""

import math
from collections.abc import Sequence

from nnconform.core.case import Tensor
from nnconform.core.dtypes import (
    FLOAT32_EXACT,
    FLOAT32S,
    FLOATS,
    INT32_MAX,
    INT32_MIN,
    INT32S,
    INTEGERS,
    MAX_RANK,
    float32,
    sized,
)
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import operator
from nnconform.oracles.shape.rules import CONVENTION, NO_KERNEL

RANGE_RULES: dict[str, str | Rule] = {
    "zero-delta": "A delta of 0 is refused.",
    "not-finite": "A start or limit that is infinite, or any NaN, has no length and is refused.",
    "infinite-delta": "An infinite delta may be refused; otherwise the range holds at most its start.",
    "tiny-delta": Rule("A float delta is valid however small, as long as it is not 0.", "ONNX Range"),
    "count-above-2^24": Rule(
        "An integer range is counted exactly, also where its span is too large for float32.", "Python's range"
    ),
    "wrong-direction": Rule(
        "A range that steps away from its limit is empty, or is refused.", "ONNX Range; tf.range"
    ),
    "far-wrong-direction": Rule(
        "A range that starts more than 2^31 steps past its limit is empty, or is refused.", overflow=True
    ),
    "span-above-int32": Rule("limit - start may exceed int32 as long as the length fits.", overflow=True),
    "span-above-float32": Rule(
        "A range whose limit - start exceeds float32 may be refused; its length is still exact.",
        overflow=True,
    ),
}


def range_length(call: Call, start: float, limit: float, delta: float, dtype: str, form: str = "") -> int:
    """The number of elements of a range, under RANGE_RULES. `form` is a prefix for two of their names."""
    backwards, wide_span = form + "wrong-direction", form + "span-above-int32"
    call.require("zero-delta", delta != 0)
    if dtype in INTEGERS:
        span = int(limit - start)
        length = max(-(-span // int(delta)), 0)
        wide = not INT32_MIN <= span <= INT32_MAX
        if span * delta < 0:
            call.may_refuse(wide_span if wide else backwards)
        elif length <= INT32_MAX and abs(span) > FLOAT32_EXACT:
            call.region(wide_span if wide else "count-above-2^24")
        return length
    if (math.isinf(start) or math.isinf(limit)) and (limit - start) / delta < 0:
        # MindSpore's and TensorFlow's RaggedRange give an empty row.
        call.may_refuse("far-wrong-direction")
        return 0
    call.require("not-finite", math.isfinite(start) and math.isfinite(limit) and not math.isnan(delta))
    if math.isinf(delta):
        call.may_refuse("infinite-delta")
        return call.decide("infinite-delta", 0, also=(1,))
    call.region("tiny-delta", abs(delta) < 1e-6)
    span32 = float32(limit - start)
    call.may_refuse("span-above-float32", math.isinf(span32))
    # TensorFlow counts in float32 and NumPy in double, so (0, 0.3, 0.1) has 3 elements or 4.
    in_double = (limit - start) / delta
    in_own_type = float32(span32 / delta) if dtype in FLOAT32S else in_double
    call.require("dim-above-int32", in_double < math.inf)
    if in_double < 0 and math.isfinite(span32):
        call.may_refuse("far-wrong-direction" if in_own_type < INT32_MIN else backwards)
    numpy_length = math.ceil(max(in_double, 0))
    length = numpy_length if math.isinf(in_own_type) else math.ceil(max(in_own_type, 0))
    if length == numpy_length or min(length, numpy_length) > INT32_MAX:
        return length
    call.may_refuse("float-rounding", max(length, numpy_length) > INT32_MAX)
    return call.decide("float-rounding", min(length, numpy_length), also=(max(length, numpy_length),))


@operator(
    "Range",
    struct="RangeParameter",
    inputs=(1, 3),
    exact_inputs=True,
    authority="numpy.arange; ONNX Range",
    shared=("unknown-value", "dim-above-int32", "empty-input"),
    rules={
        "shape": "The length is ceil((limit - start) / delta), or 0 if that is negative.",
        "attribute-form": Rule(
            "With one dummy input, start_, limit_ and delta_ give an int32 range.", "Lite's schema for Range"
        ),
        "attribute-wrong-direction": Rule(
            "An attribute range that steps away from its limit is empty, or is refused.",
            "ONNX Range; tf.range",
        ),
        "attribute-span-above-int32": Rule(
            "limit_ - start_ may exceed int32 as long as the length fits.", overflow=True
        ),
        "float-rounding": Rule(
            "A float32 range may be counted in float32 or in double.", "tf.range; numpy.arange"
        ),
        **RANGE_RULES,
        "missing-value": "start, limit and delta each hold a value.",
        "several-values": "An input of several values may be refused; otherwise its first one counts.",
        "mixed-dtypes": Rule("start, limit and delta have one type.", "ONNX Range"),
        "other-dtype": Rule("Types other than int32 and float32 may be refused.", CONVENTION),
        "not-a-number": "A type that is not a real number is refused.",
    },
)
def range_(call: Call) -> Sequence[Tensor]:
    first = call.inputs[0]
    if len(call.inputs) == 1:
        call.form("attribute-form")
        start, limit, delta = call.param("start_"), call.param("limit_"), call.param("delta_")
        length = range_length(call, start, limit, delta, "int32", form="attribute-")
        return [first.like([length], "int32")]
    call.require("missing-value", all(bound.size for bound in call.inputs))
    start, limit, delta = [call.values(bound)[0] for bound in call.inputs]
    call.require("mixed-dtypes", all(sized(bound.dtype) == sized(first.dtype) for bound in call.inputs))
    call.require("not-a-number", first.dtype in INTEGERS or first.dtype in FLOATS)
    call.may_refuse("other-dtype", sized(first.dtype) not in ("int32", "float32"))
    if any(bound.dtype != first.dtype for bound in call.inputs):
        call.may_refuse("other-dtype")
        call.may_defer("other-dtype")
    call.may_refuse("several-values", any(bound.size > 1 for bound in call.inputs))
    return [first.like([range_length(call, start, limit, delta, first.dtype)])]


@operator(
    "Tile",
    struct="TileParameter",
    inputs=2,
    exact_inputs=True,
    empty_is_valid=True,
    rewrites=("multiples_",),
    authority="mindspore.ops.tile; numpy.tile",
    shared=("unknown-value", "dim-above-int32", "rank-above-8", "empty-input", "reuse-at-another-rank"),
    screened=dict.fromkeys(("negative-axis", "axis-below-range"), "The loader refuses a negative axis."),
    rules={
        "shape": "Each dim is multiplied by its multiple.",
        "chosen-axes": Rule("With dims_, multiple i applies to axis dims_[i].", "Caffe Tile layer"),
        "scalar-input": "A scalar with no multiples may be refused; otherwise it stays a scalar.",
        "fewer-multiples": "Fewer multiples than axes apply to the last axes, or are refused as in ONNX.",
        "more-multiples": "More multiples than axes prepend axes, or are refused as in ONNX.",
        "negative-multiple": "A negative multiple is refused.",
        "multiples-dtype": "Multiples that are not integers are refused.",
        "multiples-not-int32": Rule("Multiples of another integer type may be refused.", CONVENTION),
        "multiples-not-1d": "Multiples that are not 1-D may be refused; otherwise they are read flat.",
        "axis-count": Rule("dims_ names one axis for each multiple.", "Caffe Tile layer"),
        "axis-out-of-range": Rule("An axis past the input's last one is refused.", "Caffe Tile layer"),
        "axis-below-range": Rule("An axis under minus the input's rank is refused.", "Caffe Tile layer"),
        "negative-axis": Rule("A negative axis counts from the end, or is refused.", "Caffe Tile layer"),
        "repeated-axis": Rule(
            "An axis that is named twice may get any answer.", "none: Caffe's Tile has one axis"
        ),
        "kernel-multiples": Rule(
            "Afterwards multiples_ holds one multiple for each axis, as the kernel reads it.", CONVENTION
        ),
        "kernel-multiples-above-rank-5": Rule(
            "With dims_, multiples_ is rewritten to one multiple for each axis at ranks 6 to 8 too.",
            CONVENTION,
        ),
    },
)
def tile(call: Call) -> Sequence[Tensor]:
    x, given = call.inputs
    rank, size = x.rank, given.size
    call.require("multiples-dtype", given.dtype in INTEGERS)
    call.may_refuse("multiples-not-int32", given.dtype not in INT32S)
    call.may_refuse("multiples-not-1d", given.rank != 1)
    call.may_refuse("scalar-input", rank == 0)
    count = call.param("dims_size_")
    call.require("axis-count", count == 0 or count == size <= MAX_RANK)
    call.may_refuse("more-multiples", size > rank)
    multiples = call.values(given)
    call.require("negative-multiple", min(multiples, default=0) >= 0)
    dims = x.shape
    if count:
        call.form("chosen-axes")
        axes = call.array("dims_", count)
        call.require("axis-out-of-range", max(axes) < rank)
        call.require("axis-below-range", min(axes) >= -rank)
        call.may_refuse("negative-axis", min(axes) < 0)
        by_axis = {axis % rank: multiple for axis, multiple in zip(axes, multiples, strict=True)}
        if len(by_axis) < count:
            call.unspecified("repeated-axis")
        multiples = tuple([by_axis.get(axis, 1) for axis in range(rank)])
    elif size != rank:
        call.may_refuse("fewer-multiples", size < rank)
        dims = (1,) * (size - rank) + dims
        multiples = (1,) * (rank - size) + multiples
    rule = "kernel-multiples-above-rank-5" if count and rank > 5 else "kernel-multiples"
    decided = {multiple: call.decide(rule, multiple) for multiple in set(multiples)}
    call.rewrites("multiples_", [decided[multiple] for multiple in multiples])
    return [x.like([dim * multiple for dim, multiple in zip(dims, multiples, strict=True)])]


@operator(
    "AudioSpectrogram",
    struct="AudioSpectrogramParameter",
    inputs=1,
    empty_is_valid=True,
    authority="TensorFlow AudioSpectrogram",
    screened=NO_KERNEL,
    shared=("empty-input",),
    rules={
        "shape": "[samples, channels] gives [channels, frames, bins].",
        "frames": "There are 1 + (samples - window) / stride frames, rounded down.",
        "short-signal": "A signal shorter than the window has no frames.",
        "bins": "A window that is a power of two gives window / 2 + 1 bins.",
        "bins-rounded-up": "Any other window is first rounded up to the next power of two, the FFT length.",
        "fft-above-int32": Rule(
            "A window above 2^30, whose FFT length exceeds int32, may be refused; it has 2^30 + 1 bins.",
            overflow=True,
        ),
        "input-rank": "An input that is not 2-D is refused.",
        "window-under-2": "A window of fewer than 2 samples is refused.",
        "stride-under-1": "A stride under 1 is refused.",
    },
)
def audio_spectrogram(call: Call) -> Sequence[Tensor]:
    (signal,) = call.inputs
    window, stride = call.param("window_size_"), call.param("stride_")
    call.require("input-rank", signal.rank == 2)
    call.require("window-under-2", window >= 2)
    call.require("stride-under-1", stride >= 1)
    samples, channels = signal.shape
    if samples < window:
        frames = call.decide("short-signal", 0)
    else:
        frames = call.decide("frames", 1 + (samples - window) // stride)
    fft_length = 1 << (window - 1).bit_length()
    if fft_length > INT32_MAX:
        call.may_refuse(rule := "fft-above-int32")
    else:
        rule = "bins" if fft_length == window else "bins-rounded-up"
    bins = call.decide(rule, fft_length // 2 + 1)
    return [signal.like([channels, frames, bins])]


@operator(
    "DepthToSpace",
    struct="DepthToSpaceParameter",
    inputs=1,
    exact_inputs=True,
    authority="mindspore.ops.DepthToSpace; tf.nn.depth_to_space",
    shared=("dim-above-int32", "empty-input"),
    screened=dict.fromkeys(("block-under-1", "block-of-1"), "The loader refuses a block size under 2."),
    rules={
        "shape": "[N, H, W, C] gives [N, H * block, W * block, C / block^2].",
        "channels-first": Rule(
            "A layout other than NHWC may be refused; NCHW and its packed forms are [N, C, H, W].", CONVENTION
        ),
        "input-rank": "An input that is not 4-D is refused.",
        "block-under-1": "A block size under 1 is refused.",
        "block-of-1": Rule("A block size of 1 changes nothing, or is refused.", "ONNX DepthToSpace"),
        "indivisible-channels": "The channels are a multiple of the block size squared.",
    },
)
def depth_to_space(call: Call) -> Sequence[Tensor]:
    (x,) = call.inputs
    block = call.param("block_size_")
    call.require("input-rank", x.rank == 4)
    call.require("block-under-1", block >= 1)
    call.may_refuse("block-of-1", block == 1)
    call.may_refuse("channels-first", x.format != "NHWC")
    channels_first = x.format.startswith("NC")
    n, h, w, c = [x.shape[axis] for axis in (0, 2, 3, 1)] if channels_first else x.shape
    call.require("indivisible-channels", c % block**2 == 0)
    h, w, c = h * block, w * block, c // block**2
    return [x.like((n, c, h, w) if channels_first else (n, h, w, c))]
