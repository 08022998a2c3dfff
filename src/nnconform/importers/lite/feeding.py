"""Turns a model's inputs into those of the converted model, which may have other layouts and types."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from nnconform.core.dtypes import INT32_MAX, INT32_MIN
from nnconform.importers.file_kinds import FileKind
from nnconform.importers.lite.ms_file import MsModel, MsTensor
from nnconform.importers.made_up import Array
from nnconform.oracles.kernel.case import NUMPY_TYPES

Order = tuple[int, ...]
"""Of an input's axes. It is empty if they stay as they are."""
_CHANNELS_LAST, _CHANNELS_FIRST = (0, 2, 3, 1), (0, 3, 1, 2)


class CannotFeed(Exception):
    """The input of this name is of a type that our driver cannot hand to Lite."""


class Feeding(NamedTuple):
    arrays: list[Array]
    transposed: dict[str, Order]
    """By the input's name."""


def in_order(tensors: Mapping[str, Array], names: Sequence[str]) -> list[Array | None]:
    """By name, or by place if the converter has renamed some."""
    if len(tensors) == len(names) and not all(name in tensors for name in names):
        return list(tensors.values())
    return [tensors.get(name) for name in names]


def feedings(model: MsModel, kind: FileKind, feeds: Mapping[str, Any]) -> list[Feeding]:
    """The ways of feeding the converted model that its dims allow, the likeliest first."""
    names = list(map(model.name_of, model.inputs))
    inputs = []
    for name, index, data in zip(names, model.inputs, in_order(feeds, names), strict=True):
        tensor = model.tensors[index]
        if tensor.dtype not in NUMPY_TYPES or not isinstance(data, np.ndarray) or data.dtype.kind in "OSU":
            raise CannotFeed(name)
        orders = _orders(tensor, data) if kind == FileKind.ONNX and data.ndim == 4 else [()]
        inputs.append((name, _as_input(tensor, data), orders))
    found = []
    for choice in range(max((len(orders) for *_, orders in inputs), default=1)):
        feeding = Feeding([], {})
        for name, data, orders in inputs:
            if order := orders[choice if choice < len(orders) else 0]:
                feeding.transposed[name] = order
            feeding.arrays.append(data.transpose(order) if order else data)
        found.append(feeding)
    return found


def graph_inputs(model: MsModel, kind: FileKind, feeds: Mapping[str, Any]) -> list[Array]:
    return feedings(model, kind, feeds)[0].arrays


def _orders(tensor: MsTensor, data: Array) -> list[Order]:
    """The converter makes most ONNX inputs NHWC. It may also fold a first Transpose to NCHW into one."""
    usual: list[Order] = [_CHANNELS_LAST, ()] if tensor.format == "NHWC" else [(), _CHANNELS_LAST]
    fitting = [order for order in (*usual, _CHANNELS_FIRST) if _fits(tensor, data, order)]
    return fitting or usual


def _fits(tensor: MsTensor, data: Array, order: Order) -> bool:
    shape = data.transpose(order).shape if order else data.shape
    return all(dim in (size, -1) for dim, size in zip(tensor.dims, shape, strict=False))


def _as_input(tensor: MsTensor, data: Array) -> Array:
    """The converter narrows types."""
    if data.dtype == np.int64 and tensor.dtype == "int32":
        data = np.clip(data, INT32_MIN, INT32_MAX)
    if data.ndim == 0 and tensor.dims == (1,):
        data = data.reshape(1)
    with np.errstate(all="ignore"):
        return np.asarray(data, NUMPY_TYPES[tensor.dtype])
