"""Valid operations for any builder, made from its declaration."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from nnconform.core.dtypes import float32
from nnconform.oracles.nnrt.api import DYNAMIC
from nnconform.oracles.nnrt.builder import Builder
from nnconform.oracles.nnrt.case import Indices, NnrtCase, NnrtTensor
from nnconform.oracles.nnrt.operation import channels_first
from nnconform.oracles.nnrt.operator import NnrtOperator
from nnconform.oracles.nnrt.parameter import Param
from nnconform.oracles.nnrt.signature import Misfit, Operand, is_run
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.nnrt.fitting import FITTERS, Choices, dims
from nnconform.strategies.nnrt.numbers import numbers_for

_KINDS: dict[str, Callable[[Any], Any]] = {
    "bool": bool,
    "float16": float,
    "float32": float32,
    "float64": float,
}


@dataclass
class Draft:
    """An operation by its tensors, before they have indices."""

    builder: Builder
    inputs: list[NnrtTensor]
    outputs: list[NnrtTensor]
    params: list[NnrtTensor]
    values: dict[str, Any]
    """Those of the valid operation that it began as."""
    unused: list[NnrtTensor] = field(default_factory=list)

    @property
    def rank(self) -> int:
        return len(self.inputs[0].shape)

    def take(self, param: Param) -> NnrtTensor | None:
        """Removes a parameter, and returns it if it was there."""
        taken = next((tensor for tensor in self.params if tensor.type == param.type), None)
        self.params = [tensor for tensor in self.params if tensor is not taken]
        return taken

    def fit_outputs(self) -> None:
        """Makes the outputs those that the inputs call for, if any fit."""
        with suppress(Misfit):
            layout = self.inputs[0].format
            self.outputs = [
                NnrtTensor(tuple([DYNAMIC if dim is None else dim for dim in shape]), dtype, layout)
                for shape, dtype in self.builder.outputs_for(self.inputs, self.values)
            ]

    def to_case(self, draw: Draw, name: str) -> NnrtCase:
        """A tensor object that the draft holds twice gets one index."""
        every = {id(each): each for each in (*self.inputs, *self.outputs, *self.params, *self.unused)}
        order = edges.sample(draw, every, len(every)) if draw.boolean(10) else list(every)
        params = self.params[::-1] if draw.boolean(30) else self.params

        def indices(tensors: list[NnrtTensor]) -> Indices:
            return tuple([order.index(id(tensor)) for tensor in tensors])

        tensors = [every[key] for key in order]
        return NnrtCase(name, tensors, indices(self.inputs), indices(self.outputs), indices(params))


def holding(tensor: NnrtTensor, values: Iterable[Any]) -> NnrtTensor:
    """The tensor with these values, each as its dtype's kind of number."""
    kind = _KINDS.get(str(tensor.dtype), int)
    return replace(tensor, data=tuple(map(kind, values)))


def good_value(draw: Draw, param: Param, rank: int) -> Any:
    good = numbers_for(param, rank).good or (0,)
    if param.shape == ():
        return draw.choice(good)
    return tuple([draw.choice(good) for _ in range(math.prod(param.shape or ()))])


def parameter(param: Param, value: Any) -> NnrtTensor:
    data = (value,) if param.shape == () else value
    shape = param.shape or (() if param.scalar else (len(data),))
    return holding(NnrtTensor(shape, param.dtype, type=param.type), data)


def _shape(draw: Draw, operand: Operand, chosen: Choices) -> tuple[int, ...]:
    shape: list[int] = []
    for token in operand.tokens:
        if token[0] == "#":
            shape.append(len(chosen[token[1]]))
        elif token[0] == "~":
            full = chosen[token[1]]
            narrowed = [1 if draw.boolean(30) else dim for dim in full[draw.integer(0, len(full) - 1) :]]
            shape += narrowed if draw.boolean(40) else full
        elif token.isdigit():
            shape.append(int(token))
        elif is_run(token):
            shape += chosen.get(token) or chosen.setdefault(token, dims(draw, draw.integer(1, 4)))
        else:
            size = chosen.get(token) or (draw.integer(1, 4) if token in "nr" else dims(draw, 1)[0])
            chosen[token] = size
            shape.append(size)
    return tuple(shape)


def _inputs(draw: Draw, builder: Builder, chosen: Choices) -> list[NnrtTensor]:
    dtype = chosen.get("dtype") or (draw.choice(builder.dtypes) if draw.boolean(30) else builder.dtypes[0])
    if "shapes" in chosen:
        return [NnrtTensor(shape, dtype) for shape in chosen["shapes"]]
    inputs = []
    for operand in builder.signature.inputs:
        tensor = NnrtTensor(_shape(draw, operand, chosen), operand.dtype or dtype)
        inputs.append(replace(tensor, data=chosen["data"], constant=True) if operand.is_constant else tensor)
    if builder.layouts:
        layout = draw.choice(builder.layouts)
        if layout == "NCHW":
            inputs[0] = replace(inputs[0], shape=channels_first(inputs[0].shape), format=layout)
        else:
            inputs[0] = replace(inputs[0], format=draw.choice((layout, layout, None, "NONE")))
    return inputs


def valid_draft(draw: Draw, op: NnrtOperator) -> Draft:
    """With every parameter that the operation can use, each in the dtype that NNRt's builder takes."""
    builder, fitter = op.builder, FITTERS.get(op.name)
    chosen = fitter(draw) if fitter else {}
    inputs = _inputs(draw, builder, chosen)
    values, params = {}, []
    for param in builder.params:
        value = chosen[param.name] if param.name in chosen else good_value(draw, param, len(inputs[0].shape))
        if value is not None:
            values[param.name] = value
            params.append(parameter(param, value))
    # Where the header leaves the outputs in doubt, any will do.
    outputs = [NnrtTensor(inputs[0].shape, inputs[0].dtype) for _ in builder.signature.outputs]
    draft = Draft(builder, inputs, outputs, params, values)
    draft.fit_outputs()
    return draft
