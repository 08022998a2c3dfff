"""NNRt cases and answers as a person reads them."""

import re
from collections.abc import Callable, Mapping

from markupsafe import Markup

from nnconform.core.case import Json
from nnconform.core.errors import printable
from nnconform.domains.text import failure_text, value_text
from nnconform.oracles.nnrt.operator import NNRT_OPERATORS

_FIELD = re.compile(r"(\w+=(?:\[[^]]*]|[^,;]*))")
_OPERANDS = ("inputs", "outputs", "params")


def _tensor(tensors: list[Json], index: int, names: Mapping[int, str]) -> str:
    if index >= len(tensors):
        return f"no tensor {index}"
    tensor = tensors[index]
    dtype, layout, kind = tensor.get("dtype", "float32"), tensor.get("format"), tensor.get("type", 0)
    text = f"{dtype if isinstance(dtype, str) else f'dtype {dtype} '}{value_text(tensor['shape'])}"
    if layout is not None:
        text += f" {layout}" if isinstance(layout, str) else f" format {layout}"
    if (data := tensor.get("data")) is not None:
        text += f" = {value_text(data if tensor['shape'] or not data else data[0])}"
    text = f"constant {text}" if tensor.get("constant") else text
    return f"{names.get(kind, f'type {kind}')}: {text}" if kind else text


def call_text(case: Json) -> str:
    """For example: nnrt.DepthToSpace(int8[1, 1, 1, 4] -> int8[1, 2, 2, 1]; block_size: int64[1] = [2])."""
    tensors, op = case["tensors"], NNRT_OPERATORS.get(case["op"])
    names = {param.type: param.name for param in op.builder.params} if op else {}

    def listed(indices: list[int] | None) -> str:
        return "NULL" if indices is None else value_text([_tensor(tensors, i, names) for i in indices])[1:-1]

    inputs, outputs, params = listed(case["inputs"]), listed(case["outputs"]), listed(case.get("params", []))
    if case["inputs"] and case["inputs"] == case["outputs"]:
        outputs = "the same tensor"
    text = f"{case['op']}({inputs or 'nothing'} -> {outputs or 'nothing'}{'; ' * bool(params)}{params})"
    steps: list[Json] = [{"call": step} if isinstance(step, str) else step for step in case.get("steps", ())]
    used = {index for part in (case, *steps) for name in _OPERANDS for index in part.get(name) or ()}
    if unused := [index for index in range(len(tensors)) if index not in used]:
        text += f" beside {listed(unused)}"
    if misuse := case.get("misuse"):
        text += f" with {misuse['call']} misused ({misuse['how']})"
    for step in steps:
        own = "; ".join(f"{name}=[{listed(step[name])}]" for name in _OPERANDS if name in step)
        text += f", then {step['call']}({own})"
    return text


def expected_text(expected: Json) -> str:
    return _stages(expected, _allowed_text)


def observed_text(observed: Json) -> str:
    if observed["status"] in ("ok", "reject"):
        text = _stages(observed, _result_text)
    else:
        text = failure_text(observed) + (f" in {observed['call']}" if observed.get("call") else "")
    return text + (f"; {observed['note']}" if "note" in observed else "")


def _stages(answer: Json, describe: Callable[[Json], str]) -> str:
    """An NNRt answer: that of the public calls, then each step's."""
    if "steps" not in answer:
        return describe(answer)
    steps = [f"{step['call']}: {describe({**step, 'call': None})}" for step in answer["steps"]]
    return "; ".join([f"model: {describe(answer['model'])}", *steps])


def _field_text(name: str, value: object) -> str:
    return f"{name}={repr(value) if isinstance(value, str) else value_text(value)}"


def _primitive_text(primitive: Json | None) -> str:
    if not primitive:
        return "nothing" if primitive is None else "a primitive"
    names = sorted(primitive, key=lambda name: (name != "type", name))
    return ", ".join(_field_text(name, primitive[name]) for name in names)


def marked_answers(expected: Json, observed: Json) -> tuple[Markup, Markup]:
    wrong: set[str] = set()
    for steps in zip(expected.get("steps", ()), observed.get("steps", ()), strict=False):
        right, seen = (step.get("primitive") or {} for step in steps)
        for name in right.keys() & seen.keys():
            if right[name] != seen[name]:
                wrong |= {_field_text(name, right[name]), _field_text(name, seen[name])}

    def marked(text: str) -> Markup:
        pieces = _FIELD.split(printable(text))
        return Markup().join(Markup("<mark>{}</mark>").format(p) if p in wrong else p for p in pieces)

    return marked(expected_text(expected)), marked(observed_text(observed))


def _allowed_text(stage: Json) -> str:
    if "primitive" in stage:
        return _primitive_text(stage["primitive"])
    if stage["status"] == "ok":
        return "success, or a refusal" if "or_status" in stage else "success"
    codes = " or ".join(map(str, stage.get("codes", ())))
    return f"a refusal (code {codes})" if codes else "a refusal"


def _result_text(result: Json) -> str:
    if "primitive" in result:
        return _primitive_text(result["primitive"])
    if not result["code"]:
        return "success"
    return f"a refusal (code {result['code']}{f' from {call}' if (call := result['call']) else ''})"
