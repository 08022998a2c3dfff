"""Generators for assertions, selection and control flow."""

from nnconform.core.case import Case, OutputSlot, Shape, Tensor
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, constant, flaw, generator, tensor
from nnconform.strategies.shape.training import broadcasting_pair, squashed


def _condition(draw: Draw, dims: Shape | None = None) -> Tensor:
    """A condition of these dims, or of one value."""
    if dims is None:
        dims = (1,) if draw.boolean() else ()
    return Tensor(dims, draw.choice(edges.NUMBER_DTYPES) if draw.boolean(10) else "bool")


def _plain_tensors(draw: Draw, count: int) -> list[Tensor]:
    return [tensor(draw, edges.plain_shape(draw, edges.rank(draw))) for _ in range(count)]


@generator("AssertOp")
def assert_op(draw: Draw) -> Case:
    condition = Tensor((draw.integer(2, 5),), "bool") if draw.boolean(12) else _condition(draw)
    inputs = (condition, *_plain_tensors(draw, edges.count(draw, 0, 2, 8)))
    return Case("", {}, inputs, [OutputSlot((1,), "float32", "NHWC")] if draw.boolean(70) else 0)


def _select_elements(draw: Draw) -> Case:
    broken = flaw(draw, "shapes", percent=20)
    x = tensor(draw, edges.operand_shape(draw, broken, 1 if broken else 0))
    shapes = [x.shape] * 3
    if broken:
        shapes = [(*x.shape[1:], 2)] * 3
        shapes[draw.integer(0, 2)] = (*x.shape[1:], 3)
    elif draw.boolean(8):
        shapes[0] = x.shape[:1]
    elif draw.boolean(25):
        shapes = edges.sample(draw, (*broadcasting_pair(draw, x.shape), squashed(draw, x.shape)), 3)
    y = x.like(shapes[2], "float16" if draw.boolean(5) else None)
    return case(_condition(draw, shapes[0]), x.like(shapes[1]), y)


def _select_branches(draw: Draw) -> Case:
    broken = flaw(draw, "count", "condition", "unequal")
    count = edges.count(draw, 2 if broken == "condition" else 1, 3, 10)
    if_true = _plain_tensors(draw, count)
    if_false = if_true[: -1 if broken == "count" else None]
    condition = _condition(draw, (2,) if broken == "condition" else None)
    if broken == "unequal":
        if_true[-1], if_false[-1] = if_true[-1].like((2, 3)), if_true[-1].like((edges.size(draw) + 2, 3))
        if draw.boolean(40):
            condition = constant([draw.boolean()], "bool")
    return case(condition, *if_true, *if_false, outputs=count)


@generator("Select")
def select(draw: Draw) -> Case:
    return _select_branches(draw) if draw.boolean(40) else _select_elements(draw)


@generator("Invalid")
def invalid(draw: Draw) -> Case:
    return case(*_plain_tensors(draw, draw.integer(1, 3)), outputs=draw.integer(1, 3))
