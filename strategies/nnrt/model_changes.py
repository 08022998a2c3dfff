"""The changes that try the model itself and a builder's life. They are made to DepthToSpace alone."""

from collections.abc import Sequence

from msgspec.structs import replace

from nnconform.core.dtypes import INT32_MAX, INT32_MIN
from nnconform.oracles.nnrt.api import (
    DATA_TYPES,
    DYNAMIC,
    LAST_TENSOR_TYPE,
    MISUSES,
    TENSOR_FORMATS,
    UINT32_MAX,
)
from nnconform.oracles.nnrt.case import Misuse, NnrtCase, NnrtTensor, Step
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.nnrt.changes import Change
from nnconform.strategies.nnrt.draft import Draft, holding

BUILD, GET_PRIMITIVE = Step("Build"), Step("GetPrimitive")
BLOCK_SIZE, MODE = 80, 81
_MISUSES = [Misuse(call, how) for how, calls in MISUSES.items() for call in calls]


def block_size(value: int) -> NnrtTensor:
    return NnrtTensor((1,), "int64", type=BLOCK_SIZE, data=(value,))


def mode(*values: int) -> NnrtTensor:
    return NnrtTensor((len(values),), "int32", type=MODE, data=values)


def _ones(tensor: NnrtTensor) -> NnrtTensor:
    return holding(tensor, [1] * tensor.size)


def _spare_tensor(draw: Draw, draft: Draft) -> None:
    """A valid tensor at the ends of the enums, with data for each element size."""
    dtype, layout = draw.choice(DATA_TYPES[1:]), draw.choice((None, *TENSOR_FORMATS))
    shape = draw.choice(((1,), (), (3,), (2, 3), (1,) * 9 + (2,)))
    tensor = NnrtTensor(shape, dtype, layout, draw.choice((0, 1, MODE + 1, LAST_TENSOR_TYPE)))
    draft.unused.append(_ones(tensor) if draw.boolean(80) else tensor)


def _bad_operand(draw: Draw, draft: Draft) -> None:
    operands = draft.outputs if draw.boolean() else draft.inputs
    match draw.choice(("typed", "same", "repeated")):
        case "typed":
            operands[0] = replace(operands[0], type=draw.choice((MODE, BLOCK_SIZE, 1)))
        case "same":
            draft.outputs = draft.inputs
        case "repeated":
            operands.append(operands[0])


def _bad_tensor(draw: Draw, draft: Draft) -> None:
    """The fault is in a tensor that the operation does not use, so that no builder can refuse it instead."""
    tensor = NnrtTensor((1,))
    match draw.choice(("dim", "dynamic", "dtype", "format", "type", "no-bytes")):
        case "dim":
            rank = draw.integer(1, 3)
            dim = draw.choice((-2, -2, -7, INT32_MIN))
            tensor = NnrtTensor(edges.with_dim((1,) * rank, draw.integer(0, rank - 1), dim), "int8")
        case "dynamic":
            shape = draw.choice(((DYNAMIC,), (DYNAMIC, DYNAMIC), (DYNAMIC, DYNAMIC, 1), (1, DYNAMIC)))
            tensor = NnrtTensor(shape, data=(1.0,))
        case "no-bytes":
            tensor = NnrtTensor((0,), data=())
        case "dtype":
            tensor = replace(tensor, dtype=_outside(draw, len(DATA_TYPES)))
        case "format":
            tensor = replace(tensor, format=_outside(draw, len(TENSOR_FORMATS)))
        case "type":
            tensor = replace(tensor, type=_outside(draw, LAST_TENSOR_TYPE + 1))
    draft.unused.append(tensor)


def _outside(draw: Draw, count: int) -> int:
    return draw.choice((count, -1, count, -1, INT32_MAX))


def _refusable(draw: Draw, draft: Draft) -> None:
    match draw.choice(("huge-block", "limit", "constant", "huge-block", "layout")):
        case "huge-block":
            draft.params[0] = block_size(draw.choice((*edges.PAST_INT32, 46341, INT32_MAX)))
        case "limit":
            shape = draw.choice(((0,), (1,) * 11, (2**30,), (2**30 - 1,), (INT32_MAX,) * 3))
            draft.unused.append(NnrtTensor(shape) if draw.boolean(80) else NnrtTensor((1,), "unknown"))
        case "constant":
            draft.inputs[0] = _ones(replace(draft.inputs[0], shape=(1, 1, 1, 4)))
        case "layout":
            draft.outputs[0] = replace(draft.outputs[0], format="ND")


MODEL_CHANGES = (
    *(Change(_spare_tensor, True), Change(_spare_tensor, True), Change(_bad_operand, True)),
    *(Change(_bad_tensor), Change(_bad_tensor), Change(_refusable, True), Change(_refusable, True)),
)


def with_bad_indices(draw: Draw, case: NnrtCase) -> NnrtCase:
    name = draw.choice(("params", "inputs", "outputs"))
    if draw.boolean(30):
        return replace(case, **{name: None})
    indices, count = getattr(case, name), len(case.tensors)
    index = draw.choice((count, count, count, count + 1, 2**31, UINT32_MAX))
    return replace(case, **{name: edges.with_dim(indices, draw.integer(0, len(indices) - 1), index)})


def misused(draw: Draw, case: NnrtCase) -> NnrtCase:
    """The misuse falls on a spare tensor, so that no later call is refused for want of it."""
    misuse, spare = draw.choice(_MISUSES), NnrtTensor((1,), format="NHWC")
    if misuse.call == "SetTensorType":
        spare = replace(spare, type=MODE)
    if misuse.call == "SetTensorData":
        spare = _ones(spare)
    return replace(case, tensors=[*case.tensors, spare], misuse=misuse)


def with_any_steps(draw: Draw, case: NnrtCase) -> NnrtCase:
    spare = len(case.tensors)
    other_builds = (
        *(Step("Build", params=(spare,)), Step("Build", params=(spare + 1,))),
        *(Step("Build", params=(spare + 2,)), Step("Build", inputs=()), Step("Build", outputs=(spare + 2,))),
    )
    steps: Sequence[Step] = [
        draw.choice(other_builds) if draw.boolean(20) else draw.choice((BUILD, GET_PRIMITIVE))
        for _ in range(draw.integer(1, 4))
    ]
    spares = [block_size(5), mode(1)] if any(step.params for step in steps) else []
    return replace(case, tensors=[*case.tensors, *spares], steps=steps)
