"""Makes one of an operator's inputs disagree with the others."""

from collections.abc import Sequence

from nnconform.core.case import Shape
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw


def mismatched(draw: Draw, shapes: Sequence[Shape], among: Sequence[int] = ()) -> list[Shape]:
    """The shapes with one dim of one of them changed, dropped or added. `among` limits which."""
    index = draw.choice(among or range(len(shapes)))
    dims = shapes[index]
    if dims and draw.boolean(75):
        axis = draw.integer(0, len(dims) - 1)
        dims = edges.with_dim(dims, axis, edges.other_than(draw, dims[axis]))
    else:
        dims = dims[1:] if dims and draw.boolean() else (*dims, 2)
    return [dims if i == index else shape for i, shape in enumerate(shapes)]
