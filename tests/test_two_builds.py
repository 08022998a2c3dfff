"""The report of a failing run with two builds, in headless Chromium."""

import pytest
import support
from msgspec.structs import replace
from sample_runs import REFUSAL, finding, nnconform, oracle, pin, run, saved, success
from selenium.webdriver import Keys

from nnconform.core.results import Disagreement, Fold, OperatorRun
from nnconform.reports import html, repro

pytest_plugins = ["browser"]

HOST, ARM = oracle(baseline_machine="x86_64"), oracle("arm.so", machine="aarch64", baseline_machine="x86_64")


def on_both(each, **on_arm):
    return [each, replace(each, oracle=ARM.name, **on_arm)]


BINS = on_both(finding(ordinary=True, known=True, reason="Rounds down."), known=False, was=success(1, 98, 7))
BROKEN = on_both(finding("Glu/shape/wrong-shape", ordinary=True, was=success(1, 98, 257), was_right=True))
KNOWN = on_both(finding("Range/count/wrong-shape", known=True, reason="Counts in floats.", reach="wrong"))
HALF = finding("Crop/offset/crash", observed={"status": "crash"}, known=True, partly_fixed=True)
CHECKS = [
    finding("Tile/input-count/accepts-invalid", expected=REFUSAL, oracle=ARM.name),
    finding("Pad/input-count/accepts-invalid", expected=REFUSAL, known=True),
]
ONLY_ON_HOST = finding("Split/by-zero/crash", observed={"status": "crash"}, known=True)
RESULTS = run(
    *BINS,
    *BROKEN,
    *KNOWN,
    HALF,
    *CHECKS,
    ONLY_ON_HOST,
    oracles=[HOST, ARM],
    operators=[
        OperatorRun(oracle=HOST.name, op="Range", cases=50, comparisons=700, rules={"shape": 50, "count": 0}),
        OperatorRun(oracle=HOST.name, op="Squeeze", cases=50, rules={"shape": 50}),
    ],
    comparisons=700,
    pins=[pin(ONLY_ON_HOST, "fixed", oracle=ARM.name), pin(finding("Glu/axis/crash"), "fixed")],
    folded=[Fold(oracle=HOST.name, id="Split/shape/crash", into=ONLY_ON_HOST.id)],
    disagreements=[
        Disagreement(
            op="Split",
            rule="shape",
            case=ONLY_ON_HOST.case,
            expected=success(2),
            observed={HOST.name: {"status": "crash"}, ARM.name: success(2)},
            shows={HOST.name: ["Split/shape/crash"], ARM.name: []},
        )
    ],
    gaps=["No case of Conv2d ran on arm.so. Raise --time or --cases, or choose operators with --op."],
    notes=["A worker died."] * 5,
)
TEXT = html.render(RESULTS)


def row(each):
    return f"[id='{each.id}']"


@pytest.mark.parametrize(("state", "count"), [("new", 3), ("known", 4), ("partly-fixed", 1)])
def test_a_tile_leads_to_as_many_rows(page, state, count):
    page.open(TEXT)
    assert page.one(f".tiles .{state} b").text == str(count)
    assert "3 new findings, from 3 causes." in page.one("header").text
    page.click(f".tiles .{state}")
    assert len(page.listed()) == count


def test_known_findings_carry_no_count_of_new_ones(page):
    page.open(TEXT, "?state=known")
    assert page.shown("#findings summary .badge.new") == []
    page.choose("oracle", HOST.name)
    assert BINS[0].id in page.listed()
    assert page.shown("#findings summary .badge.new") == []
    assert page.shown(f"{row(BINS[0])} .build") == ["x86_64: known"]
    page.click("#clear")
    assert page.shown(".tier > summary .badge") == ["2 new", "1 new"]


def test_a_new_finding_says_what_the_old_library_did(page):
    page.open(TEXT, f"#{BROKEN[0].id}")
    assert page.shown(f"{row(BROKEN[0])} .alert") == ["The baseline's library gets this case right."]
    page.click(f"{row(BINS[0])} > summary")
    (said,) = page.shown(f"{row(BINS[0])} .alert")
    assert said.endswith("answers this case otherwise. The baseline lists this id as: Rounds down.")


def test_another_machines_baseline_is_named_and_fixes_nothing(page):
    page.open(TEXT)
    assert "arm.so is built for aarch64, but its baseline is for x86_64" in page.shown(".alert")[1]
    assert page.one(".tiles .fixed b").text == "1"
    assert page.texts("[id='pins:fixed'] .id") == ["Glu/axis/crash"]
    assert page.texts("[id='pins:other-machine'] .id") == [ONLY_ON_HOST.id]


def test_a_disagreement_marks_the_wrong_side_and_leads_to_its_finding(page):
    page.open(TEXT, "#disagreements")
    assert page.texts("#disagreements .bad dt") == ["lib.so wrong"]
    assert page.texts("#disagreements .good dt") == ["arm.so allowed"]
    page.click("#disagreements .bad a")
    assert page.one(".finding[open]").get_attribute("id") == ONLY_ON_HOST.id
    assert page.reproducer()


def test_a_rule_that_only_its_pin_showed_is_reached(page):
    page.open(TEXT, f"#{KNOWN[0].id}")
    page.click(".finding[open] .links a")
    shown = page.one(".operator[open]").text
    assert "2 of 2 rules" in shown
    assert "Reached by stored cases\ncount" in shown
    assert "Never reached" not in shown


def test_a_shared_link_has_the_chosen_builds_reproducer(page, tmp_path):
    host_bins = replace(BINS[0], known=False)
    results = replace(RESULTS, findings=[host_bins, replace(host_bins, oracle=ARM.name)])
    on_host, on_arm = (repro.render(*each, "c") for each in zip(results.findings, (HOST, ARM), strict=True))
    page.open(html.render(results), f"#{host_bins.id}")
    first = page.reproducer()
    page.one(".finding[open] select").send_keys(Keys.DOWN)
    (other,) = {on_host, on_arm} - {first}
    page.wait_for(lambda: page.reproducer() == other)
    link = page.one(".share").get_attribute("href")
    assert link == page.browser.current_url
    page.browser.get("about:blank")
    page.browser.get(link)
    assert page.reproducer() == other
    assert nnconform("repro", link, f"--from={saved(tmp_path / 'run', results)}").stdout == other


def test_a_closed_row_and_a_card_name_the_fault_and_the_builds(page):
    page.open(TEXT)
    fault = "Gives float32[1, 98, 129]; expected float32[1, 98, 257]."
    for holder in (f"{row(BINS[0])} > summary", ".worst li:first-child"):
        assert fault in page.one(holder).text
        assert page.texts(f"{holder} .build") == ["aarch64: new", "x86_64: known"]
    assert "What " not in page.one("#worst").text
    assert page.texts(".cause > summary .build") == ["aarch64", "x86_64"]


@pytest.mark.parametrize("section", ["findings", "fixed", "disagreements", "operators", "evidence"])
def test_tab_goes_on_in_the_section_that_a_link_led_to(page, section):
    page.open(TEXT)
    page.click(f"nav a[href='#{section}']")
    page.press(Keys.TAB)
    assert page.has_focus_in(f"#{section}")


@pytest.mark.parametrize(("width", "height"), [(390, 664), (1366, 657)])
def test_the_first_screen_has_the_whole_navigation_and_the_worst_fault(page, width, height):
    page.open(TEXT, width=width, height=height)
    assert len(page.all("nav a")) == 6
    assert all(map(page.is_on_screen, [*page.all("nav a"), page.one(".worst .fault")]))
    page.open_everything()
    assert not page.scrolls_sideways()


def test_the_search_finds_an_operator_without_findings_and_no_label(page):
    page.open(TEXT)
    page.press("/", "squeeze")
    assert [text.split("\n")[:2] for text in page.shown("#operator-hits a")] == [["Squeeze", "conforming"]]
    page.click("#operator-hits a")
    assert page.one(".operator[open]").get_attribute("id") == "op:Squeeze"
    for label in ("link", "evidence", "observed"):
        page.click("#clear")
        page.press("/", label)
        assert (page.listed(), page.shown("#operator-hits a")) == ([], [])


def test_a_run_without_findings_can_be_searched(page):
    page.open(html.render(run()))
    page.press("/", "range")
    assert len(page.shown("#operator-hits a")) == 1


def test_the_operator_menu_is_searched_and_closes_when_the_focus_leaves(page):
    page.open(TEXT)
    page.click(".menu:has([name=op]) summary")
    page.wait_for(lambda: page.has_focus_in(".menu [type=search]"))
    page.press("til")
    assert page.shown(".menu[open] label") == ["Tile"]
    page.press(Keys.TAB, Keys.SPACE)
    assert page.listed() == [CHECKS[0].id]
    page.press(Keys.TAB)
    assert page.all(".menu[open]") == []


def test_a_menu_stays_open_under_the_mouse(page):
    page.open(TEXT, "#findings")
    page.one(".menu:has([name=kind]) summary").click()
    page.one(".menu[open] label").click()
    assert set(page.listed()) == {HALF.id, ONLY_ON_HOST.id}
    page.one(".menu[open] summary").click()
    assert page.all(".menu[open]") == []


def test_reach_comparisons_and_half_fixes_are_shown(page):
    page.open(TEXT)
    assert "100 cases and 700 comparisons" in page.one("header").text
    assert "700 mutants ran on both libraries" in page.one("#evidence").text
    page.choose("reach", "wrong")
    assert page.listed() == [KNOWN[0].id]
    assert page.shown("#findings .tag") == ["wrong in Lite"]
    page.click(".tiles .partly-fixed")
    assert page.shown("#findings .tag") == ["partly fixed"]


def test_the_release_for_arm_against_the_baseline_for_x86_64(page, tmp_path):
    support.need_tools("qemu-aarch64")
    support.need_release("aarch64")
    builds = ["--oracle=mindspore==2.10.0", "--oracle=mindspore==2.10.0@aarch64"]
    options = ["--op=kernel.FloorDiv", "--op=Range", "--cases=500", "--seed=1", "-n1", f"--report={tmp_path}"]
    done = support.nnconform("fuzz", *builds, "--baseline=mindspore==2.10.0", *options)
    assert done.returncode == 1, done.stdout + done.stderr
    page.open((tmp_path / "index.html").read_text())
    assert "its baseline is for x86_64" in page.one(".alert").text
    assert "kernel.FloorDiv/least-by-minus-1/crash" in page.texts("[id='pins:other-machine'] .id")
    assert page.all(".tiles :is(.fixed, .partly-fixed)") == []
    assert "mindspore==2.10.0 wrong" in page.texts("#disagreements .bad dt")
    page.click(".tiles .new")
    assert len(page.listed()) == int(page.one(".tiles .new b").text)
    page.open_everything()
    assert "The baseline's library gets this case right." in page.shown(".finding .alert")
