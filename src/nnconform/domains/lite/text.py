"""Models of one node, and the runtime's answers, as a person reads them."""

from nnconform.core.case import Json
from nnconform.domains.kernel import text as kernel_text
from nnconform.domains.text import value_text


def _quant_text(tensor: Json) -> str:
    if not (quant := tensor.get("quant")):
        return ""
    scales, zero_points = (list(part) if len(quant) > 1 else part[0] for part in zip(*quant, strict=True))
    return f" (scale {value_text(scales)}, zero point {value_text(zero_points)})"


def _input_text(tensor: Json) -> str:
    return kernel_text.input_text(tensor) + _quant_text(tensor)


def _inputs_text(inputs: list[Json]) -> str:
    return ", ".join(map(_input_text, inputs))


def call_text(case: Json) -> str:
    """For example: lite.AddFusion(float32[1] = [2], constant float32[1] = [3]; threads=2)."""
    outputs = case.get("outputs")
    settings = case["params"] | {name: case[name] for name in ("threads", "dynamic") if name in case}
    if isinstance(outputs, int):
        settings["outputs"] = outputs
    parts = [_inputs_text(case["inputs"]), ", ".join(f"{k}={value_text(v)}" for k, v in settings.items())]
    text = f"{case['op']}({'; '.join(filter(None, parts))})"
    if isinstance(outputs, list):
        text += f" -> {', '.join(each['dtype'] + _quant_text(each) for each in outputs)}"
    earlier = [f"({_inputs_text(inputs)})" for inputs in case.get("before", ())]
    return f"{text} after {' and '.join(earlier)}" if earlier else text


def observed_text(observed: Json) -> str:
    text = kernel_text.observed_text(observed)
    return f"{text}: {observed['reason']}" if "reason" in observed else text
