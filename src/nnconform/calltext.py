"""Cases and answers as a person reads them."""

from collections.abc import Callable
from typing import Any

from nnconform.case import Json

_LONGEST_LIST = 24
_STATUS_WORDS = {"reject": "a refusal", "defer": "a deferral", "unspecified": "anything but a fault"}
_PARAMETER_NAMES = {80: "block_size", 81: "mode"}
_OPERANDS = ("inputs", "outputs", "params")


def _value(value: Any) -> str:
    if isinstance(value, list):
        more = [f"... {len(value)} in all"] * (len(value) > _LONGEST_LIST)
        return f"[{', '.join([*map(_value, value[:_LONGEST_LIST]), *more])}]"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.8g}"
    return "NULL" if value is None else str(value)


def _tensor(tensor: Json | None) -> str:
    if tensor is None:
        return "NULL"
    text = f"{tensor.get('dtype', 'float32')}{_value(tensor['shape'])}"
    if tensor.get("format", "NHWC") != "NHWC":
        text += f" {tensor['format']}"
    if (data := tensor.get("data")) is not None:
        text += f" = {_value(data if tensor['shape'] or not data else data[0])}"
    return text


def call_text(case: Json) -> str:
    """For example: Tile(float32[2, 3], int32[1] = [5]; dims_=[1], dims_size_=1)."""
    if "tensors" in case:
        return _model_text(case)
    inputs, params, outputs = case["inputs"], case.get("params", {}), case.get("outputs", 1)
    arguments = "inputs=NULL" if inputs is None else ", ".join(map(_tensor, inputs))
    settings = ["params=NULL"] if params is None else [f"{k}={_value(v)}" for k, v in params.items()]
    if isinstance(outputs, list):
        slots = [
            "NULL" if slot is None else " ".join(map(_value, slot.values())) or "new" for slot in outputs
        ]
        settings.append(f"outputs={_value(slots)}")
    elif outputs != 1:
        settings.append(f"outputs={outputs}")
    text = f"{case['op']}({'; '.join(filter(None, [arguments, ', '.join(settings)]))})"
    earlier = [f"({', '.join(map(_tensor, call))})" for call in case.get("before", ())]
    return f"{text} after {' and '.join(earlier)}" if earlier else text


def _outputs(answer: Json) -> str:
    shapes = answer["shapes"]
    tensors = [
        _tensor(
            {"shape": shape, "dtype": dtype, "format": "NHWC" if layout == "any" else layout, "data": data}
        )
        for shape, dtype, layout, data in zip(
            shapes,
            answer["dtypes"],
            answer["formats"],
            answer.get("data") or [None] * len(shapes),
            strict=True,
        )
    ]
    params = [f"{name}={_value(value)}" for name, value in answer.get("params", {}).items()]
    return ", ".join(tensors + params) or "success"


def expected_text(expected: Json) -> str:
    if expected.get("shapes", ()) is None:
        return _stages(expected, _allowed_text)
    if expected["status"] == "ok":
        text = " or ".join(map(_outputs, [expected, *expected.get("or", ())]))
        text += " (more than one value is allowed)" if "choices" in expected else ""
    else:
        text = _STATUS_WORDS[expected["status"]]
    text = ", or ".join([text, *(_STATUS_WORDS[status] for status in expected.get("or_status", ()))])
    if witness := expected.get("witness"):
        text += f": it could be {call_text(witness['case'])}, which gives {_outputs(witness)}"
    return text


def observed_text(observed: Json) -> str:
    status = observed["status"]
    if "call" in observed and status in ("ok", "reject"):
        text = _stages(observed, _result_text)
    elif status == "ok":
        text = _outputs(observed)
    elif status in ("reject", "defer"):
        text = f"{_STATUS_WORDS[status]} (code {observed['code']})"
    else:
        text = {"crash": "a crash", "memory": "a stray memory access", "hang": "a hang"}[status]
        text += f" ({observed['cause']})" if observed.get("cause") else ""
        text += f" in {observed['call']}" if observed.get("call") else ""
    text += f"; {observed['note']}" if "note" in observed else ""
    return f"{text}, and a modified input" if observed.get("modified_input") else text


def _model_tensor(tensors: list[Json], index: int) -> str:
    if index >= len(tensors):
        return f"no tensor {index}"
    tensor = tensors[index]
    dtype, layout, kind = tensor.get("dtype", "float32"), tensor.get("format"), tensor.get("type", 0)
    text = f"{dtype if isinstance(dtype, str) else f'dtype {dtype} '}{_value(tensor['shape'])}"
    if layout is not None:
        text += f" {layout}" if isinstance(layout, str) else f" format {layout}"
    if (data := tensor.get("data")) is not None:
        text += f" = {_value(data if tensor['shape'] or not data else data[0])}"
    return f"{_PARAMETER_NAMES.get(kind, f'type {kind}')}: {text}" if kind else text


def _model_text(case: Json) -> str:
    """For example: nnrt.DepthToSpace(int8[1, 1, 1, 4] -> int8[1, 2, 2, 1]; block_size: int64[1] = [2])."""
    tensors = case["tensors"]

    def listed(indices: list[int] | None) -> str:
        return "NULL" if indices is None else _value([_model_tensor(tensors, i) for i in indices])[1:-1]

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


def _stages(answer: Json, describe: Callable[[Json], str]) -> str:
    """An NNRt answer: that of the public calls, then each step's."""
    if "steps" not in answer:
        return describe(answer)
    steps = [f"{step['call']}: {describe({**step, 'call': None})}" for step in answer["steps"]]
    return "; ".join([f"model: {describe(answer['model'])}", *steps])


def _primitive_text(primitive: Json | None) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in primitive.items()) if primitive else "nothing"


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
