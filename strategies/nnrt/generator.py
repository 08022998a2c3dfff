"""The generator of all NNRt builders: a valid operation, then at most one change."""

from msgspec.structs import replace

from nnconform.oracles.nnrt.case import NnrtCase
from nnconform.oracles.nnrt.operator import NnrtOperator
from nnconform.strategies.draw import Draw
from nnconform.strategies.nnrt import model_changes
from nnconform.strategies.nnrt.changes import changes_of
from nnconform.strategies.nnrt.draft import Draft, valid_draft
from nnconform.strategies.nnrt.model_changes import BUILD, GET_PRIMITIVE, MODEL_CHANGES

_LOOK = (BUILD, GET_PRIMITIVE)
_LIVES = (_LOOK, (GET_PRIMITIVE, BUILD), (BUILD, *_LOOK), (GET_PRIMITIVE, *_LOOK, *_LOOK))


def _follow_the_header(draft: Draft) -> None:
    """Gives each parameter the dtype that the header names, where NNRt's builder takes another."""
    for param in draft.builder.params:
        if param.is_disputed and (tensor := draft.take(param)):
            dtype = param.stated_for(draft.inputs[0])
            # float16 holds whole numbers exactly.
            data = tuple([float(round(v)) for v in tensor.data or ()]) if dtype == "float16" else tensor.data
            draft.params.append(replace(tensor, dtype=dtype, data=data))


def draw_valid(draw: Draw, op: NnrtOperator) -> NnrtCase:
    """It asks for its primitive."""
    draft = valid_draft(draw, op)
    if draw.boolean(40):
        _follow_the_header(draft)
    return replace(draft.to_case(draw, op.name), steps=_LOOK)


def _changed(draw: Draw, op: NnrtOperator) -> NnrtCase:
    draft = valid_draft(draw, op)
    change = draw.choice(MODEL_CHANGES if op.tests_the_model and draw.boolean(30) else changes_of(op))
    change.apply(draw, draft)
    case = draft.to_case(draw, op.name)
    if op.tests_the_model and draw.boolean(25):
        return model_changes.with_any_steps(draw, case)
    return replace(case, steps=_LOOK) if change.may_build and draw.boolean(75) else case


def _of_the_model(draw: Draw, op: NnrtOperator) -> NnrtCase:
    case = valid_draft(draw, op).to_case(draw, op.name)
    match draw.choice(("misuse", "steps", "misuse", "indices", "misuse", "steps")):
        case "misuse":
            return model_changes.misused(draw, case)
        case "indices":
            case = model_changes.with_bad_indices(draw, case)
            if None in case.operands or not draw.boolean(35):
                return case
    return model_changes.with_any_steps(draw, case)


def draw_case(draw: Draw, op: NnrtOperator) -> NnrtCase:
    if op.tests_the_model and draw.boolean(30):
        return _of_the_model(draw, op)
    if draw.boolean(78):
        return _changed(draw, op)
    return replace(draw_valid(draw, op), steps=draw.choice(_LIVES) if draw.boolean(80) else ())
