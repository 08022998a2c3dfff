"""Generators for the gradients of Flatten and StridedSlice."""

import math

from nnconform.core.case import Case, Shape
from nnconform.core.dtypes import INT32_MAX, MAX_RANK
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, constant, flaw, generator
from nnconform.strategies.shape.training import (
    SHAPE_FLAWS,
    operand,
    resized,
    shape_operand,
    sometimes_reshaped,
)


@generator("FlattenGrad")
def flatten_grad(draw: Draw) -> Case:
    broken = flaw(draw, *SHAPE_FLAWS, "size", "size", "rank-9", percent=25)
    x = operand(draw, broken)
    dims = edges.plain_shape(draw, MAX_RANK + 1) if broken == "rank-9" else x.shape
    columns = math.prod(dims[1:])
    dy = x.like((dims[0] if dims else 1, columns)) if columns <= INT32_MAX else x
    if broken == "size":
        dy = resized(draw, dy)
    return case(dy if broken else sometimes_reshaped(draw, dy), shape_operand(draw, dims, broken))


class _Index:
    """An index into a tensor, built entry by entry, with the shape of what it selects."""

    def __init__(self) -> None:
        self.entries: list[tuple[int, int, int]] = []
        self.masks: dict[str, int] = {}
        self.result: list[int] = []

    def flag(self, mask: str) -> None:
        """Puts the next entry into a mask."""
        self.masks[mask] = self.masks.get(mask, 0) | 1 << len(self.entries)

    def add(self, mask: str, *dims: int, position: int = 0) -> None:
        self.flag(mask)
        self.entries.append((position, position + 1, 1))
        self.result += dims

    def add_range(self, draw: Draw, dim: int, *, masked: bool) -> None:
        """A range that selects something, unless the axis is empty."""
        begin = draw.integer(0, max(dim - 1, 0))
        end, stride = draw.integer(min(begin + 1, dim), dim), 1
        if draw.boolean(25):
            begin, end, stride = draw.choice(
                (
                    (begin - dim, end, 1),
                    (begin, INT32_MAX, 2),
                    (begin, end, edges.count(draw, 2, 4, 256)),
                    (end - 1, begin - dim - 1, -edges.count(draw, 1, 2, 64)),
                )
            )
        open_begin, open_end = masked and draw.boolean(), masked and draw.boolean()
        if open_begin:
            self.flag("begins_mask_")
        if open_end:
            self.flag("ends_mask_")
        self.entries.append((begin, end, stride))
        self.result.append(
            len(range(dim)[None if open_begin else begin : None if open_end else end : stride])
        )


def _index(draw: Draw, dims: Shape, style: str) -> _Index:
    index = _Index()
    ellipsis = style == "ellipsis" or (style == "mixed" and draw.boolean(40))
    first = draw.integer(0, len(dims)) if ellipsis or style == "short" else len(dims)
    last = draw.integer(first, len(dims)) if ellipsis else len(dims)
    spare = MAX_RANK - len(dims)
    for axis, dim in enumerate(dims):
        if first <= axis < last:
            if axis == first and ellipsis:
                index.add("ellipsisMask_")
            index.result.append(dim)
            continue
        if style in ("new-axis", "mixed") and spare and draw.boolean():
            spare -= 1
            index.add("newAxisMask_", 1)
        if style in ("shrink", "mixed") and dim and draw.boolean(70 if style == "shrink" else 35):
            index.add("shrinkAxisMask_", position=draw.integer(-dim, dim - 1))
        else:
            index.add_range(draw, dim, masked=style in ("masked", "mixed", "ellipsis"))
    return index


_SLICE_FLAWS = ("size", "length", "length", "stride", "surplus", "nine", "ellipses", "position", "rank-9")
_STYLES = ("ranges",) * 4 + ("masked", "masked", "short", "ellipsis", "shrink", "new-axis", "mixed", "mixed")


@generator("StridedSliceGrad")
def strided_slice_grad(draw: Draw) -> Case:
    broken = flaw(draw, *SHAPE_FLAWS, *_SLICE_FLAWS, percent=25)
    x = operand(draw, broken, 1, 6 if broken else MAX_RANK)
    dims = x.shape
    index = _index(draw, dims, "ranges" if broken else draw.choice(_STYLES))
    if broken == "stride":
        index.entries[-1] = (*index.entries[-1][:2], 0)
    elif broken in ("surplus", "nine"):
        index.entries += [(0, 1, 1)] * (1 if broken == "surplus" else MAX_RANK + 1 - x.rank)
    elif broken == "ellipses":
        index.add("ellipsisMask_")
        index.add("ellipsisMask_")
    elif broken == "position":
        dims += (2,)
        index.add("shrinkAxisMask_", position=draw.choice((2, -3, 100)))
    elif broken == "rank-9":
        dims += (1,) * (MAX_RANK + 1 - x.rank)
    shape = shape_operand(draw, dims, broken)
    columns = [[entry[part] for entry in index.entries] for part in range(3)]
    if broken == "length":
        column = draw.choice(columns)
        column[-1:] = column[-1:] * draw.choice((0, 2))
    vectors = [constant(column, "int32" if broken else shape.dtype) for column in columns]
    dy = x.like(index.result)
    if broken == "size":
        dy = resized(draw, dy)
    elif not broken and "newAxisMask_" not in index.masks:
        dy = sometimes_reshaped(draw, dy)
    return case(dy, shape, *vectors, **index.masks)
