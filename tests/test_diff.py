"""`nnconform diff`."""

import pytest
from sample_runs import HOSTILE, finding, nnconform, oracle, pin, run, saved, success
from support import assert_one_line_error

from nnconform.reports.diff import compare
from nnconform.reports.diff_text import comparison_text

KEPT, MENDED, LOST, ADDED = (
    finding(f"Tile/{rule}/wrong-shape") for rule in ("kept", "mended", "lost", "added")
)


def states(before, after):
    return {state: count for state, count in compare(before, after).counts.items() if count}


def test_each_state_in_the_terminal_and_in_html(tmp_path):
    before = saved(tmp_path / "a", run(KEPT, MENDED, LOST))
    after = saved(tmp_path / "b", run(KEPT, ADDED, pins=[pin(MENDED, "fixed")]))
    done = nnconform("diff", before, after, f"--html={tmp_path / 'diff.html'}")
    assert (done.returncode, done.stdout.startswith("Not safe to take: ")) == (1, True)
    for line in (
        f"new: {ADDED.id}",
        f"fixed: {MENDED.id}",
        f"did not replay its case: {LOST.id}",
        "--baseline",
    ):
        assert line in done.stdout
    assert done.stdout.endswith("1 new, 1 fixed, 1 unchanged, 1 not seen\n")
    page = (tmp_path / "diff.html").read_text()
    for anchor in (ADDED.id, f"fixed:{MENDED.id}", f"not seen:{LOST.id}", f"unchanged:{KEPT.id}"):
        assert f'id="{anchor.replace(" ", "-")}"' in page
    assert nnconform("diff", before, before).returncode == 0
    assert_one_line_error(nnconform("diff", before, tmp_path / "c"), tmp_path / "c")


@pytest.mark.parametrize("state", ["superseded", "skipped", "withdrawn"])
def test_only_a_conforming_replay_is_a_fix(state):
    assert states(run(LOST), run(pins=[pin(LOST, state)])) == {"not seen": 1}


def test_wrong_in_another_way_is_new():
    changed = finding(KEPT.id, observed=success(1, 98, 3), was=KEPT.observed)
    assert states(run(KEPT), run(changed)) == {"new": 1}
    assert states(run(changed), run(changed)) == {"unchanged": 1}


def test_a_library_under_another_name_is_compared_with_the_old_one_and_not_with_the_reference():
    before = run(KEPT, MENDED, oracles=[oracle("reference"), oracle()])
    after = run(finding(KEPT.id, oracle="new.so"), pins=[pin(MENDED, "fixed", oracle="new.so")])
    assert states(before, after) == {"fixed": 1, "unchanged": 1}


def test_builds_are_paired_by_machine():
    before = run(finding(oracle="old-arm"), oracles=[oracle("old"), oracle("old-arm", machine="aarch64")])
    after = run(finding(oracle="new"), oracles=[oracle("new-arm", machine="aarch64"), oracle("new")])
    pairs = [(pair.earlier.name, pair.later.name) for pair in compare(before, after).pairs]
    assert pairs == [("old-arm", "new-arm"), ("old", "new")]
    assert states(before, after) == {"new": 1, "not seen": 1}


def test_a_fix_in_another_oracle_does_not_count():
    after = run(oracles=[oracle("reference"), oracle()], pins=[pin(LOST, "fixed", oracle="reference")])
    assert states(run(LOST), after) == {"not seen": 1}


def test_a_symptom_or_an_unadopted_finding_is_not_new():
    after = run(finding(ADDED.id, known=True, symptom_of=KEPT.id), finding("Pad/a/crash", unadopted=True))
    assert states(run(KEPT), after) == {"unchanged": 1, "unadopted": 1, "not seen": 1}


def test_what_the_earlier_library_was_seen_to_have_is_not_new():
    missed = finding(ADDED.id, oracle="new.so", known=True)
    assert states(run(), run(missed, oracles=[oracle("new.so", baseline_oracle="lib.so")])) == {
        "unchanged": 1
    }
    assert states(run(), run(missed, oracles=[oracle("new.so", baseline_oracle="third.so")])) == {"new": 1}


def test_a_right_answer_on_another_machine_is_no_fix():
    after = run(oracles=[oracle("arm.so", machine="aarch64")], pins=[pin(LOST, "fixed", oracle="arm.so")])
    assert states(run(LOST), after) == {"not seen": 1}
    assert "is built for aarch64" in comparison_text(compare(run(LOST), after))


WITHOUT_RANGE = run(oracles=[oracle(absent=["Range"])], operators=[])


@pytest.mark.parametrize(
    ("after", "status", "start"),
    [
        (run(KEPT), 0, 'Safe to take: the library in "b" has no new finding'),
        (run(finding(KEPT.id, oracle="new.so"), operators=[]), 0, "Safe to take: new.so has"),
        (run(KEPT, left_out=["Pad"]), 0, "Safe as far as was tested"),
        (run(KEPT, ADDED), 1, 'Not safe to take: the library in "b" has 1 new finding (at worst: wrong on'),
        (WITHOUT_RANGE, 1, 'Not safe to take: the library in "b" has lost 1 operator.'),
        (run(oracles=[oracle(untested={"Range": "no header"})], operators=[]), 1, "Not safe to take"),
        (run(KEPT, complete=False), 2, "Not known to be safe"),
        (run(KEPT, gaps=["Pad ran no case."]), 2, "Not known to be safe"),
        (run(cases=0), 2, "Not known to be safe"),
    ],
)
def test_the_first_sentence_and_the_status_say_whether_to_take_it(tmp_path, after, status, start):
    saved(tmp_path / "a", run(KEPT)), saved(tmp_path / "b", after)
    done = nnconform("diff", "a", "b", cwd=tmp_path)
    assert (done.returncode, done.stdout[: len(start)]) == (status, start)


def test_lost_and_gained_operators_are_named():
    assert "has lost 1 operator: Range\n" in comparison_text(compare(run(), WITHOUT_RANGE))
    assert "has gained 1 operator: Range\n" in comparison_text(compare(WITHOUT_RANGE, run()))


def test_a_fix_names_the_build_that_has_it():
    after = run(oracles=[oracle("new.so")], pins=[pin(MENDED, "fixed", oracle="new.so")])
    assert f"fixed: {MENDED.id} on new.so" in comparison_text(compare(run(MENDED), after))


def test_an_unfinished_run_is_named_and_text_stays_text():
    text = comparison_text(
        compare(run(finding(oracle=HOSTILE)), run(finding(reason=HOSTILE), complete=False))
    )
    assert 'In "B": The run did not finish' in text
    assert "\x1b" not in text
