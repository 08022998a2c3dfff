"""Generators for the optimisers and assignments."""

from collections.abc import Sequence

from nnconform.core.case import Case, Tensor
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, flaw, generator
from nnconform.strategies.shape.training import lengthened, operand, resized, sometimes_reshaped, squashed


def _operands(draw: Draw, count: int, hyperparameters: int) -> tuple[list[Tensor], list[Tensor]]:
    """The variable with `count` tensors of its size, and the hyperparameters."""
    broken = flaw(draw, "size", "size", "huge", "hyperparameter" if hyperparameters else "size", percent=25)
    variable = (
        Tensor((65536, draw.choice((65536, 32768, 50000)))) if broken == "huge" else operand(draw, broken)
    )
    tensors = [variable] * (count + 1)
    index = draw.integer(1, count)
    tensors[index] = (resized if broken in ("size", "huge") else sometimes_reshaped)(draw, variable)
    scalars = [
        Tensor((1,) if draw.boolean() else (), variable.dtype if draw.boolean(30) else "float32")
    ] * hyperparameters
    if broken == "hyperparameter":
        scalars[draw.integer(0, hyperparameters - 1)] = Tensor((edges.other_than(draw, 1),))
    return tensors, scalars


def _update(draw: Draw, *inputs: Tensor, unusual_outputs: Sequence[int] = (0,)) -> Case:
    return case(*inputs, outputs=draw.choice(unusual_outputs) if draw.boolean(5) else 1)


@generator("Adam")
def adam(draw: Draw) -> Case:
    (variable, m, v, gradient), scalars = _operands(draw, 3, 6)
    return _update(draw, variable, m, v, *scalars, gradient, unusual_outputs=(3, 0))


@generator("AdamWeightDecay")
def adam_weight_decay(draw: Draw) -> Case:
    (variable, m, v, gradient), scalars = _operands(draw, 3, 5)
    tenth = [Tensor(())] if draw.boolean(25) else []
    return _update(draw, variable, m, v, *scalars, gradient, *tenth, unusual_outputs=(3, 0))


@generator("ApplyMomentum")
def apply_momentum(draw: Draw) -> Case:
    (variable, accumulation, gradient), (learning_rate, momentum) = _operands(draw, 2, 2)
    return _update(draw, variable, accumulation, learning_rate, gradient, momentum)


@generator("Sgd")
def sgd(draw: Draw) -> Case:
    (variable, gradient, accumulation), (learning_rate, momentum) = _operands(draw, 2, 2)
    stat = variable.like((1,)) if draw.boolean(5) else variable
    return _update(draw, variable, gradient, learning_rate, accumulation, momentum, stat)


@generator("Assign")
def assign(draw: Draw) -> Case:
    return _update(draw, *_operands(draw, 1, 0)[0])


@generator("AssignAdd")
def assign_add(draw: Draw) -> Case:
    broken = flaw(draw, "size", percent=20)
    variable = operand(draw, broken)
    if broken:
        return case(variable, lengthened(draw, variable))
    if draw.boolean(15):
        return case(
            variable, variable.like(squashed(draw, variable.shape), draw.choice(("float32", "int32")))
        )
    return case(variable, sometimes_reshaped(draw, variable))
