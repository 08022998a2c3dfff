"""A results.json is either refused with one line, or rendered in every form."""

import json

import msgspec
import pytest
from sample_runs import WRONG_ELEMENTS, finding, nnconform, pin, run, saved, success
from support import assert_one_line_error

from nnconform.core.errors import CannotRun
from nnconform.core.results import Disagreement, Example
from nnconform.files.store import load_results
from nnconform.reports import html, markdown, sarif
from nnconform.reports.diff import compare
from nnconform.reports.diff_text import comparison_text

CHOICE = {"part": "shapes", "output": 0, "index": 0, "min": 1, "max": 2}
SOUND = finding(
    expected=success(257, rule="shape", or_status=["reject"], choices=[CHOICE], params={"stride_": 1}),
    observed=success(129, code=0, wrong=WRONG_ELEMENTS, params={"stride_": 2}),
    was={"status": "reject", "code": 1},
    typical=Example(finding().case, {"status": "defer", "rule": "unknown-dim"}, {"status": "crash"}),
)
DISAGREEMENT = Disagreement(
    op=SOUND.op, rule="shape", case=SOUND.case, expected=success(1), observed={"lib.so": success(2)}
)
RESULTS = run(SOUND, pins=[pin(SOUND, "fixed")], disagreements=[DISAGREEMENT])


def damage(holder):
    """Changes each part in place, one at a time, to values of other types."""
    for key, value in list(holder.items() if isinstance(holder, dict) else enumerate(holder)):
        for holder[key] in (-1, "x", None, [[]]):
            yield key
        holder[key] = value
        if isinstance(value, dict | list):
            yield from damage(value)


def test_any_damaged_part_is_refused_or_harmless(tmp_path):
    data, file, refused = json.loads(msgspec.json.encode(RESULTS)), tmp_path / "results.json", []
    for key in damage(data):
        file.write_text(json.dumps(data))
        try:
            results = load_results(file)
        except CannotRun:
            refused.append(key)
            continue
        html.render(results), markdown.summary(results), sarif.render(results, sarif.Repository(tmp_path))
        comparison_text(compare(RESULTS, results))
    assert {"shapes", "status", "rows", "inputs", "fail_on", "consequence"} <= set(refused)


@pytest.mark.parametrize(
    "command",
    [
        "report r",
        f"repro {SOUND.id} --from=r",
        "diff r r",
        "baseline r -o b.json",
        "merge r --report=m",
        "fuzz --oracle=reference --op=Tile --cases=1 --baseline=r",
    ],
)
def test_every_command_refuses_it(tmp_path, command):
    saved(tmp_path / "r", run(finding(expected=success(shapes=[-1]))))
    assert_one_line_error(nnconform(*command.split(), cwd=tmp_path), f"{SOUND.id!r} is damaged")
