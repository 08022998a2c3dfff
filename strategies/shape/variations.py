"""What varies for every operator: attributes, constants, NULLs, counts, unknowns and reuse."""

from collections.abc import Callable
from typing import cast

from msgspec.structs import replace

from nnconform.core.case import Case, OutputSlot, Tensor
from nnconform.core.expectation import Expectation
from nnconform.core.outcome import DEFER, OK
from nnconform.oracles.shape.operator import MANY, Operator
from nnconform.strategies import edges
from nnconform.strategies.draw import Batch, Draw, RandomDraw
from nnconform.strategies.shape.attributes import set_attributes

Variation = Callable[[Draw, Operator, Case, list[Tensor]], Case]
_VARIED_PERCENT = 25
_ATTRIBUTES_PERCENT = 35


def _generate(draw: Draw, op: Operator) -> Case:
    case = edges.GENERATORS[op.name](draw)
    case.op = op.name
    if draw.boolean(_ATTRIBUTES_PERCENT):
        set_attributes(draw, op.struct, case)
    return case


def draw_case(draw: Draw, op: Operator) -> Case:
    case = _generate(draw, op)
    if not draw.boolean(_VARIED_PERCENT):
        return case
    return _vary(draw, op, case, op.expect(case)) or case


def draw_batch(draw: RandomDraw, op: Operator, count: int) -> Batch:
    """Cases as `draw_case` makes them. A case that gets varied is kept too, as it is already paid for."""
    batch = cases, tapes, expectations = Batch([], [], [])
    while len(cases) < count:
        tape: list[int] = []
        draw.tape = tape
        case = _generate(draw, op)
        cases.append(case)
        expectations.append(op.expect(case))
        if not draw.boolean(_VARIED_PERCENT):
            tapes.append(tape)
            continue
        tapes.append([*tape[:-1], 0])
        if len(cases) < count and (varied := _vary(draw, op, case, expectations[-1])):
            cases.append(varied)
            tapes.append(tape)
            expectations.append(op.expect(varied))
    return batch


def _vary(draw: Draw, op: Operator, case: Case, expectation: Expectation) -> Case | None:
    vary = draw.choice(_VARIATIONS)
    # Varying only what is valid and ordinary keeps a case to one reason for going wrong.
    valid = expectation.status in (OK, DEFER) and expectation.rule != "unknown-value"
    if not valid or not case.inputs or (expectation.regions and vary is not _reuse):
        return None
    varied = vary(draw, op, case, cast("list[Tensor]", list(case.inputs)))
    return None if varied == case else varied


def _null_argument(draw: Draw, op: Operator, case: Case, inputs: list[Tensor]) -> Case:
    target = draw.choice(("input", "output", "params", "inputs", "input"))
    if target == "input":
        # The last ones are often optional, and so the least checked.
        null = len(inputs) - 1 if draw.boolean() else draw.integer(0, len(inputs) - 1)
        return replace(case, inputs=[None if i == null else tensor for i, tensor in enumerate(inputs)])
    if target == "output" and case.output_count:
        null = draw.integer(0, case.output_count - 1)
        return replace(case, outputs=[None if i == null else OutputSlot() for i in range(case.output_count)])
    return replace(case, params=None) if target == "params" else replace(case, inputs=None)


def _wrong_count(draw: Draw, op: Operator, case: Case, inputs: list[Tensor]) -> Case:
    of_outputs = draw.boolean()
    allowed = op.outputs if of_outputs else op.inputs
    nearby = range(allowed[0] + 1 if allowed[-1] == MANY else allowed[-1] + 2)
    wrong = [count for count in reversed(nearby) if count not in allowed] or [allowed[0]]
    count = 0 if 0 in wrong and draw.boolean(40) else draw.choice([each for each in wrong if each] or wrong)
    if of_outputs:
        return replace(case, outputs=count)
    return replace(case, inputs=(inputs + inputs[-1:] * count)[:count])


def _unknown_dim(draw: Draw, op: Operator, case: Case, inputs: list[Tensor]) -> Case:
    candidates = [i for i, tensor in enumerate(inputs) if tensor.shape and tensor.data is None]
    index = draw.choice(candidates or range(len(inputs)))
    dims = inputs[index].shape if inputs[index].rank > 1 or candidates else (1, 1)
    unknown = -2 if draw.boolean(10) else -1
    inputs[index] = inputs[index].like(edges.with_dim(dims, draw.integer(0, len(dims) - 1), unknown))
    return replace(case, inputs=inputs)


def _dynamic_size(draw: Draw, op: Operator, case: Case, inputs: list[Tensor]) -> Case:
    """Leaves one size open wherever it occurs, as a model does with its batch or its sequence length."""
    known = [dim for tensor in inputs if tensor.data is None and tensor.rank > 1 for dim in tensor.shape]
    if not known:
        return _unknown_dim(draw, op, case, inputs)
    return replace(case, inputs=_resized(inputs, draw.choice(known), -1))


def _resized(inputs: list[Tensor], old: int, new: int) -> list[Tensor]:
    return [
        tensor.like([new if dim == old else dim for dim in tensor.shape]) if tensor.data is None else tensor
        for tensor in inputs
    ]


def _constant_input(draw: Draw, op: Operator, case: Case, inputs: list[Tensor]) -> Case:
    """Gives data to an input that had none, as to a weight or in a graph that was not folded."""
    index = draw.choice([i for i, tensor in enumerate(inputs) if tensor.data is None] or [0])
    if inputs[index].data is None:
        inputs[index] = edges.filled(
            inputs[index], edges.count(draw, 0, 1, 1 if inputs[index].dtype == "bool" else 127)
        )
    return replace(case, inputs=inputs)


def _channels_first(draw: Draw, op: Operator, case: Case, inputs: list[Tensor]) -> Case:
    """A model that came from ONNX has the tag NCHW on tensors that are no images too."""
    if any(tensor.rank == 4 for tensor in inputs):
        return case
    return replace(case, inputs=[each.like(format="NCHW") if each.data is None else each for each in inputs])


def _unknown_rank(draw: Draw, op: Operator, case: Case, inputs: list[Tensor]) -> Case:
    index = draw.choice([i for i, tensor in enumerate(inputs) if tensor.data is None] or range(len(inputs)))
    inputs[index] = inputs[index].like((-1,))
    return replace(case, inputs=inputs)


def _unknown_value(draw: Draw, op: Operator, case: Case, inputs: list[Tensor]) -> Case:
    constants = [i for i, tensor in enumerate(inputs) if tensor.data is not None]
    if not constants:
        return _unknown_dim(draw, op, case, inputs)
    index = draw.choice(constants)
    inputs[index] = inputs[index].like()
    return replace(case, inputs=inputs)


def _reuse(draw: Draw, op: Operator, case: Case, inputs: list[Tensor]) -> Case:
    """Puts an earlier call before the case: resized, not yet known, or with other inputs altogether."""
    how = draw.choice(("resized", "other", "unknown", "resized"))
    sizes = [dim for tensor in inputs if tensor.data is None for dim in tensor.shape]
    if how == "unknown":
        earlier = _unknown_dim(draw, op, case, inputs).inputs
    elif how == "resized" and sizes:
        old = draw.choice(sizes)
        earlier = _resized(inputs, old, edges.other_than(draw, old))
    else:
        others = edges.GENERATORS[op.name](draw).inputs or ()
        earlier = [
            replace(other, format=tensor.format) if other.data is not None else tensor.like(other.shape)
            for tensor, other in zip(inputs, others, strict=False)
            if other
        ]
    return replace(case, before=[earlier or ()])


_VARIATIONS: tuple[Variation, ...] = (
    *(_unknown_dim, _unknown_rank, _unknown_value, _reuse, _reuse, _reuse),
    *(
        _null_argument,
        _wrong_count,
        _wrong_count,
        _dynamic_size,
        _constant_input,
        _constant_input,
        _channels_first,
    ),
)
