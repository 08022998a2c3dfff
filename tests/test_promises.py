"""What was stored with commit 6f912e3 or d14c651 opens whole, and an unchanged library still passes."""

import dataclasses
import json
import shutil
from pathlib import Path

import pytest
import rule_order
from support import DATA, ids, need_release, nnconform, results_in

from nnconform.core.divergence import KINDS
from nnconform.domains import domain_of, find_operator, operators
from nnconform.files import baseline, migrations
from nnconform.files.cases import read_cases
from nnconform.files.corpus import read_corpus
from nnconform.files.migrations import current_id, withdrawal
from nnconform.files.store import load_results

RELEASE = "--oracle=mindspore==2.10.0"


@pytest.fixture(params=["format_1", "format_2"])
def stored(tmp_path, request):
    return shutil.copytree(DATA / request.param, tmp_path / "stored")


def stored_ids(stored):
    return {finding["id"] for finding in results_in(stored / "run")["findings"]}


def op_options(stored):
    return [f"--op={op}" for op in {each.partition("/")[0] for each in stored_ids(stored)}]


def is_kept(stored_value, value):
    """Whether all that was stored is there. A later release may add fields."""
    if isinstance(stored_value, dict):
        return all(name in value and is_kept(each, value[name]) for name, each in stored_value.items())
    if isinstance(stored_value, list):
        return len(stored_value) == len(value) and all(map(is_kept, stored_value, value))
    return stored_value == value


def test_stored_cases_open_whole(stored):
    need_release()
    lines = [json.loads(line) for line in (stored / "cases.jsonl").read_text().splitlines()]
    lines = [{name: value for name, value in line.items() if name != "note"} for line in lines]
    assert is_kept(lines, [case.to_json() for _, case in read_cases(stored / "cases.jsonl")])
    done = nnconform("check", stored / "cases.jsonl", "--json")
    assert (done.returncode, len(done.stdout.splitlines())) == (1, len(lines))


def test_a_stored_corpus_is_replayed_whole(stored):
    need_release()
    files = list((stored / "corpus").iterdir())
    assert len(read_corpus(stored / "corpus")) == len(files)
    options = [RELEASE, *op_options(stored), "--cases=1", "-n1", "--corpus=corpus"]
    assert nnconform("fuzz", *options, "--report=now", cwd=stored).returncode == 0
    assert results_in(stored / "now")["cases"] == len(files) + len(op_options(stored))


@pytest.mark.parametrize("source", ["baseline.json", "run", "run/results.json"])
def test_a_stored_baseline_accounts_for_every_id(stored, source):
    need_release()
    options = [RELEASE, *op_options(stored), "--cases=1", "--seed=1", "-n1"]
    done = nnconform("fuzz", *options, f"--baseline={source}", "--report=now", cwd=stored)
    now = results_in(stored / "now")
    withdrawn = {pin["id"] for pin in now["pins"] if pin["state"] == "withdrawn"}
    assert done.returncode == 0, done.stdout
    assert ids(now, known=True) | withdrawn == {current_id(each) for each in stored_ids(stored)}


def test_updating_a_stored_baseline_keeps_every_entry_and_reason(stored):
    before = baseline.read(stored / "baseline.json").entries
    assert nnconform("baseline", "run", "--output=baseline.json", cwd=stored).returncode == 0
    assert baseline.read(stored / "baseline.json").entries == before
    assert len(before) == len(stored_ids(stored))
    assert all(entry.reason for entry in before)


def test_stored_results_open_whole_in_every_command(stored):
    assert nnconform("merge", "run", "--report=merged", cwd=stored).returncode == 1
    was, merged = results_in(stored / "run"), results_in(stored / "merged")
    assert is_kept(was["findings"], merged["findings"])
    assert is_kept(was["operators"], merged["operators"])
    assert len(load_results(stored / "run").findings) == len(stored_ids(stored))
    finding = "Tile/empty-input/rejects-valid"
    for command in [
        *(["report", "run", f"--format={form}"] for form in ("html", "sarif", "markdown")),
        *(
            ["repro", finding, "--from=run", f"--format={form}"]
            for form in ("c", "gtest", "case", "markdown")
        ),
        ["diff", "run", "merged", "--html=diff.html"],
    ]:
        done = nnconform(*command, cwd=stored)
        assert (done.returncode, done.stderr, bool(done.stdout)) == (0, "", True), command


def test_every_released_rule_is_still_there_or_migrated():
    released = json.loads((DATA / "format_1" / "rules.json").read_text())
    of_format_2 = json.loads(Path(migrations.__file__).with_name("old_scopes.json").read_text())["rules"]
    lost = []
    for name, rules in (*released.items(), *of_format_2.items()):
        op, domain = find_operator(name), domain_of(name)
        present = {*op.rules, *(rule for shared in domain.shared_rules.values() for rule in shared)}
        for finding_id in (f"{name}/{rule}/{kind}" for rule in rules.split() for kind in KINDS):
            if not withdrawal(finding_id) and current_id(finding_id).split("/")[1] not in present:
                lost.append(finding_id)
    assert lost == []


def test_no_spec_has_changed_which_rule_names_a_finding():
    """If that is meant, migrate the ids and run `python tests/rule_order.py`."""
    recorded = json.loads(rule_order.RECORD.read_text())
    assert set(recorded) == set(operators()), "run `python tests/rule_order.py`"
    changes = {name: rule_order.swapped(find_operator(name), order) for name, order in recorded.items()}
    assert {name: each for name, each in changes.items() if each} == {}


def test_two_swapped_lines_of_a_spec_are_noticed():
    def spec(first, second):
        def apply(call):
            call.require(first, True)
            call.require(second, True)
            return call.inputs[:1]

        return dataclasses.replace(find_operator("Tile"), spec=apply)

    recorded = {"refusals": rule_order.as_chains(rule_order.asked_before(spec("a", "b"))["refusals"])}
    assert rule_order.swapped(spec("a", "b"), recorded) == []
    assert rule_order.swapped(spec("b", "a"), recorded) == ["b is now asked before a"]


def test_a_stored_baseline_stays_green_on_newer_operators_until_it_adopts_them(tmp_path):
    need_release()
    stored = shutil.copytree(DATA / "format_1", tmp_path / "stored")
    options = [RELEASE, "--op=kernel.FloorDiv", "--cases=200", "--seed=1", "-n1", "--report=now"]
    done = nnconform("fuzz", *options, "--baseline=baseline.json", cwd=stored)
    found = results_in(stored / "now")["findings"]
    assert (done.returncode, {each["unadopted"] for each in found}) == (0, {True})

    (adopt,) = [
        line.partition(": nnconform ")[2] for line in done.stdout.splitlines() if "adopt those" in line
    ]
    assert nnconform(*adopt.split(), cwd=stored).returncode == 0
    adopted = baseline.read(stored / "baseline.json")
    assert {each["id"] for each in found} <= {entry.id for entry in adopted.entries}
    assert "kernel.FloorDiv" in adopted.scope.operators
    assert "kernel.TileFusion" not in adopted.scope.operators


def test_a_stored_baseline_adopts_newer_rules_only_for_the_operators_that_were_run(tmp_path):
    need_release()
    stored = shutil.copytree(DATA / "format_2", tmp_path / "stored")
    leak = "kernel.{}/release/leak".format
    scope = baseline.read(stored / "baseline.json").scope
    assert scope.includes("kernel.TileFusion/values/crash")
    assert not scope.includes(leak("TileFusion"))
    options = [RELEASE, "--op=kernel.TileFusion", "--cases=20", "--seed=1", "-n1", "--report=now"]
    assert nnconform("fuzz", *options, "--baseline=baseline.json", cwd=stored).returncode == 0
    nnconform("baseline", "now", "--output=baseline.json", cwd=stored)
    scope = baseline.read(stored / "baseline.json").scope
    assert (scope.includes(leak("TileFusion")), scope.includes(leak("FloorDiv"))) == (True, False)


def test_a_convention_of_nnacl_withdraws_no_id_of_another_domain():
    assert withdrawal("Shape/output-count/accepts-invalid")
    assert not withdrawal("nnrt.Shape/output-count/accepts-invalid")
