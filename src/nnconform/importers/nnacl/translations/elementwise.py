"""Operators that work element by element, and reductions."""

import math
from collections.abc import Callable

import numpy as np

from nnconform.core.dtypes import DTYPES
from nnconform.importers.node import Call, Node, NotChecked, Operand, Operator, aligned, constant

Translation = Callable[[Node], list[Call]]
_NO_SUCH_MODE = "NNACL's kernel does not compute this function"


def plain(**kernel_params: object) -> Translation:
    """The node's inputs as they are, and its one output."""
    return lambda node: [Call(node.inputs, [node.y], kernel_params=kernel_params)]


def removed(node: Node) -> list[Call]:
    return []


def dropout(node: Node) -> list[Call]:
    training = node.input(2)
    if node.output(1) or (training and training.array.any()):
        raise NotChecked("it is in training mode, or its mask is used")
    return []


def binary(node: Node) -> list[Call]:
    a, b = node.inputs
    if (axis := node.attribute("axis")) is not None:
        b = b.holding(aligned(b.array, a.rank, axis))
    return [Call([a, b], [node.y])]


def variadic(**params: object) -> Translation:
    def translate(node: Node) -> list[Call]:
        if len(node.inputs) != 2:
            raise NotChecked("NNACL's operator takes exactly two inputs")
        return [Call(node.inputs, [node.y], params)]

    return translate


def mean(node: Node) -> list[Call]:
    if len(node.inputs) == 1:
        return []
    total = node.y.holding(node.y.array * len(node.inputs))
    count = constant(len(node.inputs), total.array.dtype)
    divide = Operator("DivFusion", "Arithmetic")
    return [Call(node.inputs, [total]), Call([total, count], [node.y], operator=divide)]


def mod(node: Node) -> list[Call]:
    a, b = node.inputs
    node.lacks(
        "fmod",
        not node.attribute("fmod") and np.any(np.sign(node.y.array) * np.sign(a.array) < 0),
        "its remainder has the sign of the dividend, not of the divisor",
        "Write it as Mod(Mod(a, b) + b, b) with fmod=1.",
    )
    return [Call([a, b], [node.y])]


def power(node: Node) -> list[Call]:
    base, exponent = node.inputs
    no_kernel = "" if base.array.dtype.kind == "f" else "NNACL's kernel takes a float base only"
    return [Call([base, exponent.present()], [node.y], {"scale_": 1.0}, no_kernel=no_kernel)]


def is_nan(node: Node) -> list[Call]:
    return [Call([node.x, node.x], [node.y])]


def is_inf(node: Node) -> list[Call]:
    missed = np.any(np.isinf(node.x.array) != node.y.array)
    for name in ("detect_negative", "detect_positive"):
        node.lacks(name, missed and not node.attribute(name, 1), "it detects both infinities")
    return [Call([node.x], [node.y])]


def activation(kind: int, alpha: float | None = None) -> Translation:
    """`kind` is of NNACL's ActType, and `alpha` is ONNX's default."""

    def translate(node: Node) -> list[Call]:
        fields = {} if alpha is None else {"alpha_": node.attribute("alpha", alpha)}
        return [Call([node.x], [node.y], kernel_params={"type_": kind, **fields})]

    return translate


def unbuilt_activation(node: Node) -> list[Call]:
    """One that NNACL's ActType lists, and its kernel lacks."""
    return [Call([node.x], [node.y], no_kernel=_NO_SUCH_MODE)]


def hard_sigmoid(node: Node) -> list[Call]:
    for name, default, fixed in (("alpha", 0.2, 1 / 6), ("beta", 0.5, 0.5)):
        node.lacks(
            name,
            not math.isclose(node.attribute(name, default), fixed, rel_tol=1e-3),
            "it always computes x / 6 + 0.5",
            "Write it as Mul, Add and Clip.",
        )
    return activation(13)(node)


def gelu(node: Node) -> list[Call]:
    fields = {"type_": 19, "approximate_": False}  # The converter drops the attribute.
    return [Call([node.x], [node.y], kernel_params=fields)]


def swish(node: Node) -> list[Call]:
    node.lacks("alpha", node.attribute("alpha", 1) != 1, "it computes x * sigmoid(x)", "Write it out.")
    return activation(18)(node)


def clip(node: Node) -> list[Call]:
    dtype = np.dtype(node.x.dtype)
    limits = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
    low = node.setting("min", 1, dtype) or constant(limits.min, dtype)
    high = node.setting("max", 2, dtype) or constant(limits.max, dtype)
    if dtype.kind == "f" and low.constant and high.constant:
        fields = {"type_": 16, "min_val_": low.narrowed().item(), "max_val_": high.narrowed().item()}
        return [Call([node.x], [node.y], kernel_params=fields, operator=Operator("Activation", "Common"))]
    return [Call([node.x, low, high], [node.y], kernel_params={"min_val_": 0.0, "max_val_": 1.0})]


def prelu(node: Node) -> list[Call]:
    x, slope = node.inputs
    padded = (1,) * (x.rank - slope.rank) + slope.shape
    shared = slope.array.size == 1
    per_channel = x.rank > 1 and slope.array.size == (x.shape[1] if node.opset < 7 else padded[1])
    return [
        Call(
            [x.channels_last(), slope.holding(slope.array.reshape(-1))],
            [node.y.channels_last()],
            kernel_params={"channel_shared_": shared},
            no_kernel="" if shared or per_channel else "the kernel takes one slope, or one for each channel",
        )
    ]


def cast(node: Node) -> list[Call]:
    return [Call([node.x, constant([DTYPES[node.y.dtype].id])], [node.y])]


def quantisation(node: Node) -> list[Call]:
    if not {node.x.dtype, node.y.dtype} & {"int8", "uint8"}:
        raise NotChecked("NNACL quantises to 8 bits only")
    return [Call([node.x], [node.y], {"srcT_": DTYPES[node.x.dtype].id, "dstT_": DTYPES[node.y.dtype].id})]


def reduce(mode: int | None) -> Translation:
    """`mode` is of Lite's ReduceMode. None stands for a number that NNACL lacks."""

    def translate(node: Node) -> list[Call]:
        axes = node.setting("axes", 1)
        is_listed = axes and axes.array.size
        node.lacks(
            "noop_with_empty_axes",
            not is_listed and node.attribute("noop_with_empty_axes") and node.x.shape != (),
            "without axes it reduces all of them",
            "Remove the reduction, which has no axis to work on.",
        )
        node.lacks("mode", mode is None, "it has no such reduction", "Write it with ReduceSum.")
        fields = {"keep_dims_": bool(node.attribute("keepdims", 1)), "mode_": mode or 0}
        no_kernel = _NO_SUCH_MODE if mode is None or node.x.dtype == "bool" else ""
        return [Call([node.x, *([axes] if axes else [])], [node.y], fields, no_kernel=no_kernel)]

    return translate


def arg_extreme(first: Callable[..., object]) -> Translation:
    def translate(node: Node) -> list[Call]:
        axis, keep = node.attribute("axis", 0), bool(node.attribute("keepdims", 1))
        node.lacks(
            "select_last_index",
            node.attribute("select_last_index")
            and np.any(first(node.x.array, axis, keepdims=keep) != node.y.array),
            "of equal elements it takes the first",
            "Reverse the axis first, and subtract the index from its length less one.",
        )
        return [Call([node.x], [node.y], {"axis_": axis, "topk_": 1, "keep_dims_": keep})]

    return translate


def top_k(node: Node) -> list[Call]:
    k = node.setting("k", 1)
    assert k
    node.lacks("largest", not node.attribute("largest", 1), "it takes the largest", "Negate the input.")
    fields = {"axis_": node.attribute("axis", -1), "sorted_": bool(node.attribute("sorted", 1))}
    return [Call([node.x, k.holding(k.array.reshape(1))], [node.output(0), node.output(1)], fields)]


def cumsum(node: Node) -> list[Call]:
    return [Call([node.x, node.inputs[1].read()], [node.y])]


def softmax(node: Node) -> list[Call]:
    first = node.attribute("axis", -1 if node.opset >= 13 else 1)
    axis = node.attribute("axis", -1) if node.proto.op_type == "LogSoftmax" else first
    node.lacks(
        "axis",
        node.opset < 13 and math.prod(node.x.shape[first:]) > node.x.shape[axis],
        "it works along one axis, where opsets before 13 take all axes from that one on",
        "Export with opset 13 or later, or Flatten first and Reshape afterwards.",
    )
    return [Call([node.x], [node.y], {"axis_": axis})]


def nll_loss(node: Node) -> list[Call]:
    scores, labels = node.inputs[:2]
    if scores.rank != 2:
        raise NotChecked("NNACL's operator takes scores of rank 2 only")
    ignored = node.attribute("ignore_index")
    node.lacks("ignore_index", ignored is not None and np.any(labels.array == ignored), "every label counts")
    weights = node.input(2) or Operand(np.ones(scores.shape[1], scores.array.dtype), constant=True)
    reduction = ("sum", "mean", "none").index(node.attribute("reduction", "mean"))
    return [Call([scores, labels, weights], [node.y, None], {"reduction_type_": reduction})]
