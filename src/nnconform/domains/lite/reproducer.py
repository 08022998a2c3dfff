"""A Lite case as a .ms file with its inputs, and as a program on Lite's public C interface."""

from pathlib import Path

import numpy as np

from nnconform.core.dtypes import DTYPES
from nnconform.core.errors import CannotRun
from nnconform.core.outcome import OK
from nnconform.core.results import Finding
from nnconform.domains.c_source import ctext
from nnconform.domains.kernel.reproducer import c_output, c_tensor, runner_file
from nnconform.domains.presenter import Reproducer
from nnconform.oracles.kernel.case import NUMPY_TYPES
from nnconform.oracles.kernel.expectation import Output
from nnconform.oracles.kernel.trial import RACE
from nnconform.oracles.lite.case import LiteCase
from nnconform.oracles.lite.encoding import graph_inputs, model_file, output_types
from nnconform.oracles.lite.operator import LiteOperator
from nnconform.oracles.lite.quantisation import Steps

RELEASE = "mindspore-lite"
"""What a command calls the folder of an unpacked release, if the oracle was none."""
_MOST_EMBEDDED_BYTES = 1 << 20
_BYTES_PER_LINE = 28


def _model(op: LiteOperator, case: LiteCase) -> bytes:
    return model_file(case, output_types(op, case), reused=bool(case.before))


def model_files(op: LiteOperator, case: LiteCase) -> dict[str, bytes]:
    """Raw data, as the `benchmark` tool of a release reads it."""
    files = {"model.ms": _model(op, case)}
    for turn, inputs in enumerate((*case.before, case.inputs)):
        prefix = f"earlier{turn}_" if turn < len(case.before) else ""
        files |= {f"{prefix}input{i}.bin": data.tobytes() for i, data in enumerate(graph_inputs(inputs))}
    expectation = op.expect(case)
    with np.errstate(all="ignore"):
        for index, (output, right) in enumerate(zip(expectation.outputs, expectation.right, strict=True)):
            files[f"expected{index}.bin"] = right.values.astype(NUMPY_TYPES[output.dtype]).tobytes()
    return files


def _steps(right: Output) -> int:
    """The most by which an element of a quantised output may be off."""
    if not isinstance(right, Steps) or not right.values.size:
        return 0
    values = right.values.astype(np.int64)
    return int(np.maximum(right.high - values, values - right.low).max())


def _string_lines(content: bytes) -> list[str]:
    pieces = (content[at : at + _BYTES_PER_LINE] for at in range(0, len(content), _BYTES_PER_LINE))
    return ["".join(f"\\{byte:o}" for byte in piece) for piece in pieces]


def program(op: LiteOperator, case: LiteCase, finding: Finding, *, needs_a_release: bool) -> Reproducer:
    calls = [[each for each in inputs if not each.constant] for inputs in (*case.before, case.inputs)]
    model, expectation = _model(op, case), op.expect(case)
    if len(model) + sum(each.data.nbytes for inputs in calls for each in inputs) > _MOST_EMBEDDED_BYTES:
        raise CannotRun("the model is too large for a C file; take --format=ms")
    wrong, outputs = finding.observed.get("wrong"), []
    with np.errstate(all="ignore"):
        for answer in expectation.answers:
            for index, (tensor, right) in enumerate(zip(*answer, strict=True)):
                known_wrong = wrong if wrong and wrong["output"] == index else None
                shown = c_output(tensor, right, expectation, known_wrong)
                outputs.append((shown, DTYPES[tensor.dtype].id, _steps(right)))
    turns, headers = runner_file("turns.h") if finding.rule == RACE else ("", [])
    values = {
        "release": RELEASE if needs_a_release else "",
        "model_lines": _string_lines(model),
        "threads": ctext.number(case.threads),
        "tasks": runner_file("lite_tasks.h")[0] if case.threads > 1 or turns else "",
        "turns": turns,
        "padding": runner_file("padding.h")[0],
        "output_bytes": [each.size * NUMPY_TYPES[each.dtype].itemsize for each in expectation.outputs],
        "calls": [[c_tensor(each.as_tensor(), each.data) for each in inputs] for inputs in calls],
        "outputs": outputs,  # Those of one right answer after another.
        "output_count": case.outputs,
        "must_refuse": finding.kind == "accepts-invalid",
        "may_refuse": expectation.status != OK or expectation.may_refuse,
    }
    return Reproducer(Path(__file__).with_name("templates"), values, ["link", "malloc", *headers])
