"""Operators that exchange a tensor among a group of devices."""

from collections.abc import Sequence

from nnconform.core.case import Tensor
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import operator


def _group_size(call: Call) -> int:
    devices: int = call.param("rank_size_")
    call.may_defer("group-size", devices <= 0)
    call.require("group-size", devices > 0)
    return devices


@operator(
    "AllGather",
    struct="AllGatherParameter",
    inputs=1,
    authority="mindspore.ops.AllGather",
    shared=("empty-input", "dim-above-int32", "reuse-at-another-rank"),
    rules={
        "shape": "The first dim is multiplied by the number of devices.",
        "group-size": "A group without devices is refused, or deferred as not set up yet.",
        "scalar-input": "A scalar is refused, or gives a vector with one value for each device.",
    },
)
def all_gather(call: Call) -> Sequence[Tensor]:
    (x,) = call.inputs
    devices = _group_size(call)
    call.may_refuse("scalar-input", not x.rank)
    rows, *rest = x.shape or (1,)
    return [x.like([rows * devices, *rest])]


@operator(
    "ReduceScatter",
    struct="ReduceScatterParameter",
    inputs=1,
    authority="mindspore.ops.ReduceScatter",
    shared=("empty-input", "reuse-at-another-rank"),
    rules={
        "shape": "The first dim is divided by the number of devices.",
        "group-size": "A group without devices is refused, or deferred as not set up yet.",
        "scalar-input": "A scalar has no dim to share out and is refused.",
        "indivisible": "A first dim that the number of devices does not divide is refused.",
    },
)
def reduce_scatter(call: Call) -> Sequence[Tensor]:
    (x,) = call.inputs
    devices = _group_size(call)
    call.require("scalar-input", x.rank)
    rows, *rest = x.shape
    call.require("indivisible", rows % devices == 0)
    return [x.like([rows // devices, *rest])]
