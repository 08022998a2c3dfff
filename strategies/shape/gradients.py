"""Generators for the gradients of elementwise and normalisation operators."""

from nnconform.core.case import Case, OutputSlot, Tensor
from nnconform.core.dtypes import MAX_RANK
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, flaw, generator
from nnconform.strategies.shape.training import (
    broadcasting_pair,
    lengthened,
    operand,
    resized,
    sometimes_reshaped,
)


@generator("ActivationGrad", "CommonGrad", "DropoutGrad")
def unary_grad(draw: Draw) -> Case:
    broken = flaw(draw, "size", percent=20)
    dy = operand(draw, broken)
    return case(dy, resized(draw, dy) if broken else sometimes_reshaped(draw, dy))


def _binary_operands(draw: Draw) -> tuple[Tensor, Tensor, Tensor]:
    broken = flaw(draw, "gradient", "operand", percent=20)
    dy = operand(draw, broken)
    x1, x2 = map(dy.like, broadcasting_pair(draw, dy.shape))
    if broken == "gradient":
        dy = resized(draw, dy)
    elif broken == "operand":
        x1 = lengthened(draw, dy)
    elif draw.boolean(3):
        x2 = x2.like(dtype="float16")
    return dy, x1, x2


@generator("AddSubGrad")
def add_sub_grad(draw: Draw) -> Case:
    return case(*_binary_operands(draw), outputs=2)


@generator("MaxMinGrad")
def max_min_grad(draw: Draw) -> Case:
    dy, x1, x2 = _binary_operands(draw)
    return case(x1, x2, dy, outputs=2)


@generator("ArithmeticGrad")
def arithmetic_grad(draw: Draw) -> Case:
    dy, x1, x2 = _binary_operands(draw)
    if draw.boolean(25):
        return case(dy, x1, x2, outputs=2)
    # A model file stores its tensors' shapes, so the outputs often hold theirs already.
    outputs = [OutputSlot(x1.shape), OutputSlot(x2.shape)]
    return Case("", {}, (dy, x1, x2), outputs, before=[(dy, dy, dy)] if draw.boolean(5) else ())


@generator("BiasGrad")
def bias_grad(draw: Draw) -> Case:
    return case(operand(draw, "", 0 if draw.boolean(30) else 2))


@generator("BnGrad")
def batch_norm_grad(draw: Draw) -> Case:
    broken = flaw(draw, "rank", "gradient", "channels", percent=25)
    if broken == "rank":
        rank = draw.integer(0, 1)
    else:
        rank = draw.integer(2, MAX_RANK) if not broken and draw.boolean(10) else draw.choice((2, 4, 4))
    x = operand(draw, broken, rank, rank)
    vectors = [x.like(x.shape[1:2] if x.format == "NCHW" else x.shape[-1:])] * 4
    if broken == "channels":
        index = draw.integer(0, 2)
        vectors[index] = resized(draw, vectors[index])
    elif not broken:
        vectors[0] = sometimes_reshaped(draw, vectors[0].like(dtype="float32" if draw.boolean(20) else None))
    return case(resized(draw, x) if broken == "gradient" else x, x, *vectors, outputs=3)


def _first_axis(draw: Draw, rank: int) -> int:
    return edges.axis(draw, rank) if draw.boolean(20) else draw.integer(-1, rank - 1)


@generator("LayerNormGrad")
def layer_norm_grad(draw: Draw) -> Case:
    broken = flaw(draw, "axis", "gradient", "statistics", "gamma", percent=25)
    x = operand(draw, broken, 1)
    norm_axis = _first_axis(draw, x.rank)
    axes = [norm_axis, _first_axis(draw, x.rank) if draw.boolean(40) else norm_axis]
    mean = x.like(x.shape[:norm_axis] + (1,) * len(x.shape[norm_axis:]))
    gamma = x.like(x.shape[axes[1] :], "float32" if draw.boolean(20) else None)
    if broken == "axis":
        axes[draw.integer(0, 1)] = edges.bad_axis(draw, x.rank)
    return case(
        x,
        resized(draw, x) if broken == "gradient" else x,
        resized(draw, mean) if broken == "statistics" else mean,
        mean,
        resized(draw, gamma) if broken == "gamma" else sometimes_reshaped(draw, gamma),
        outputs=3,
        begin_norm_axis_=axes[0],
        begin_params_axis_=axes[1],
    )
