"""Generators for the normalisation layers."""

from msgspec.structs import replace

from nnconform.core.case import Shape
from nnconform.oracles.kernel.case import KernelCase, Operand
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel.data import (
    any_shape,
    case,
    generator,
    length,
    numbers,
    shape,
    with_specials,
)
from nnconform.strategies.kernel.large import elements, share

_EPSILONS = (1e-5, 1e-3, 0.25)


def _statistics(draw: Draw, dtype: str, before_variance: int) -> list[Operand]:
    """The input, some vectors of a value for each channel, and the variance."""
    dims = shape(draw, 4) if not draw.boolean() else any_shape(draw, 2, 5)
    vectors = [numbers(draw, dims[-1:], dtype, constant=True) for _ in range(before_variance)]
    vectors.append(numbers(draw, dims[-1:], dtype, 0, draw.choice((4, 0.01)), constant=True))
    if draw.boolean(5):
        index = draw.integer(0, before_variance)
        vectors[index] = replace(vectors[index], constant=False)
    return [numbers(draw, dims, dtype), *vectors]


@generator("BatchNorm")
def batch_norm(draw: Draw, dtype: str) -> KernelCase:
    return case(*_statistics(draw, dtype, 1), epsilon_=draw.choice(_EPSILONS))


@generator("FusedBatchNorm")
def fused_batch_norm(draw: Draw, dtype: str) -> KernelCase:
    outputs = 5 if draw.boolean(15) else 1
    return case(*_statistics(draw, dtype, 3), outputs=outputs, epsilon_=draw.choice(_EPSILONS))


def _with_scale_and_bias(draw: Draw, dims: Shape, scaled: Shape, dtype: str, format: str) -> list[Operand]:
    low, high = (1000, 1000.5) if dtype == "float32" and draw.boolean(8) else draw.choice(((-2, 2), (0, 9)))
    is_constant = not draw.boolean(20)
    return [
        numbers(draw, dims, dtype, low, high, format=format),
        *(numbers(draw, scaled, dtype, constant=is_constant) for _ in range(2)),
    ]


@generator("LayerNormFusion")
def layer_norm(draw: Draw, dtype: str) -> KernelCase:
    dims = any_shape(draw, 1, 5)
    rank = len(dims)
    first = rank - 1 - draw.integer(0, rank - 1)
    first_scaled = draw.integer(0, rank - 1) if draw.boolean(35) else first
    return case(
        *_with_scale_and_bias(draw, dims, dims[first_scaled:], dtype, "NHWC"),
        outputs=3 if draw.boolean(30) else 1,
        begin_norm_axis_=first - rank * draw.boolean(30),
        begin_params_axis_=first_scaled - rank * draw.boolean(30),
        epsilon_=draw.choice(_EPSILONS),
        elementwise_affine_=True,
    )


@generator("GroupNormFusion")
def group_norm(draw: Draw, dtype: str) -> KernelCase:
    groups = draw.integer(1, 9 if draw.boolean(20) else 3)
    if elements(draw):
        groups = draw.choice((groups, 8, 32))
        batch, members, *pixels = shape(share(draw, groups), 4)
    else:
        batch, members = draw.integer(1, 3), draw.integer(1, 4)
        pixels = list(shape(draw, draw.choice((2, 2, 2, 2, 0, 1, 3))))
    channels = groups * members
    dims = batch, channels, *pixels
    operands = _with_scale_and_bias(draw, dims, (channels,), dtype, "NCHW")
    return case(*operands, num_groups_=groups, epsilon_=draw.choice(_EPSILONS), affine_=True)


@generator("LRN")
def local_response_norm(draw: Draw, dtype: str) -> KernelCase:
    small = (draw.integer(1, 2), draw.integer(1, 3), draw.integer(1, 3), length(draw))
    dims = shape(draw, 4) if elements(draw) else small
    return case(
        with_specials(draw, numbers(draw, dims, dtype), (10001,), 10),
        depth_radius_=draw.choice((1, 2, 1, 2, 3, 5, 0)),
        bias_=draw.choice((1.0, 2.0, 0.5)),
        alpha_=draw.choice((1.0, 0.125, 1e-4)),
        beta_=draw.choice((1.0, 0.75, 0.5)),
    )
