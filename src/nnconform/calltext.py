"""Cases and answers as a person reads them."""

from typing import Any

from nnconform.case import Json

_LONGEST_LIST = 24
_STATUS_WORDS = {"reject": "a refusal", "defer": "a deferral", "unspecified": "anything but a fault"}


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
    if status == "ok":
        text = _outputs(observed)
    elif status in ("reject", "defer"):
        text = f"{_STATUS_WORDS[status]} (code {observed['code']})"
    else:
        text = {"crash": "a crash", "memory": "a stray memory access", "hang": "a hang"}[status]
        text += f" ({observed['cause']})" if observed.get("cause") else ""
    return f"{text}, and a modified input" if observed.get("modified_input") else text
