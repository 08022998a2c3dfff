"""Reading a 4-D image or filter through its layout tag."""

from nnconform.core.case import Shape, Tensor
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.rules import CONVENTION

_NHWC = (0, 1, 2, 3)
_AXES = {
    **dict.fromkeys(("NCHW", "KCHW", "NC4HW4", "NC8HW8", "NC16HW16"), (0, 2, 3, 1)),
    "CKHW": (1, 2, 3, 0),
    "CHWK": (3, 1, 2, 0),
    "HWKC": (2, 0, 1, 3),
    "HWCK": (3, 0, 1, 2),
}
"""Where each layout keeps N (a filter's K), H, W and C."""

IMAGE_RULES: dict[str, str | Rule] = {
    "input-rank": "An image that is not 4-D is refused.",
    "scalar-input": Rule("An image of rank 0 is refused, or deferred as not shaped yet.", CONVENTION),
    "other-layout": Rule(
        "A layout other than NHWC may be refused; otherwise the dims are read and written in its order.",
        CONVENTION,
    ),
}


def to_nhwc(dims: Shape, layout: str) -> Shape:
    return tuple([dims[axis] for axis in _AXES[layout]]) if layout in _AXES else dims


def from_nhwc(dims: Shape, layout: str) -> Shape:
    axes = _AXES.get(layout, _NHWC)
    return tuple([dims[axes.index(axis)] for axis in _NHWC])


def image_dims(call: Call, image: Tensor) -> Shape:
    """N, H, W and C, under IMAGE_RULES."""
    call.may_defer("scalar-input", image.rank == 0)
    call.require("scalar-input", image.rank)
    call.require("input-rank", image.rank == 4)
    call.may_refuse("other-layout", image.format != "NHWC")
    return to_nhwc(image.shape, image.format)


def image_like(image: Tensor, *nhwc: int) -> Tensor:
    """A tensor with these N, H, W and C, of the image's type and layout."""
    return image.like(from_nhwc(nhwc, image.format))
