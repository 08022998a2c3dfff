"""The verdict, called directly: a test for each row of the tables in docs/findings.md."""

import pytest
from msgspec.structs import replace
from sample_runs import finding, pin

from nnconform.core.case import Case, Tensor
from nnconform.core.divergence import Divergence
from nnconform.core.expectation import Expectation
from nnconform.core.judged_case import JudgedCase
from nnconform.core.operator import Rule
from nnconform.core.outcome import Answer, Outcome, Report
from nnconform.core.scope import Scope
from nnconform.core.standing import KNOWN, NEW, Fate, Standing, changed_from, symptom_of
from nnconform.core.tiers import fails, tier_of
from nnconform.engine.verdict.known_faults import KnownFaults
from nnconform.engine.verdict.of_case import verdict_after, verdict_of
from nnconform.engine.verdict.of_pin import fate_of, verdict_beside_pin, verdict_of_pin
from nnconform.engine.verdict.of_run import reconcile, settle
from nnconform.files.entries import Entry

RIGHT = (2, 3)
CASE = Case("Tile", {}, [Tensor(RIGHT)])
WRONG, STRAY, CRASH = "Tile/rule/wrong-shape", "Tile/rule/memory", "Tile/rule/crash"


class Operator:
    name = "Tile"

    def rule(self, name):
        return Rule(name, condition=name == "condition", host_dependent=name == "avx512")


def answer(*dims):
    return Answer("ok", 0, (Tensor(dims),))


def judged(given, *divergences, old=None, poisoned=None, may_refuse=False):
    """Each divergence is given as RULE/KIND or RULE/KIND/CHECK."""
    found = []
    for rule, kind, *check in (each.split("/") for each in divergences):
        found.append(Divergence(rule, kind, given, (), Report(*check, "a.c", 1, 16) if check else None))
    expectation = Expectation("ok", "rule", outputs=[Tensor(RIGHT)], may_refuse=may_refuse)
    return JudgedCase(CASE, expectation, Outcome(given, poisoned), found, old)


def right():
    return judged(answer(*RIGHT))


def wrong(*dims, **more):
    return judged(answer(*dims), "rule/wrong-shape", **more)


def dies(kind, **more):
    return judged(Answer(kind, 11), f"rule/{kind}", **more)


def reported(kind_and_check, **more):
    return judged(answer(*RIGHT), f"rule/{kind_and_check}", **more)


def entry(name, **remarks):
    return Entry(id=name, case=CASE.to_json(), **{"observed": answer(9, 3).to_json()} | remarks)


def knowing(*entries, **options):
    entries = [entry(each) if isinstance(each, str) else each for each in entries]
    return KnownFaults(Operator(), {each.id: each for each in entries}, **options)


def verdict(known, case):
    return verdict_of(known, case, case.divergences[0])


def was(*dims):
    return changed_from(answer(*dims).to_json(), was_right=dims == RIGHT)


LIBRARY = knowing(is_a_library=True)
UNDEFINED = knowing(entry(WRONG, undefined=True))
OVERFLOW = "overflow/signed-integer-overflow"
CASES = {
    "the same wrong answer": (knowing(WRONG), wrong(9, 3, old=wrong(9, 3)), KNOWN),
    "a part of it mended": (knowing(WRONG), wrong(9, 3, old=wrong(9, 9)), KNOWN),
    "the same, but not listed": (knowing(), wrong(9, 3, old=wrong(9, 3)), NEW),
    "the same, with a library as the baseline": (LIBRARY, wrong(9, 3, old=wrong(9, 3)), KNOWN),
    "the very same file": (knowing(is_a_library=True, is_this_library=True), wrong(9, 3), KNOWN),
    "it was right": (knowing(WRONG), wrong(9, 3, old=right()), was(*RIGHT)),
    "it was right, and the id is undefined": (UNDEFINED, wrong(9, 3, old=right()), was(*RIGHT)),
    "it was right, and crashes are known": (knowing(CRASH, STRAY), dies("crash", old=right()), was(*RIGHT)),
    "it was right, with a library as the baseline": (LIBRARY, dies("memory", old=right()), was(*RIGHT)),
    "it was wrong in another way": (knowing(WRONG), wrong(9, 9, old=wrong(9, 3)), was(9, 3)),
    "it was wrong, and now crashes": (knowing(WRONG), dies("crash", old=wrong(9, 3)), was(9, 3)),
    "it was wrong, and a library is the baseline": (LIBRARY, wrong(8, 3, old=wrong(9, 3)), was(9, 3)),
    "other garbage": (UNDEFINED, wrong(8, 3, old=wrong(9, 3)), KNOWN),
    "other garbage, by the releases' marks": (
        knowing(is_a_library=True, undefined_ids={WRONG}),
        wrong(8, 3, old=wrong(9, 3)),
        KNOWN,
    ),
    "garbage that was right by chance": (
        knowing(entry(WRONG, observed=None)),
        wrong(8, 3, old=right(), poisoned=answer(11, 3)),
        KNOWN,
    ),
    "an undefined fault, as a crash": (UNDEFINED, dies("crash", old=wrong(9, 3)), symptom_of(WRONG)),
    "a stray read, as a wrong answer": (knowing(STRAY), wrong(9, 3, old=dies("memory")), symptom_of(STRAY)),
    "the same, with a library as the baseline ": (
        LIBRARY,
        wrong(9, 3, old=dies("memory")),
        symptom_of(STRAY),
    ),
    "a NULL pointer explains no wild access": (
        knowing(CRASH),
        dies("memory", old=dies("crash")),
        changed_from(Answer("crash", 11).to_json()),
    ),
    "an overflow after a known fault": (
        knowing(WRONG),
        reported(OVERFLOW, old=wrong(9, 3)),
        symptom_of(WRONG),
    ),
    "a report that it could not give": (UNDEFINED, reported(OVERFLOW, old=right()), symptom_of(WRONG)),
    "a report that it could have given": (
        UNDEFINED._replace(has_sanitizer=True),
        reported(OVERFLOW, old=right()),
        was(*RIGHT),
    ),
    "a report that guard pages give": (
        UNDEFINED,
        reported("memory/heap-buffer-overflow", old=right()),
        was(*RIGHT),
    ),
    "an overflow on input that may be refused": (
        knowing("Tile/other/overflow"),
        reported(OVERFLOW, old=right(), may_refuse=True),
        symptom_of("Tile/other/overflow"),
    ),
    "an overflow on required input": (
        knowing("Tile/other/overflow"),
        reported(OVERFLOW, old=right()),
        was(*RIGHT),
    ),
    "a condition explains nothing else": (
        knowing("Tile/condition/crash"),
        wrong(9, 3, old=judged(answer(*RIGHT), "condition/crash")),
        changed_from(answer(*RIGHT).to_json()),
    ),
    "a condition that it never got to": (
        knowing("Tile/condition/leak", WRONG),
        judged(answer(*RIGHT), "condition/leak", old=wrong(9, 3)),
        KNOWN,
    ),
    "no library, and listed": (knowing(WRONG), wrong(1, 1), KNOWN),
    "no library, and not listed": (UNDEFINED, dies("crash"), NEW),
}


@pytest.mark.parametrize(("known", "case", "expected"), CASES.values(), ids=CASES)
def test_a_divergence(known, case, expected):
    assert verdict(known, case) == expected


@pytest.mark.parametrize(
    ("known", "earlier", "old", "expected"),
    [
        (knowing(), right(), None, NEW),
        (knowing(STRAY), dies("memory"), None, symptom_of(STRAY)),
        (knowing(WRONG), wrong(9, 3), None, NEW),
        (LIBRARY, right(), wrong(9, 3), KNOWN),
        (LIBRARY, right(), right(), NEW),
    ],
)
def test_a_divergence_that_needs_earlier_calls(known, earlier, old, expected):
    last = wrong(9, 3, old=old)
    assert (
        verdict_after(known, "Tile/independent-calls/unstable", [earlier, last], last.divergences[0])
        == expected
    )


@pytest.mark.parametrize(
    ("pinned", "now", "expected"),
    [
        (entry(WRONG), wrong(9, 3), KNOWN),
        (entry(WRONG), wrong(9, 9), was(9, 3)),
        (entry(WRONG, undefined=True), wrong(9, 9), KNOWN),
        (entry(WRONG, observed=None), wrong(9, 9), KNOWN),
    ],
)
def test_a_pin_that_still_shows(pinned, now, expected):
    assert verdict_of_pin(pinned, pinned.observed, now, now.divergences[0]) == expected


@pytest.mark.parametrize(
    ("now", "fate"),
    [
        (right(), Fate.FIXED),
        (judged(answer(*RIGHT), "other/wrong-dtype"), Fate.FIXED),
        (judged(answer(*RIGHT), "condition/memory/heap-use-after-free"), Fate.FIXED),
        (dies("crash"), Fate.SUPERSEDED),
    ],
)
def test_a_pin_that_no_longer_shows(now, fate):
    assert fate_of(knowing(WRONG), entry(WRONG), [now]) is fate


@pytest.mark.parametrize(
    ("pinned", "is_this_library", "fate"),
    [
        (entry(WRONG, observed={"status": "ok"}), True, Fate.FIXED),
        (entry(WRONG, observed={"status": "ok"}, undefined=True), True, Fate.SKIPPED),
        (entry(WRONG, observed=None), True, Fate.SKIPPED),
        (entry(STRAY, observed={"status": "memory"}), True, Fate.SKIPPED),
        (entry(STRAY, observed=None), False, Fate.FIXED),
    ],
)
def test_the_same_library_has_not_fixed_what_shows_only_by_chance(pinned, is_this_library, fate):
    assert fate_of(knowing(pinned, is_this_library=is_this_library), pinned, [right()]) is fate


@pytest.mark.parametrize(("undefined", "expected"), [(True, symptom_of(WRONG)), (False, NEW)])
def test_a_pin_that_now_crashes(undefined, expected):
    pinned, now = entry(WRONG, undefined=undefined), dies("crash")
    assert verdict_beside_pin(knowing(pinned), pinned, now, now.divergences[0]) == expected


def test_a_fixed_pin_is_only_partly_fixed_while_another_case_shows_it():
    shown, gone = finding(WRONG, known=True), finding(CRASH)
    findings, pins = reconcile([shown], [pin(shown, Fate.FIXED), pin(gone, Fate.FIXED)])
    assert ([each.partly_fixed for each in findings], [each.id for each in pins]) == ([True], [CRASH])


def test_a_new_case_speaks_for_its_id_before_a_known_one():
    cases = [finding(WRONG).with_verdict(each) for each in (KNOWN, was(*RIGHT), symptom_of(STRAY))]
    (kept,), _ = settle(knowing(entry(WRONG, reason="Mine.", screened=True)), cases)
    assert (kept.standing, kept.reason, kept.screened) == (Standing.NEW, "Mine.", False)


@pytest.mark.parametrize(
    ("scope", "name", "first", "standing"),
    [
        (Scope(), WRONG, NEW, Standing.NEW),
        (Scope(["Tile"], {"Tile": ["rule"]}), WRONG, NEW, Standing.NEW),
        (Scope(["Range"]), WRONG, NEW, Standing.UNADOPTED),
        (Scope(["Tile"], {"Tile": ["other"]}), WRONG, NEW, Standing.UNADOPTED),
        (Scope(later_findings=[WRONG]), WRONG, NEW, Standing.UNADOPTED),
        (Scope(["Range"]), WRONG, was(*RIGHT), Standing.NEW),
        (Scope(), "Tile/avx512/crash", NEW, Standing.UNADOPTED),
        (Scope(rules={"Tile": ["avx512"]}), "Tile/avx512/crash", NEW, Standing.NEW),
    ],
)
def test_only_what_the_suite_could_not_have_reported_is_unadopted(scope, name, first, standing):
    (kept,), _ = settle(knowing(scope=scope), [finding(name).with_verdict(first)])
    assert (kept.standing, fails(kept, "")) == (standing, standing is Standing.NEW)


INVALID = {"status": "reject", "rule": "rule"}


@pytest.mark.parametrize(
    ("kind", "changes", "tier"),
    [
        ("wrong-shape", {"ordinary": True}, "ordinary"),
        ("memory", {"ordinary": True}, "ordinary"),
        ("wrong-shape", {}, "valid"),
        ("leak", {"ordinary": True}, "valid"),
        ("rejects-valid", {"ordinary": True}, "refused"),
        ("crash", {"expected": INVALID}, "unsafe"),
        ("accepts-invalid", {"expected": INVALID}, "unchecked"),
        ("unchecked", {"ordinary": True}, "unchecked"),
        ("crash", {"ordinary": True, "screened": True}, "screened"),
    ],
)
def test_a_tier(kind, changes, tier):
    assert tier_of(replace(finding(f"Tile/rule/{kind}"), **changes)).word == tier
