"""Generators for softmax and the normalisation layers."""

from nnconform.core.case import Case, Shape, Tensor
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, flaw, generator, tensor
from nnconform.strategies.shape.mismatch import mismatched


@generator("SoftMax", "LogSoftmax")
def softmax(draw: Draw) -> Case:
    if draw.boolean(20):
        x = tensor(draw, edges.plain_shape(draw, edges.rank(draw)), edges.MOSTLY_FLOATS)
        return case(x, axis_=x.rank if draw.boolean(30) else edges.bad_axis(draw, x.rank))
    x = tensor(draw, edges.any_shape(draw), edges.MOSTLY_FLOATS)
    return case(x, axis_=edges.axis(draw, x.rank or 1))


@generator("LayerNorm")
def layer_norm(draw: Draw) -> Case:
    odd = flaw(draw, "norm-axis", "params-axis", "scale", "no-bias", "rank", "resized", percent=35)
    rank = draw.integer(5, 7) if odd == "rank" else draw.integer(1, 4)
    x = tensor(draw, edges.plain_shape(draw, rank) if odd else edges.shape(draw, rank), edges.MOSTLY_FLOATS)
    if odd == "resized":
        resized = case(x, begin_norm_axis_=-1, begin_params_axis_=-1)
        resized.before = [[x.like(edges.plain_shape(draw, draw.integer(1, 4)))]]
        return resized
    norm_axis = edges.axis(draw, rank)
    params_axis = edges.axis(draw, rank) if draw.boolean(25) else norm_axis
    count = 1 if odd == "no-bias" else 2 if odd == "scale" or draw.boolean(75) else 0
    affine = [x.shape[params_axis:]] * count
    if odd == "scale":
        affine = mismatched(draw, affine)
    return case(
        x,
        *map(x.like, affine),
        outputs=3 if draw.boolean(22) else 1,
        begin_norm_axis_=edges.bad_axis(draw, rank) if odd == "norm-axis" else norm_axis,
        begin_params_axis_=edges.bad_axis(draw, rank) if odd == "params-axis" else params_axis,
        elementwise_affine_=bool(affine),
    )


def _with_channels(draw: Draw, ranks: tuple[int, ...], layout: str, count: int) -> list[Tensor]:
    """An input and `count` tensors of one value for each of its channels."""
    odd = flaw(draw, "no-channels", "count", "count", "rank", "other-axis", "matrix")
    rank = (
        draw.integer(0, 1)
        if odd == "no-channels"
        else draw.integer(2, 8)
        if odd == "rank"
        else draw.choice(ranks)
    )
    x = Tensor(
        edges.plain_shape(draw, rank) if odd else edges.shape(draw, rank),
        draw.choice(edges.MOSTLY_FLOATS),
        layout,
    )
    last = (layout == "NHWC" and rank == 4) != (odd == "other-axis")
    channels = x.shape[-1 if last else 1] if rank > 1 else 1
    shapes: list[Shape] = [(1, channels) if odd == "matrix" else (channels,)] * count
    if odd == "count":
        shapes = mismatched(draw, shapes)
    dtype = draw.choice((x.dtype, "float32"))
    return [x, *(Tensor(dims, dtype) for dims in shapes)]


@generator("InstanceNorm")
def instance_norm(draw: Draw) -> Case:
    return case(*_with_channels(draw, (4, 4, 3), draw.choice(("NHWC", "NCHW", "NC4HW4")), 2))


@generator("FusedBatchNorm")
def fused_batch_norm(draw: Draw) -> Case:
    if draw.boolean(1):  # The placeholder output takes its type from an input that is not there.
        return case(outputs=6)
    inputs = _with_channels(draw, (4, 4, 2), draw.choice(edges.PLAIN_FORMATS), 4)
    return case(*inputs, outputs=draw.choice((1, 1, 5, 5, 6, 3, 2, 4)))
