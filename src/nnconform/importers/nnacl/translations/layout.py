"""Operators that move, pick or make elements."""

import numpy as np

from nnconform.core.dtypes import DTYPES
from nnconform.importers.node import Call, Node, NotChecked, Operand, Operator, constant

_PAD_MODES = {"constant": 0, "reflect": 1, "edge": 2}


def with_target(node: Node) -> list[Call]:
    """The second input says what shape to make."""
    target = node.setting("shape", 1)
    assert target
    return [Call([node.x, target], [node.y])]


def from_values(node: Node) -> list[Call]:
    return [Call([each.read() for each in node.inputs], [node.y])]


def flatten(node: Node) -> list[Call]:
    return [Call([node.x], [node.y], {"axis_": node.attribute("axis", 1)})]


def squeeze(node: Node) -> list[Call]:
    if given := node.input(1):
        return [Call([node.x, given.read()], [node.y])]
    axes = node.attribute("axes", [])
    return [Call([node.x], [node.y], {"axis_": axes, "axis_size_": len(axes)})]


def unsqueeze(node: Node) -> list[Call]:
    given = node.setting("axes", 1)
    assert given
    axes = given.array.reshape(-1).tolist()
    return [Call([node.x], [node.y], {"dims_": axes, "num_dim_": len(axes)})]


def transpose(node: Node) -> list[Call]:
    order = node.attribute("perm") or range(node.x.rank)[::-1]
    return [Call([node.x, constant(order)], [node.y])]


def concat(node: Node) -> list[Call]:
    return [Call(node.inputs, [node.y], {"axis_": node.attribute("axis", 1)})] if node.inputs[1:] else []


def split(node: Node) -> list[Call]:
    count, sizes = len(node.proto.output), node.attribute("split")
    fields = {
        "split_dim_": node.attribute("axis", 0),
        "num_split_": count,
        "split_sizes_": sizes or [0] * count,
        "split_count_": count if sizes else 0,
    }
    inputs = [node.x, *(given.read() for given in node.inputs[1:])]
    return [Call(inputs, [node.output(index) for index in range(count)], fields)]


def slice_(node: Node) -> list[Call]:
    starts, ends = node.setting("starts", 1), node.setting("ends", 2)
    assert starts and ends
    axes = node.setting("axes", 3) or constant(range(starts.array.size))
    steps = node.setting("steps", 4) or constant([1] * starts.array.size)
    return [Call([node.x, starts, ends, axes, steps], [node.y])]


def pad(node: Node) -> list[Call]:
    given, axes = node.setting("paddings" if node.opset < 2 else "pads", 1), node.input(3)
    assert given
    pairs = np.zeros((node.x.rank, 2), np.int64)
    pairs[axes.array if axes else slice(None)] = given.array.reshape(2, -1).T
    mode = node.attribute("mode", "constant")
    node.lacks(
        "mode",
        pairs.max(initial=0) > {"edge": 1, "wrap": 0}.get(mode, np.inf),
        "it fills or mirrors, and the converter takes edge for a mirror",
        "Build the border with Slice and Concat.",
    )
    node.misreads("axes", axes, "the pads are taken to be for all axes", "Give pads for every axis.")
    inputs = [node.x, given.holding(pairs.reshape(-1))]
    fields = {"pad_mode_": _PAD_MODES.get(mode, 0), "constant_value_": node.attribute("value", 0.0)}
    value = node.input(2)
    return [Call([*inputs, value] if value and value.array.size else inputs, [node.y], fields)]


def gather(node: Node) -> list[Call]:
    return [Call([*node.inputs, constant([node.attribute("axis", 0)])], [node.y])]


def gather_elements(node: Node) -> list[Call]:
    return [Call([node.x, constant([node.attribute("axis", 0)]), node.inputs[1]], [node.y])]


def gather_nd(node: Node) -> list[Call]:
    node.lacks(
        "batch_dims",
        node.attribute("batch_dims"),
        "its indices always start at the first axis",
        "Put each item's batch index in front of its indices, and set batch_dims to 0.",
    )
    return [Call(node.inputs, [node.y])]


def scatter(node: Node) -> list[Call]:
    node.lacks("reduction", node.attribute("reduction", "none") != "none", "its updates overwrite")
    return [Call(node.inputs, [node.y])]


def one_hot(node: Node) -> list[Call]:
    indices, depth, values = node.inputs
    node.misreads(
        "depth", depth.array.dtype.kind == "f", "a float's bits are taken for an integer", "Cast it."
    )
    node.misreads("values", values.array.dtype.kind != "f", "the output is float", "Use floats, and Cast.")
    node.lacks("axis", node.attribute("axis", -1) < -1, "it takes no axis below -1", "Count from the start.")
    off, on = (values.holding(each) for each in values.array.ravel())
    inputs = [indices, depth.read(), on, off] if values.constant else [indices, depth.read(), values]
    return [Call(inputs, [node.y], {"axis_": node.attribute("axis", -1)})]


def non_zero(node: Node) -> list[Call]:
    if not node.x.rank:
        raise NotChecked("its input is a scalar, for which ONNX and ONNX Runtime disagree")
    rows = node.y.holding(node.y.array.T)
    turn = Call([rows, constant([1, 0])], [node.y], operator=Operator("Transpose", "Transpose"))
    return [Call([node.x], [rows], sized_by_kernel=True), turn]


def trilu(node: Node) -> list[Call]:
    lower = None if node.attribute("upper", 1) else Operator("Tril", "TriuTril")
    return [Call(node.inputs, [node.y], operator=lower)]


def shape(node: Node) -> list[Call]:
    rank = node.x.rank
    start, end, _ = slice(node.attribute("start"), node.attribute("end")).indices(rank)
    for name, cuts in (("start", start > 0), ("end", end < rank)):
        node.lacks(name, cuts, "it gives every dim", "Take the whole Shape, and Slice it.")
    return [Call([node.x], [node.y])]


def constant_of_shape(node: Node) -> list[Call]:
    return [Call([node.x.read()], [node.y], {"data_type_": DTYPES[node.y.dtype].id})]


def random_normal(node: Node) -> list[Call]:
    return [Call([node.input(0) or Operand(node.y.array, constant=True)], [node.y])]


def random_uniform(node: Node) -> list[Call]:
    for name, default in (("low", 0), ("high", 1)):
        node.lacks(name, node.attribute(name, default) != default, "it draws from 0 to 1", "Use Mul and Add.")
    return [Call([constant(node.y.shape)], [node.y])]
