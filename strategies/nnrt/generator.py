"""The generator for nnrt.DepthToSpace."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from nnconform.core.dtypes import INT32_MAX, INT32_MIN, INT64_MIN
from nnconform.oracles.nnrt.api import (
    DATA_TYPES,
    DYNAMIC,
    LAST_TENSOR_TYPE,
    MISUSES,
    TENSOR_FORMATS,
    UINT32_MAX,
)
from nnconform.oracles.nnrt.case import Indices, Misuse, NnrtCase, NnrtTensor, Step
from nnconform.oracles.nnrt.specs import BLOCK_SIZE, MODE, NAME
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw

BUILD, GET_PRIMITIVE = Step("Build"), Step("GetPrimitive")
_DTYPES = ("float32",) * 6 + DATA_TYPES[1:]
_BAD_BLOCK_SIZES = (-2, 0, 0, -1, INT32_MIN, 2 - 2**32, INT64_MIN)
_BAD_MODES = (2, -1, 2, -1, 7, 256, 65537, INT32_MAX, INT32_MIN)
_FOREIGN_TYPES = (0, BLOCK_SIZE - 1, MODE + 1, 150, LAST_TENSOR_TYPE)
_MISUSES = [Misuse(call, how) for how, calls in MISUSES.items() for call in calls]


def block_size(value: int) -> NnrtTensor:
    return NnrtTensor((1,), "int64", type=BLOCK_SIZE, data=(value,))


def mode(*values: int) -> NnrtTensor:
    return NnrtTensor((len(values),), "int32", type=MODE, data=values)


@dataclass
class _Draft:
    """An operation by its tensors, before they have indices."""

    inputs: list[NnrtTensor]
    outputs: list[NnrtTensor]
    params: list[NnrtTensor]
    unused: list[NnrtTensor]


def _valid(draw: Draw, with_mode: bool) -> _Draft:
    block = draw.choice((2, 2, 2, 2, 3, 4, 1, 8))
    batch, height, width, depth = edges.plain_shape(draw, 4)
    shapes = [[batch, height, width, depth * block**2], [batch, height * block, width * block, depth]]
    layout = draw.choice(("NHWC", "NCHW", "NHWC", None, "NONE"))
    if layout == "NCHW":
        shapes = [[n, c, h, w] for n, h, w, c in shapes]
    for axis in edges.sample(draw, range(4), draw.integer(1, 4)) if draw.boolean(12) else ():
        shapes[0][axis] = shapes[1][axis] = DYNAMIC
    dtype = draw.choice(_DTYPES)
    x, y = (NnrtTensor(tuple(shape), dtype, layout) for shape in shapes)
    params = [block_size(block), *([mode(draw.integer(0, 1))] if with_mode else [])]
    params = [replace(param, shape=()) if draw.boolean(8) else param for param in params]
    return _Draft([x], [y], params, [_unused(draw)] if draw.boolean(20) else [])


def _unused(draw: Draw) -> NnrtTensor:
    """A valid tensor at the ends of the enums, with data for each element size."""
    dtype = draw.choice(DATA_TYPES[1:])
    shape = draw.choice(((1,), (), (3,), (2, 3), (1,) * 9 + (2,)))
    tensor = NnrtTensor(shape, dtype, draw.choice((None, *TENSOR_FORMATS)), draw.choice(_FOREIGN_TYPES))
    return _filled(tensor, 1) if draw.boolean(80) else tensor


def _filled(tensor: NnrtTensor, value: int) -> NnrtTensor:
    element = (
        bool(value) if tensor.dtype == "bool" else float(value) if "float" in str(tensor.dtype) else value
    )
    return replace(tensor, data=(element,) * tensor.size)


def _bad_parameter(draw: Draw, draft: _Draft) -> None:
    index = draw.integer(0, 1)
    param, is_mode = draft.params[index], index == 1
    match draw.choice(("value", "several", "dtype", "value", "several", "no-data", "dynamic")):
        case "value":
            param = replace(param, data=(draw.choice(_BAD_MODES if is_mode else _BAD_BLOCK_SIZES),))
        case "several":
            pairs = ((1, 7), (0, 0), (0, 1), (7, 1)) if is_mode else ((2, 2), (1, 1), (2, 0))
            param = replace(param, shape=draw.choice(((2,), (1, 2), (2, 1))), data=draw.choice(pairs))
        case "dtype":
            dtype = draw.choice([each for each in DATA_TYPES[1:] if each != param.dtype])
            param = _filled(replace(param, dtype=dtype), (param.data or (1,))[0])
        case "no-data":
            param = replace(param, data=None)
        case "dynamic":
            param = replace(param, shape=(DYNAMIC,), data=param.data if draw.boolean() else None)
    draft.params[index] = param


def _bad_parameter_list(draw: Draw, draft: _Draft) -> None:
    block, given_mode = draft.params
    foreign = replace(draw.choice(draft.params), type=draw.choice(_FOREIGN_TYPES))
    draft.params = draw.choice(
        (
            *([given_mode], [], [block, block], [block, block_size(4)], [given_mode, mode(1)]),
            *([block, foreign], [block, foreign], [foreign], [block, given_mode, mode(0)]),
            [block, given_mode, foreign],
        )
    )


def _bad_operands(draw: Draw, draft: _Draft) -> None:
    operands = draft.outputs if draw.boolean() else draft.inputs
    match draw.choice(("two", "none", "typed", "same", "repeated")):
        case "two":
            operands.append(replace(operands[0]))
        case "none":
            draft.unused.append(operands.pop())
        case "typed":
            operands[0] = replace(operands[0], type=draw.choice((MODE, BLOCK_SIZE, 1)))
        case "same":
            draft.outputs = draft.inputs
        case "repeated":
            operands.append(operands[0])


def _bad_tensor(draw: Draw, draft: _Draft) -> None:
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


def _refusable(draw: Draw, draft: _Draft) -> None:
    """A change that a library may refuse or accept."""
    x, y = draft.inputs[0], draft.outputs[0]
    match draw.choice(("huge-block", "shape", "rank", "other", "limit", "nested", "constant", "huge-block")):
        case "huge-block":
            draft.params[0] = block_size(draw.choice((*edges.PAST_INT32, 46341, INT32_MAX)))
        case "shape":
            axis = draw.integer(0, 3)
            x = replace(x, shape=edges.with_dim(x.shape, axis, edges.other_than(draw, x.shape[axis])))
        case "rank":
            x = replace(x, shape=(2,) * draw.choice((3, 5, 0, 10)))
        case "other":
            y = replace(y, dtype="int8") if draw.boolean() else replace(y, format="ND")
        case "limit":
            shape = draw.choice(((0,), (1,) * 11, (2**30,), (2**30 - 1,), (INT32_MAX,) * 3))
            draft.unused.append(NnrtTensor(shape) if draw.boolean(80) else NnrtTensor((1,), "unknown"))
        case "nested":
            index = draw.integer(0, 1)
            draft.params[index] = replace(draft.params[index], shape=(1, 1))
        case "constant":
            x = _filled(replace(x, shape=(1, 1, 1, 4)), 1)
    draft.inputs, draft.outputs = [x], [y]


_CHANGES: tuple[Callable[[Draw, _Draft], None], ...] = (
    *(_bad_parameter, _bad_parameter, _bad_parameter, _bad_parameter_list, _bad_parameter_list),
    *(_bad_operands, _bad_tensor, _refusable, _refusable),
)


def _indexed(draw: Draw, draft: _Draft) -> NnrtCase:
    """A tensor object that the draft holds twice gets one index."""
    every = {id(each): each for each in (*draft.inputs, *draft.outputs, *draft.params, *draft.unused)}
    order = edges.sample(draw, every, len(every)) if draw.boolean(30) else list(every)
    params = draft.params[::-1] if draw.boolean(30) else draft.params

    def indices(tensors: list[NnrtTensor]) -> Indices:
        return tuple([order.index(id(tensor)) for tensor in tensors])

    tensors = [every[key] for key in order]
    return NnrtCase(NAME, tensors, indices(draft.inputs), indices(draft.outputs), indices(params))


def _bad_indices(draw: Draw, case: NnrtCase) -> NnrtCase:
    name = draw.choice(("params", "inputs", "outputs"))
    if draw.boolean(30):
        return replace(case, **{name: None})
    indices, count = getattr(case, name), len(case.tensors)
    index = draw.choice((count, count, count, count + 1, 2**31, UINT32_MAX))
    return replace(case, **{name: edges.with_dim(indices, draw.integer(0, len(indices) - 1), index)})


def _misused(draw: Draw, case: NnrtCase) -> NnrtCase:
    """The misuse falls on a spare tensor, so that no later call is refused for want of it."""
    misuse, spare = draw.choice(_MISUSES), NnrtTensor((1,), format="NHWC")
    if misuse.call == "SetTensorType":
        spare = replace(spare, type=MODE)
    if misuse.call == "SetTensorData":
        spare = _filled(spare, 1)
    return replace(case, tensors=[*case.tensors, spare], misuse=misuse)


def _with_steps(draw: Draw, case: NnrtCase) -> NnrtCase:
    if not draw.boolean(60):
        return replace(case, steps=(BUILD, GET_PRIMITIVE))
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


def depth_to_space(draw: Draw) -> NnrtCase:
    plan = draw.choice(("valid",) * 3 + ("steps",) * 4 + ("changed",) * 9 + ("misused",) * 3 + ("indices",))
    draft = _valid(draw, with_mode=plan == "changed" or not draw.boolean(30))
    if plan == "changed":
        draw.choice(_CHANGES)(draw, draft)
    case = _indexed(draw, draft)
    if plan == "misused":
        return _misused(draw, case)
    if plan == "indices":
        case = _bad_indices(draw, case)
    has_steps = plan == "steps" or (plan != "valid" and None not in case.operands and draw.boolean(35))
    return _with_steps(draw, case) if has_steps else case


NNRT_GENERATORS: dict[str, Callable[[Draw], NnrtCase]] = {NAME: depth_to_space}
