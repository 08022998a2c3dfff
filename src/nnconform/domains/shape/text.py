"""Calls of shape functions, and their answers, as a person reads them."""

from nnconform.core.case import Json
from nnconform.domains.text import STATUS_WORDS, failure_text, value_text


def tensor_text(tensor: Json | None) -> str:
    if tensor is None:
        return "NULL"
    text = f"{tensor.get('dtype', 'float32')}{value_text(tensor['shape'])}"
    if tensor.get("format", "NHWC") != "NHWC":
        text += f" {tensor['format']}"
    if (data := tensor.get("data")) is not None:
        text += f" = {value_text(data if tensor['shape'] or not data else data[0])}"
    return text


def call_text(case: Json) -> str:
    """For example: Tile(float32[2, 3], int32[1] = [5]; dims_=[1], dims_size_=1)."""
    inputs, params, outputs = case["inputs"], case.get("params", {}), case.get("outputs", 1)
    arguments = "inputs=NULL" if inputs is None else ", ".join(map(tensor_text, inputs))
    settings = ["params=NULL"] if params is None else [f"{k}={value_text(v)}" for k, v in params.items()]
    if isinstance(outputs, list):
        slots = [
            "NULL" if slot is None else " ".join(map(value_text, slot.values())) or "new" for slot in outputs
        ]
        settings.append(f"outputs={value_text(slots)}")
    elif outputs != 1:
        settings.append(f"outputs={outputs}")
    text = f"{case['op']}({'; '.join(filter(None, [arguments, ', '.join(settings)]))})"
    earlier = [f"({', '.join(map(tensor_text, call))})" for call in case.get("before", ())]
    return f"{text} after {' and '.join(earlier)}" if earlier else text


def _outputs(answer: Json) -> str:
    shapes = answer["shapes"]
    tensors = [
        tensor_text(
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
    params = [f"{name}={value_text(value)}" for name, value in answer.get("params", {}).items()]
    return ", ".join(tensors + params) or "success"


def expected_text(expected: Json) -> str:
    if expected["status"] == "ok":
        text = " or ".join(map(_outputs, [expected, *expected.get("or", ())]))
        text += " (more than one value is allowed)" if "choices" in expected else ""
    else:
        text = STATUS_WORDS[expected["status"]]
    text = ", or ".join([text, *(STATUS_WORDS[status] for status in expected.get("or_status", ()))])
    if witness := expected.get("witness"):
        text += f": it could be {call_text(witness['case'])}, which gives {_outputs(witness)}"
    return text


def observed_text(observed: Json) -> str:
    text = _outputs(observed) if observed["status"] == "ok" else failure_text(observed)
    return f"{text}, and a modified input" if observed.get("modified_input") else text
