"""The changes that are made to a valid operation, one at a time. The spec says what each one calls for."""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

from msgspec.structs import replace

from nnconform.core.dtypes import FLOATS, INT32_MAX
from nnconform.oracles.nnrt.api import DATA_TYPES, DYNAMIC
from nnconform.oracles.nnrt.builder import Builder
from nnconform.oracles.nnrt.case import NnrtTensor
from nnconform.oracles.nnrt.operator import NNRT_OPERATORS, NnrtOperator
from nnconform.oracles.nnrt.parameter import LIST, Param
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.nnrt.draft import Draft, good_value, holding, parameter
from nnconform.strategies.nnrt.numbers import numbers_for


class Change(NamedTuple):
    apply: Callable[[Draw, Draft], None]
    may_build: bool = False
    """Whether the result is often accepted, so that its primitive is worth a look."""


Edit = Callable[[Draw, Draft, Param, NnrtTensor], NnrtTensor | None]
"""Returns what takes a parameter's place."""


def _with_one(draw: Draw, tensor: NnrtTensor, change: Callable[[float], float]) -> NnrtTensor:
    data = list(tensor.data or ())
    at = draw.integer(0, len(data) - 1)
    data[at] = change(data[at])
    return holding(tensor, data)


def _bad_value(draw: Draw, draft: Draft, param: Param, tensor: NnrtTensor) -> NnrtTensor:
    return _with_one(draw, tensor, lambda _: draw.choice(numbers_for(param, draft.rank).bad))


def _unusual_value(draw: Draw, draft: Draft, param: Param, tensor: NnrtTensor) -> NnrtTensor:
    return _with_one(draw, tensor, lambda old: draw.choice(numbers_for(param, draft.rank).unusual or (old,)))


def _nudged(draw: Draw, _: Draft, param: Param, tensor: NnrtTensor) -> NnrtTensor:
    """A value that is fine by itself, but may no longer suit the rest."""
    if param.dtype == "bool":
        return _with_one(draw, tensor, lambda old: not old)
    step = draw.choice((1, 1, -1, 2, 5, 100, 100))
    return _with_one(draw, tensor, lambda old: old + step)


def _other_count(draw: Draw, _: Draft, __: Param, tensor: NnrtTensor) -> NnrtTensor:
    data = tensor.data or ()
    count = draw.choice(
        [each for each in (len(data) + 1, len(data) - 1, len(data) + 2, len(data) // 2) if each]
    )
    shape = (count // 2, 2) if len(tensor.shape) == 2 and count % 2 == 0 and draw.boolean() else (count,)
    changed = replace(tensor, shape=shape, data=(data * 3)[:count])
    return _with_one(draw, changed, lambda old: old + 6) if draw.boolean(15) else changed


def _other_rank(draw: Draw, _: Draft, __: Param, tensor: NnrtTensor) -> NnrtTensor:
    size = tensor.size
    shapes = [(1, size), (size, 1), (size,), *[()] * 2 * (size == 1)]
    return replace(tensor, shape=draw.choice([shape for shape in shapes if shape != tensor.shape]))


def _other_dtype(draw: Draw, _: Draft, param: Param, tensor: NnrtTensor) -> NnrtTensor:
    """The values become ones that every dtype can hold, if they are not."""
    dtypes = DATA_TYPES[-3:] if draw.boolean(35) else DATA_TYPES[1:]
    dtype = draw.choice([each for each in dtypes if each != param.dtype])
    data = (value if 0 <= value < 128 and value * 4 % 1 == 0 else 1 for value in tensor.data or ())
    return holding(replace(tensor, dtype=dtype), data)


def _without_data(draw: Draw, _: Draft, __: Param, tensor: NnrtTensor) -> NnrtTensor:
    return replace(tensor, data=None, shape=(DYNAMIC,) if draw.boolean(20) else tensor.shape)


def _omitted(*_: object) -> None:
    return None


def _as_it_is(_: Draw, __: Draft, ___: Param, tensor: NnrtTensor) -> NnrtTensor:
    """Adds a parameter that the operation does without."""
    return tensor


def _of_a_sibling(draw: Draw, draft: Draft, param: Param, tensor: NnrtTensor) -> NnrtTensor:
    """A neighbour under this one's type, such as a pad mode for a pad list."""
    params = draft.builder.params
    sibling = params[(params.index(param) + draw.choice((1, -1))) % len(params)]
    given = draft.take(sibling) or parameter(sibling, good_value(draw, sibling, draft.rank))
    return replace(given, type=tensor.type)


@cache
def _strangers(builder: Builder) -> list[Param]:
    others = (op.builder for op in NNRT_OPERATORS.values() if op.builder is not builder)
    return sorted((param for other in others for param in other.params), key=lambda param: param.type)


def _of_a_stranger(draw: Draw, draft: Draft, param: Param, tensor: NnrtTensor) -> NnrtTensor:
    """Under the type of another builder's parameter, mostly one of the same name; or under none."""
    strangers = _strangers(draft.builder)
    alike = [each for each in strangers if each.name == param.name]
    stranger = draw.choice(alike if alike and draw.boolean(60) else strangers)
    return replace(tensor, type=0 if draw.boolean(15) else stranger.type)


def _edit(edit: Edit, param: Param, draw: Draw, draft: Draft) -> None:
    tensor = draft.take(param) or parameter(param, good_value(draw, param, draft.rank))
    if edited := edit(draw, draft, param, tensor):
        draft.params.append(edited)


def _add_a_stranger(draw: Draw, draft: Draft) -> None:
    stranger = draw.choice(_strangers(draft.builder))
    draft.params.append(parameter(stranger, good_value(draw, stranger, draft.rank)))


def _repeat(draw: Draw, draft: Draft) -> None:
    """Mostly in place of another parameter, so that the count is no ground to refuse."""
    params = draft.params
    repeated = params.pop(draw.integer(0, len(params) - 1))
    if params and draw.boolean(75):
        params.pop(draw.integer(0, len(params) - 1))
    params += (repeated, replace(repeated) if draw.boolean() else repeated)


def _too_many_parameters(draw: Draw, draft: Draft) -> None:
    spare = len(draft.builder.params) + 1 - len(draft.params)
    draft.params += [replace(draw.choice(draft.params)) for _ in range(spare)]


def _omit_all(_: Draw, draft: Draft) -> None:
    draft.params = []


def _other_operand_count(draw: Draw, draft: Draft, *, of_outputs: bool) -> None:
    operands = draft.outputs if of_outputs else draft.inputs
    count = len(operands)
    wanted = draw.choice((count + 1, count - 1, count + 1, count - 1, count + 2, max(count - 2, 0), 0))
    operands[:] = [*operands[:wanted], *[replace(operands[-1]) for _ in range(wanted - count)]]


def _other_operand(draw: Draw, draft: Draft) -> None:
    operands = draft.outputs if draw.boolean(25) else draft.inputs
    at = draw.integer(0, len(operands) - 1)
    tensor, shape = replace(operands[at], data=None, constant=False), operands[at].shape
    match draw.choice(("dim", "fewer", "dim", "more", "dtype", "scalar")) if shape else "more":
        case "dim":
            axis = draw.integer(0, len(shape) - 1)
            tensor = replace(tensor, shape=edges.with_dim(shape, axis, edges.other_than(draw, shape[axis])))
        case "fewer":
            tensor = replace(tensor, shape=shape[:-1])
        case "more":
            tensor = replace(tensor, shape=(*shape, 1))
        case "dtype":
            tensor = replace(tensor, dtype=draw.choice(DATA_TYPES[1:]))
        case "scalar":
            tensor = replace(tensor, shape=())
    operands[at] = tensor


def _one_more_in_a_dim(draw: Draw, draft: Draft) -> None:
    """What divided it, or added up to it, no longer does."""
    x = draft.inputs[0]
    axis = draw.integer(0, len(x.shape) - 1)
    draft.inputs[0] = replace(x, shape=edges.with_dim(x.shape, axis, x.shape[axis] + 1))


def _other_constant(draw: Draw, draft: Draft) -> None:
    tensor = draft.inputs[-1]
    if draw.boolean(35):
        tensor = holding(replace(tensor, dtype=draw.choice(("int8", "int64", "int16"))), [1] * tensor.size)
    else:
        beyond = (draft.rank + 1, -draft.rank - 2, len(DATA_TYPES), -1, 0, 99, INT32_MAX)
        tensor = _with_one(draw, tensor, lambda _: draw.choice(beyond))
    draft.inputs[-1] = tensor


def _with_constant_weights(_: Draw, draft: Draft) -> None:
    for at, tensor in enumerate(draft.inputs):
        if at and tensor.dtype in FLOATS and tensor.size <= 64:
            draft.inputs[at] = holding(replace(tensor, constant=True), [1] * tensor.size)


def _dynamic(draw: Draw, draft: Draft) -> None:
    """In the first input that has dims and those of its shape, or only in an output."""
    operands = draft.outputs if draw.boolean(25) else draft.inputs
    shape = next((tensor.shape for tensor in operands if tensor.shape), ())
    axes = edges.sample(draw, range(len(shape)), draw.integer(1, len(shape))) if shape else []
    wanted = tuple([DYNAMIC if axis in axes else dim for axis, dim in enumerate(shape)])
    operands[:] = [replace(t, shape=wanted) if t.shape == shape and not t.constant else t for t in operands]
    if operands is draft.inputs:
        draft.fit_outputs()


def _edits(op: NnrtOperator, param: Param) -> list[tuple[Edit, bool]]:
    builder, values = op.builder, param.values
    is_tied = bool(builder.own_rules) and param.dtype not in FLOATS and not values.names
    counted: list[tuple[Edit, bool, int]] = [
        (_bad_value, False, 2 * bool(values.allowed) + bool(values.names)),
        (_unusual_value, True, bool(values.usual)),
        (_nudged, False, 2 * is_tied),
        (_other_count, param.shape is LIST, 1 + (param.shape != ())),
        (_other_rank, True, 1),
        (_other_dtype, True, 2),
        (_without_data, False, 1),
        (_omitted, True, 1 + (param.default is not None)),
        (_as_it_is, True, param.presence == "optional"),
        (_of_a_sibling, False, (len(builder.params) > 1) + (param.presence == "optional")),
        (_of_a_stranger, False, 1),
    ]
    return [(edit, may_build) for edit, may_build, count in counted for _ in range(count)]


@cache
def changes_of(op: NnrtOperator) -> list[Change]:
    """Those that apply to an operator. One stands more than once if it should be drawn more often."""
    builder = op.builder
    params, inputs = builder.params, builder.signature.inputs
    # So that a long list of parameters does not crowd the others out.
    share = 1 + len(params) // 3
    counted = [
        (Change(partial(_other_operand_count, of_outputs=False)), 1 + share),
        (Change(partial(_other_operand_count, of_outputs=True)), 1 + share),
        (Change(_add_a_stranger), 1),
        (Change(_dynamic, True), share),
        (Change(_other_operand), share * (1 + 2 * bool(builder.own_rules))),
        (Change(_one_more_in_a_dim), 2 * share * bool(builder.own_rules)),
        (Change(_other_constant), 3 * inputs[-1].is_constant),
        (Change(_with_constant_weights), len(inputs) > 1),
        (Change(_repeat), share * bool(params)),
        (Change(_too_many_parameters), share * bool(params)),
        (Change(_omit_all, True), len(params) > 1),
    ]
    of_params = [
        Change(partial(_edit, edit, param), may_build)
        for param in params
        for edit, may_build in _edits(op, param)
    ]
    return [*of_params, *(change for change, count in counted for _ in range(count))]
