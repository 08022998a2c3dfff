"""Generators for AllGather and ReduceScatter."""

from nnconform.core.case import Case
from nnconform.core.dtypes import INT32_MAX
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, flaw, generator
from nnconform.strategies.shape.training import operand


def _group_size(draw: Draw) -> int:
    return 2 ** draw.integer(1, 10) if draw.boolean(30) else edges.count(draw, 1, 8, 1024)


@generator("AllGather")
def all_gather(draw: Draw) -> Case:
    broken = flaw(draw, "group", percent=12)
    x = operand(draw, broken)
    devices = edges.not_positive(draw) if broken else _group_size(draw)
    if not broken and devices > 1 and draw.boolean(8):
        x = x.like([INT32_MAX // devices + draw.integer(0, 1)])
    return case(x, rank_size_=devices)


@generator("ReduceScatter")
def reduce_scatter(draw: Draw) -> Case:
    broken = flaw(draw, "group", "scalar", "indivisible", percent=25)
    x = operand(draw, broken, 1)
    devices = _group_size(draw)
    rows = min(x.shape[0], INT32_MAX // devices) * devices
    if broken == "indivisible":
        devices = max(devices, 2)
        rows = min(x.shape[0], INT32_MAX // devices) * devices - draw.integer(1, devices - 1)
    elif broken == "group":
        devices = edges.not_positive(draw)
    dims = () if broken == "scalar" else (rows, *x.shape[1:])
    return case(x.like(dims), rank_size_=devices, mode_=draw.integer(0, 4))
