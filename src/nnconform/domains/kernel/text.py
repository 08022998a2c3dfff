"""Calls of kernels, and their answers, as a person reads them."""

import msgspec

from nnconform.core.case import Json
from nnconform.domains.shape.text import tensor_text
from nnconform.domains.text import STATUS_WORDS, failure_text, value_text
from nnconform.oracles.kernel import trial as trials

_CONDITIONS = {
    trials.RACE: "with its tasks side by side",
    trials.SHARED_WEIGHTS: "with shared weights",
    trials.EMPTY_CONSTANT: "with NULL as an empty constant's data",
    trials.AVX512: "with AVX-512",
}
_UNKNOWN = {"ranks": "its variable inputs had the shape [-1]", "batch": "the first dim was -1"}


def input_text(operand: Json) -> str:
    text = tensor_text(operand)
    if formula := operand.get("formula"):
        text += f" = formula({', '.join(f'{name}={value_text(value)}' for name, value in formula.items())})"
    return f"constant {text}" if operand.get("constant") else text


def _inputs_text(inputs: list[Json]) -> str:
    return ", ".join(map(input_text, inputs))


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


def _leak_text(trial: trials.Trial, last: trials.Allocation) -> str:
    amount = f"{trial.bytes} bytes in {trial.count} block{'' if trial.count == 1 else 's'}"
    when = "more after each Resize and Compute" if trial.rule == trials.GROWTH else "left after Release"
    return f"{amount} {when}; the last, of {last.bytes} bytes, is from {last.stage}"


def observed_text(observed: Json) -> str:
    if not observed.get("trial"):
        return _answer_text(observed)
    trial = msgspec.convert(observed["trial"], trials.Trial)
    if trial.allocation and trial.failing is None:
        return _leak_text(trial, trial.allocation)
    if trial.allocation:
        condition = f"when {trial.allocation.stage} fails to allocate {trial.allocation.bytes} bytes"
        condition += f" (one of {trial.count} unchecked allocations)" if trial.count > 1 else ""
    elif trial.unknown:
        condition = f"after a Prepare at which {_UNKNOWN[trial.unknown]}"
    else:
        condition = _CONDITIONS.get(trial.rule, f"under {trial.rule}")
    return f"{condition}: {_answer_text(observed)}"


def _answer_text(observed: Json) -> str:
    if observed["status"] != "ok":
        text = failure_text(observed) + (f" in {observed['stage']}" if "stage" in observed else "")
    elif wrong := observed.get("wrong"):
        text = f"{_outputs(observed)}; {_wrong_text(wrong, len(observed['shapes']))}"
    else:
        text = _outputs(observed)
    return f"{text}, and input {observed['modified']} modified" if "modified" in observed else text
