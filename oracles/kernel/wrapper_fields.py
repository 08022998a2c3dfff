"""The fields through which Lite's C++ wrappers tell a kernel of unknown shapes and of shared weights."""

from collections.abc import Mapping
from typing import NamedTuple

from nnconform.oracles.kernel.operator import Kernel
from nnconform.oracles.native.layout import StructLayout


class ShapeFlags(NamedTuple):
    """Each is empty if the kernel has no such flag."""

    is_dynamic: str = ""
    """In the parameter struct. The next two are in the kernel's own."""
    inferred_for_prepare: str = ""
    inferred_for_resize: str = ""
    given_by_the_model: str = ""
    """A parameter that inference fills in only once it knows the shapes."""


_SHAPE_FLAGS = {
    "ConvolutionBaseStruct": ShapeFlags(
        "dynamic_shape_", "infershape_done_", "infershape_done_", "input_channel_"
    ),
    "MatmulStruct": ShapeFlags(inferred_for_prepare="infer_shape_"),
}
_SHARING = ("is_sharing_pack_", "shaing_manager_", "get_sharing_weight_", "free_sharing_weight_")
_NO_FIELD = -1


def shape_flags(op: Kernel) -> ShapeFlags:
    return _SHAPE_FLAGS.get(op.wrapper.struct, ShapeFlags()) if op.wrapper else ShapeFlags()


def _offsets(struct: StructLayout) -> dict[str, int]:
    return {name: field.offset for name, field in struct.fields.items()} | struct.functions


def can_share_weights(op: Kernel, structs: Mapping[str, StructLayout]) -> bool:
    return op.wrapper is not None and _offsets(structs[op.wrapper.struct]).keys() >= set(_SHARING)


def wrapper_offsets(op: Kernel, structs: Mapping[str, StructLayout]) -> list[int]:
    """In the order of kernel_job.h's Request."""
    is_dynamic, *is_inferred, _ = shape_flags(op)
    own = _offsets(structs[op.wrapper.struct]) if op.wrapper else {}
    sharing = [own[name] if can_share_weights(op, structs) else _NO_FIELD for name in _SHARING]
    return [
        _offsets(structs[op.struct]).get(is_dynamic, _NO_FIELD),
        *(own.get(name, _NO_FIELD) for name in is_inferred),
        *sharing,
    ]
