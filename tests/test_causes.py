"""Which findings are one cause, and what a run's verdict is."""

import pytest
from sample_runs import REFUSAL, finding, run

from nnconform.core.results import Location
from nnconform.reports.causes import causes
from nnconform.reports.overview import caveats, verdict

LINE = Location(file="/src/common.c", line=7)
START = Location(file="/src/common.c", line=7, whole_function=True)


def unchecked(op, **changes):
    return finding(f"{op}/input-count/accepts-invalid", expected=REFUSAL, **changes)


def own(op, **changes):
    return finding(f"{op}/own-rule/wrong-shape", **changes)


TITLES = {
    "a line": ([own("A", location=LINE), own("B", location=LINE)], ["common.c:7"]),
    "a function's first line": ([own("A", location=START), own("B", location=START)], ["", ""]),
    "a line of two libraries": ([own("A", location=LINE), own("B", location=LINE, oracle="b")], ["", ""]),
    "an id": ([own("A"), own("A", oracle="arm.so")], [""]),
    "a rule's name alone": ([own("A"), own("B")], ["", ""]),
    "a shared rule": ([unchecked("A"), unchecked("B")], ["*/input-count/accepts-invalid"]),
    "ordinary input": ([finding(f"{op}/dtype/wrong-dtype", ordinary=True) for op in "AB"], ["", ""]),
    "a symptom": ([own("A"), own("B", symptom_of=own("A").id)], [f"{own('A').id} and its symptoms"]),
    "a title and a line": (
        [own("A", location=LINE), own("B", location=LINE, cause="Rounding"), own("C", cause="Rounding")],
        ["Rounding"],
    ),
    "no chain through a shared rule": (
        [own("A", location=LINE), unchecked("B", location=LINE), unchecked("C")],
        ["common.c:7", ""],
    ),
    "an unadopted finding": ([unchecked("A"), unchecked("B", unadopted=True)], ["", ""]),
}


@pytest.mark.parametrize(("findings", "titles"), TITLES.values(), ids=TITLES)
def test_what_makes_one_cause(findings, titles):
    assert [cause.title for cause in causes(findings)] == titles


def test_a_new_finding_leads_its_cause():
    (cause,) = causes([unchecked("A", known=True), unchecked("B")])
    assert (cause.standing, cause.first.op) == ("new", "B")


@pytest.mark.parametrize(
    ("results", "title"),
    [
        (run(own("A", known=True), own("B", unadopted=True)), "Passed"),
        (run(unchecked("A")), "Failed"),
        (run(unchecked("A"), fail_on="valid"), "Passed"),
        (run(own("A"), fail_on="valid", gaps=["Pad ran no case."]), "Failed"),
        (run(gaps=["Pad ran no case."]), "Not a pass"),
        (run(cases=0), "Not a pass"),
        (run(complete=False), "Not a pass"),
        (run(stale=True), "Not a pass"),
    ],
)
def test_verdict(results, title):
    assert verdict(results).title == title
    assert ("1 milder new finding" in verdict(results).reason) == (
        title == "Passed" and bool(results.fail_on)
    )


def test_only_a_campaign_that_lacks_shards_is_partial():
    assert caveats(run(shards=[(1, 2), (2, 2)])) == []
    assert caveats(run(shards=[(1, 3), (3, 3)])) == ["This is part of a campaign: shards 1/3, 3/3."]
