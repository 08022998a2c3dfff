"""How `make authority` judges, with a stand-in for MindSpore."""

from fnmatch import fnmatchcase

from authority.comparing import Settlement, compare, draw_cases, read_settlements
from authority.replies import BROKEN, CRASHED, REFUSED, SHAPES

from nnconform.domains import find_operator

GLU = find_operator("Glu")
CASES = list(draw_cases(GLU, 300, 0))


def like_the_spec(case):
    expected = GLU.expect(case)
    return (SHAPES, [expected.outputs[0].shape]) if expected.status == "ok" else (REFUSED, "no")


def unexplained(result):
    return {each.id for each in result.unexplained}


def test_agreement_confirms_the_refusal_rules():
    result = compare(GLU, CASES, like_the_spec, [])
    assert not result.unexplained
    assert result.confirmed == {"odd-dim", "axis-out-of-range"}


def test_one_acceptance_is_a_disagreement_and_confirms_nothing():
    odd = next(case for case, expected in CASES if expected.rule == "odd-dim" and case.inputs[0].size < 1000)
    result = compare(GLU, CASES, lambda case: (SHAPES, [(1,)]) if case is odd else like_the_spec(case), [])
    assert unexplained(result) == {"Glu/odd-dim/accepts"}
    assert result.confirmed == {"axis-out-of-range"}


def test_another_shape_is_a_disagreement():
    assert "Glu/shape/differs" in unexplained(compare(GLU, CASES, lambda case: (SHAPES, [(0,) * 9]), []))


def test_neither_a_crash_nor_our_own_error_is_a_refusal():
    crashed, broken = (compare(GLU, CASES, lambda _, kind=kind: (kind, ""), []) for kind in (CRASHED, BROKEN))
    assert crashed.crashes
    assert not crashed.confirmed | broken.confirmed
    assert "Glu/odd-dim/broken" in unexplained(broken)


def test_a_reason_excuses_only_its_message_which_then_confirms_nothing():
    settlements = [Settlement(["Glu/*/refuses"], "A limit.", "too deep")]
    limited = compare(GLU, CASES, lambda case: (REFUSED, "too deep"), settlements)
    assert not limited.unexplained
    assert not limited.confirmed
    assert "Glu/shape/refuses" in unexplained(compare(GLU, CASES, lambda case: (REFUSED, "no"), settlements))


def test_settlements_name_rules_that_exist():
    for settlement in read_settlements():
        assert settlement.reason.endswith(".")
        for name, rule, verdict in (each.split("/") for each in settlement.ids):
            assert any(fnmatchcase(each, rule) for each in find_operator(name).rules), (name, rule)
            assert verdict in ("accepts", "refuses", "differs")
            assert settlement.answer or verdict != "refuses"
