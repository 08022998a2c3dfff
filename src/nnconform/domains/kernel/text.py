"""Calls of kernels, and their answers, as a person reads them."""

from nnconform.core.case import Json
from nnconform.domains.shape.text import tensor_text
from nnconform.domains.text import STATUS_WORDS, failure_text, value_text


def _inputs_text(inputs: list[Json]) -> str:
    return ", ".join("constant " * each.get("constant", False) + tensor_text(each) for each in inputs)


def call_text(case: Json) -> str:
    """For example: kernel.Concat(bool[1] = [true], bool[1] = [false]; axis_=0, threads=2)."""
    counts = {name: case[name] for name in ("outputs", "threads") if name in case}
    settings = ", ".join(f"{name}={value_text(value)}" for name, value in (case["params"] | counts).items())
    text = f"{case['op']}({'; '.join(filter(None, [_inputs_text(case['inputs']), settings]))})"
    earlier = [f"({_inputs_text(inputs)})" for inputs in case.get("before", ())]
    return f"{text} after {' and '.join(earlier)}" if earlier else text


def _element(value: object) -> object:
    return "unwritten" if value is None else value


def _outputs(answer: Json) -> str:
    every = zip(answer["shapes"], answer["dtypes"], answer["data"], strict=True)
    return ", ".join(
        tensor_text({"shape": shape, "dtype": dtype, "data": data and list(map(_element, data))})
        for shape, dtype, data in every
    )


def expected_text(expected: Json) -> str:
    text = _outputs(expected) if expected["status"] == "ok" else STATUS_WORDS[expected["status"]]
    return ", or ".join([text, *(STATUS_WORDS[status] for status in expected.get("or_status", ()))])


def _wrong_text(wrong: Json, outputs: int) -> str:
    first, count, unwritten = wrong["first"][0], wrong["count"], wrong["unwritten"]
    state = "unwritten" if unwritten == count else f"wrong ({unwritten} unwritten)" if unwritten else "wrong"
    where = f" of output {wrong['output']}" if outputs > 1 else ""
    return (
        f"{count} of {wrong['of']} elements{where} {state}, the first at {first['index']}: "
        f"{value_text(_element(first['observed']))} where {value_text(first['expected'])} is right"
    )


def observed_text(observed: Json) -> str:
    if observed["status"] != "ok":
        text = failure_text(observed) + (f" in {observed['stage']}" if "stage" in observed else "")
    elif wrong := observed.get("wrong"):
        text = f"{_outputs(observed)}; {_wrong_text(wrong, len(observed['shapes']))}"
    else:
        text = _outputs(observed)
    return f"{text}, and input {observed['modified']} modified" if "modified" in observed else text
