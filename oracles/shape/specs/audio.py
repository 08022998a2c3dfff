"""Speech front ends: cepstra, Fourier transforms and frame splicing."""

from collections.abc import Sequence

from nnconform.core.case import Tensor
from nnconform.core.dtypes import FLOAT32S, MAX_RANK, sized
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import operator
from nnconform.oracles.shape.rules import CODE_ONLY, NO_KERNEL, NO_LOADER


@operator(
    "Mfcc",
    struct="MfccParameter",
    inputs=2,
    empty_is_valid=True,
    authority="TensorFlow Mfcc",
    screened=NO_KERNEL,
    shared=("empty-input",),
    rules={
        "shape": "[channels, frames, bins] gives [channels, frames, coefficients].",
        "input-rank": "A spectrogram that is not 3-D is refused.",
        "sample-rate": "The sample rate is one value.",
        "negative-coefficients": "A negative number of coefficients is refused.",
        "no-coefficients": "With 0 coefficients the output is empty, or the call is refused.",
        "no-bins": "A spectrogram without bins may be refused.",
        "other-dtype": "A type other than float32 may be refused; the output has that type or float32.",
    },
)
def mfcc(call: Call) -> Sequence[Tensor]:
    spectrogram, sample_rate = call.inputs
    count = call.param("dct_coeff_num_")
    call.require("input-rank", spectrogram.rank == 3)
    call.require("sample-rate", sample_rate.size == 1)
    call.require("negative-coefficients", count >= 0)
    call.may_refuse("no-coefficients", count == 0)
    channels, frames, bins = spectrogram.shape
    call.may_refuse("no-bins", bins == 0)
    dtype = "float32"
    if spectrogram.dtype not in FLOAT32S:
        call.may_refuse("other-dtype")
        dtype = call.decide("other-dtype", dtype, also=(sized(spectrogram.dtype),))
    return [spectrogram.like((channels, frames, count), dtype)]


@operator(
    "Rfft",
    struct="RfftParameter",
    inputs=1,
    authority="tf.signal.rfft; numpy.fft.rfft",
    shared=("empty-input",),
    screened=NO_LOADER,
    rules={
        "shape": "The last axis becomes length / 2 + 1 bins, followed by an axis of 2 for the real and "
        "imaginary parts, or by none.",
        "scalar-input": "A scalar is refused.",
        "rank-8": "An input of 8 dims, which leaves no room for the axis of 2, may be refused.",
        "negative-length": "A negative FFT length is refused.",
        "zero-length": "An FFT length of 0 is refused as in NumPy and MindSpore, or gives no bins.",
        "other-dtype": "A signal that is not float32 may be refused; otherwise the output is complex.",
    },
)
def rfft(call: Call) -> Sequence[Tensor]:
    (signal,) = call.inputs
    length = call.param("fft_length_")
    call.require("scalar-input", signal.rank)
    call.require("negative-length", length >= 0)
    call.may_refuse("zero-length", length == 0)
    dtype = "complex64"
    if signal.dtype not in FLOAT32S:
        call.may_refuse("other-dtype")
        dtype = call.decide("other-dtype", dtype, also=("complex128",))
    bins = length // 2 + 1 if length else call.decide("zero-length", 0)
    spectrum = signal.like((*signal.shape[:-1], bins), dtype)
    if signal.rank == MAX_RANK:
        call.may_refuse("rank-8")
        return [spectrum]
    call.also_allow(spectrum)
    return [spectrum.like((*spectrum.shape, 2))]


_PART_RULES: dict[str, str | Rule] = {
    "shape": Rule("The last axis of 2, in which Rfft pairs real and imaginary parts, is dropped.", CODE_ONLY),
    "no-pair-axis": "A last axis of another size is kept, or dropped as Lite's own tests expect, or refused.",
    "other-dtype": "An input that is not complex64 may be refused.",
}


@operator(
    "FftReal",
    inputs=1,
    authority="numpy.real",
    shared=("empty-input",),
    screened=NO_LOADER,
    rules=_PART_RULES,
)
@operator(
    "FftImag",
    inputs=1,
    authority="numpy.imag",
    shared=("empty-input",),
    screened=NO_LOADER,
    rules=_PART_RULES,
)
def complex_part(call: Call) -> Sequence[Tensor]:
    (spectrum,) = call.inputs
    paired = spectrum.shape[-1:] == (2,)
    call.may_refuse("no-pair-axis", not paired)
    call.may_refuse("other-dtype", spectrum.dtype != "complex64")
    without_pairs = spectrum.like(spectrum.shape[:-1], "float32")
    if paired:
        return [without_pairs]
    call.also_allow(without_pairs)
    return [spectrum.like(dtype="float32")]


@operator(
    "Splice",
    struct="SpliceParameter",
    inputs=1,
    exact_inputs=True,
    for_floats=True,
    authority=CODE_ONLY,
    shared=("empty-input",),
    screened={"negative-count": "The loader takes both counts from the lengths of lists."},
    rules={
        "shape": "[batch, frames, features] gives [batch, indexes / context length, output_dim_].",
        "input-rank": "An input that is not 3-D is refused.",
        "batch": "A batch of more than one, of which the kernel reads the first, may be refused.",
        "empty-context": "A context without offsets is refused.",
        "negative-count": "A negative number of offsets or of indexes is refused.",
        "partial-row": "The indexes fill whole rows, one index for each offset of the context.",
        "index-out-of-range": "Each index names a frame of the input.",
        "output-width": "output_dim_ is the number of features times the context length.",
    },
)
def splice(call: Call) -> Sequence[Tensor]:
    (x,) = call.inputs
    context, count = call.param("context_dim_"), call.param("forward_indexes_dim_")
    call.require("input-rank", x.rank == 3)
    call.require("empty-context", context != 0)
    call.require("negative-count", context > 0 and count >= 0)
    call.require("partial-row", count % context == 0)
    batch, frames, features = x.shape
    call.require("output-width", call.param("output_dim_") == features * context)
    indexes = (call.param("forward_indexes_") or ())[:count]
    call.require("index-out-of-range", all(0 <= index < frames for index in indexes))
    call.may_refuse("batch", batch > 1)
    return [x.like((batch, count // context, features * context))]


_MATMUL = "matmul_parameter_."


def _spliced_rows(call: Call, frames: int) -> int:
    given, count = call.param("context_") or (), call.param("context_size_")
    call.require("context-size", 0 < count <= len(given))
    offsets = given[:count]
    call.require("unsorted-context", offsets[0] == min(offsets) and offsets[-1] == max(offsets))
    rows: int = frames - (offsets[-1] - offsets[0])
    call.require("too-few-frames", rows >= 0)
    call.may_refuse("no-rows", rows == 0)
    return rows


@operator(
    "Affine",
    struct="AffineParameter",
    inputs=(3, 4),
    exact_inputs=True,
    for_floats=True,
    authority=CODE_ONLY,
    shared=("empty-input",),
    rules={
        "shape": "Splicing [batch, frames, features] leaves frames - the context's span rows of output_dim_ "
        "values, which are multiplied by the weight.",
        "input-rank": "An input that is not 3-D is refused.",
        "batch": "A batch of more than one, of which the kernel reads the first, may be refused.",
        "missing-matmul": "A NULL matmul_parameter_ is refused.",
        "context-size": "context_ holds context_size_ offsets, and at least one.",
        "unsorted-context": "The first offset is the least, and the last is the greatest.",
        "too-few-frames": "An input of fewer frames than the context spans is refused.",
        "no-rows": "An input of just too few frames for one row gives no rows, or is refused.",
        "output-width": "output_dim_ is the number of features times the context length.",
        "transposed-input": "With a_transpose_, the spliced matrix is transposed, or the call is refused.",
        "weight-rank": "The weight is one matrix, or one for each item of the batch.",
        "weight-batch": "A weight with a batch dim may be refused.",
        "inner-dim": "The weight has a row for each column of the spliced matrix.",
        "bias-size": "A bias holds one value for each output column.",
    },
)
def affine(call: Call) -> Sequence[Tensor]:
    x, weight, *bias, _earlier_output = call.inputs
    call.require("missing-matmul", any(name.startswith(_MATMUL) for name in call.given_params()))
    call.require("input-rank", x.rank == 3)
    call.require(
        "weight-rank", weight.rank >= 2 and ({*weight.shape[:-2]} <= {1} or weight.shape[:-2] == x.shape[:1])
    )
    batch, frames, features = x.shape
    rows, depth = _spliced_rows(call, frames), call.param("output_dim_")
    call.require("output-width", depth == features * call.param("context_size_"))
    if call.param(f"{_MATMUL}a_transpose_"):
        call.may_refuse("transposed-input")
        rows, depth = depth, rows
    inner, columns = weight.shape[-2:][:: -1 if call.param(f"{_MATMUL}b_transpose_") else 1]
    call.require("inner-dim", inner == depth)
    call.require("bias-size", all(each.size == columns for each in bias))
    call.may_refuse("batch", batch > 1)
    call.may_refuse("weight-batch", weight.rank > 2)
    return [x.like((batch, rows, columns))]
