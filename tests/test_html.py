"""The HTML report, in headless Chromium."""

import zipfile

import pytest
from msgspec.structs import replace
from sample_runs import HOSTILE, REFUSAL, WRONG_ELEMENTS, finding, oracle, pin, release_run, run, success
from selenium.webdriver import Keys

from nnconform.core.results import Disagreement, Example, FileCoverage, Fold, Location, OperatorRun
from nnconform.domains import presenter_of
from nnconform.domains.shape.marking import marked_answers
from nnconform.reports import html, repro
from nnconform.reports.diff import compare
from nnconform.reports.ranking import by_harm

pytest_plugins = ["browser"]

WORST = finding(ordinary=True, known=True, reason="Rounds down.")
ON_ARM = replace(WORST, oracle="arm.so", known=False)
HUGE = finding("Range/count-above-2^24/wrong-shape", known=True)
CRASH = finding("Tile/null-argument/crash", expected=REFUSAL, observed={"status": "crash"}, known=True)
UNCHECKED = finding("Tile/input-count/accepts-invalid", expected=REFUSAL)
SCREENED = finding(
    "Tile/rank/memory", observed={"status": "memory"}, screened=True, known=True, ordinary=True
)
RESULTS = run(
    *(SCREENED, UNCHECKED, CRASH, HUGE, WORST, ON_ARM),
    oracles=[oracle(absent=["Pad"]), oracle("arm.so", untested={"Pad": "its header is missing"})],
    pins=[pin(finding("Glu/axis-0/wrong-shape"), "fixed"), pin(finding("Pad/shape/crash"), "skipped")],
)


def test_ranking():
    refused = finding("Tile/shape/rejects-valid", observed={"status": "reject", "code": 1}, ordinary=True)
    order = [WORST, HUGE, refused, CRASH, UNCHECKED, SCREENED]
    assert by_harm(reversed(order)) == order


@pytest.mark.parametrize(
    ("expected", "observed", "marked"),
    [
        (success(2, 3), success(2, 4), "float32[2, <mark>4</mark>]"),
        (success(2, 3), success(6), "float32<mark>[6]</mark>"),
        (success(2), success(2, dtypes=["float"]), "float[2]"),
        (success(2, formats=["NCHW"]), success(2), "float32[2] <mark>NHWC</mark>"),
        (success(2, data=[[1, 2]]), success(2, data=[[1, 3]]), "float32[2] = [1, <mark>3</mark>]"),
        (success(params={"a": [1]}), success(params={"a": [2, 0]}), "float32[], a=[<mark>2</mark>]"),
        (REFUSAL, success(*[1] * 8, -7777, params={"a": 1}), "float32[1, 1, 1, 1, 1, 1, 1, 1, and more]"),
        (success(2, 3), success(-7777), "float32<mark>[never written]</mark>"),
        (success(2), success(-7777), "float32[<mark>never written</mark>]"),
        (
            success(2, choices=[{"part": "shapes", "output": 0, "index": 0, "or": [3]}]),
            success(3),
            "float32[3]",
        ),
    ],
)
def test_only_wrong_parts_are_marked(expected, observed, marked):
    assert marked_answers(expected, observed)[1] == marked


@pytest.mark.parametrize("script", [True, False])
def test_first_screen(page, script):
    page.open(html.render(RESULTS), script=script)
    assert page.texts("h1") == ["Failed"]
    assert "2 new findings, from 2 causes." in page.one("header").text
    assert page.texts(".tiles a") == ["2\nnew", "3\nknown", "1\nfixed"]
    assert page.texts("#causes tr")[:2] == ["Harm new shape", "Wrong on ordinary input 1 1"]
    assert page.texts("#causes .new") == ["1", "1", "2"]
    assert "the baseline lists" in page.one(".legend").text
    assert page.texts(".worst .id")[:3] == [WORST.id, UNCHECKED.id, HUGE.id]
    assert page.texts(".worst li:first-child mark") == ["257", "129"]
    assert page.one(".worst li").rect["y"] < 600
    assert page.one("#filters").is_displayed() == script


def test_a_count_of_causes_leads_to_as_many_rows(page):
    alike = [finding(f"{op}/input-count/accepts-invalid", expected=REFUSAL) for op in ("Tile", "Pad", "Glu")]
    case = {"op": "nnrt.DepthToSpace", "tensors": [], "inputs": [], "outputs": []}
    answers = {"expected": REFUSAL, "observed": {"status": "ok", "code": 0}}
    builder = finding("nnrt.DepthToSpace/input-count/accepts-invalid", case=case, **answers)
    page.open(html.render(run(*alike, builder, WORST)))
    assert page.texts("#causes thead th")[1:] == ["new", "shape", "nnrt", "all"]
    assert page.texts("#causes tbody tr:last-child a") == ["2", "1", "1", "2"]
    page.click("#causes tbody tr:last-child a:not(.new)")
    assert page.texts("#UNCHECKED > summary .count") == ["1 of 2 causes"]
    assert page.texts(".cause > summary .gist") == ["3 findings in Glu, Pad, Tile."]
    assert set(page.listed()) == {WORST.id, *(each.id for each in alike)}


def test_what_did_not_run_is_no_pass(page):
    page.open(html.render(RESULTS))
    assert [text.split("\n") for text in page.texts(".operator")] == [
        ["AudioSpectrogram", "1 known", "1 new"],
        ["Pad", "absent", "untested"],
        ["Range", "1 known", "untested", "1 of 2 rules"],
        ["Tile", "1 new, 2 known", "untested"],
    ]
    page.click(".standings li:last-child a[href='#untested']")
    assert "Pad: its header is missing" in page.one("#untested").text
    assert "Range/rare" in page.one("#untested").text
    no_spec = [oracle(), oracle("arm.so", untested={"Foo": "it has no spec"})]
    page.open(html.render(run(oracles=no_spec)))
    assert page.texts(".operator")[0].split("\n") == ["Foo", "absent", "untested"]
    page.open(html.render(run(complete=False, gaps=["Pad ran no case."], notes=["A worker died."])))
    assert page.texts("h1.unsure") == ["Not a pass"]
    assert page.texts("main .alert")[1:] == ["Pad ran no case.", "A worker died."]


def test_operators_that_were_left_out_are_named(page):
    page.open(html.render(run(left_out=["Pad", "Tile"])))
    assert page.texts("h1.unsure") == ["Passed for Range only"]
    assert page.texts("main .alert") == ["This run left out 2 other operators: Pad, Tile."]


def test_a_finding_and_its_evidence_lead_to_each_other(page):
    met = {"dtypes": ["int32"], "ranks": [0, 1], "sizes": [0, 1, 2, 9], "rules": {"shape": 60, "rare": 0}}
    tested = OperatorRun(oracle="lib.so", op="Range", cases=100, valid=60, **met)
    page.open(html.render(replace(RESULTS, operators=[tested])), f"#{HUGE.id}")
    page.click(".finding[open] .links a")
    shown = page.one(".operator[open]").text
    for part in ("60% valid", "int32", "0, 1", "0 to 3, 256 to 511", "shape (60)", "Never reached\nrare"):
        assert part in shown
    page.click(".operator[open] a")
    assert page.listed() == [HUGE.id]


def test_search_and_filters(page):
    page.open(html.render(RESULTS))
    page.press("/", "ROUNDS 400")
    assert page.listed() == [WORST.id]
    for choices, wanted in [
        ([("op", "Tile")], [CRASH, UNCHECKED, SCREENED]),
        ([("op", "Range"), ("op", "Tile")], [HUGE, CRASH, UNCHECKED, SCREENED]),
        ([("kind", "wrong-shape")], [WORST, HUGE]),
        ([("oracle", "arm.so")], [WORST]),
        ([("oracle", "lib.so"), ("state", "new")], [UNCHECKED]),
        ([("state", "screened")], [SCREENED]),
    ]:
        page.click("#clear")
        for name, choice in choices:
            page.choose(name, choice)
        assert page.listed() == [each.id for each in wanted]
    page.click("#causes a[href$='#UNSAFE']")
    assert CRASH.id in page.listed()
    page.choose("op", "Range")
    page.click(".worst a")
    assert page.one(".finding[open]").is_displayed()


def test_filters_outlast_a_reload_a_shared_address_and_back(page):
    page.open(html.render(RESULTS))
    page.choose("op", "Tile")
    page.press("/", "null")
    address, browser = page.browser.current_url, page.browser
    for leave, come_back in [
        (False, browser.refresh),
        (True, browser.back),
        (True, lambda: browser.get(address)),
    ]:
        if leave:
            browser.get("about:blank")
        come_back()
        assert page.listed() == [CRASH.id]
        assert page.texts(".menu:has([value=Tile]:checked) b") == ["Tile"]
        assert page.one("[name=text]").get_property("value") == "null"
    page.click(".tiles .new")
    assert page.listed() == [WORST.id, UNCHECKED.id]
    browser.back()
    page.wait_for(lambda: page.listed() == [CRASH.id])


def test_filtering_down_to_nothing_says_so(page):
    page.open(html.render(RESULTS), "?text=nowhere#findings")
    assert page.listed() == []
    assert page.texts("output") == ["No findings match."]
    assert page.evaluate("document.getElementById('fixed').getBoundingClientRect().top") > 700


def test_the_address_is_that_of_the_finding_opened_last(page):
    page.open(html.render(RESULTS), "#Range/count-above-2%5E24/wrong-shape")
    assert page.one(".finding[open]").get_attribute("id") == HUGE.id
    assert page.one(".finding[open] .links a + a").get_attribute("href") == page.browser.current_url
    page.click(f"[id='{WORST.id}'] > summary")
    assert page.browser.current_url.endswith(f"#{WORST.id}")
    page.click(f"[id='{WORST.id}'] > summary")
    assert page.browser.current_url.endswith("#findings")


@pytest.mark.parametrize("name", ["Tile/gone/crash", "100%"])
def test_a_link_to_nothing_gets_a_message(page, name):
    page.open(html.render(RESULTS), f"#{name}")
    assert name in page.one("#message").text


def test_a_link_to_a_pin_opens_its_row(page):
    page.open(html.render(RESULTS), "#Pad/shape/crash")
    assert page.one(".row[data-id^=Pad]").is_displayed()
    assert not page.one("#message").is_displayed()


def test_the_reproducer_is_for_the_chosen_build(page):
    on = {each.name: each for each in RESULTS.oracles}
    page.open(html.render(RESULTS), f"?oracle=lib.so#{WORST.id}")
    assert page.reproducer() == repro.render(WORST, on["lib.so"], "c")
    page.choose("oracle", "arm.so")
    page.choose("oracle", "lib.so")
    page.wait_for(lambda: page.reproducer() == repro.render(ON_ARM, on["arm.so"], "c"))


def test_a_reproducer_is_copied_by_keyboard(page):
    page.open(html.render(RESULTS), f"#{WORST.id}")
    assert page.reproducer() == repro.render(ON_ARM, RESULTS.oracles[1], "c")
    page.press(Keys.TAB * 6, Keys.ENTER, Keys.TAB, Keys.DOWN)
    wanted = repro.render(WORST, RESULTS.oracles[0], "case")
    page.wait_for(lambda: page.reproducer() == wanted)
    page.click(".copy")
    page.wait_for(lambda: page.texts(".copy") == ["Copied"])
    page.one("[name=text]").send_keys(Keys.CONTROL, "v")
    assert page.one("[name=text]").get_property("value") == wanted.strip()


def test_wrong_elements_are_drawn_beside_the_first_values(page):
    each = finding(observed=success(3, 4, wrong=WRONG_ELEMENTS))
    page.open(html.render(run(each)), f"#{each.id}")
    box = "(({x, y, width, height}) => [x, y, width, height])(document.querySelector('path.%s').getBBox())"
    assert page.evaluate(box % "wrong") == [2, 1, 2, 1]
    assert page.evaluate(box % "unwritten") == [0, 2, 4, 1]
    assert page.texts(".elements tbody tr") == ["[1, 2] 3.5 nan", "[2, 0] 1 never written"]
    assert page.texts(".key") == ["2 wrong", "4 never written"]


def test_a_tall_output_is_no_sliver(page):
    grid = {"rows": ["."] * 24 + ["x"] * 8, "row_axes": [0], "column_axes": [1], "cell": [254, 1]}
    each = finding(observed=success(8100, 1, wrong=WRONG_ELEMENTS | {"grid": grid}))
    page.open(html.render(run(each)), f"#{each.id}")
    assert page.one(".elements svg").rect["width"] > 90


def kernel_finding(name, dtype, right, seen, **more):
    outputs = {"status": "ok", "shapes": [[2, 2]], "dtypes": [dtype]}
    operand = {"dtype": "float32", "shape": [2, 2], "data": [1.0] * 4}
    case = {"op": name.partition("/")[0], "params": {}, "inputs": [operand, operand]}
    expected = outputs | {"rule": "values", "data": [right]}
    return finding(name, case=case, expected=expected, observed=outputs | {"code": 0, "data": [seen], **more})


def test_bools_that_are_not_1_are_drawn(page, monkeypatch):
    monkeypatch.setattr(repro, "render_all", lambda *_: {"c": "int main"})
    each = kernel_finding("kernel.Equal/true-is-1/wrong-value", "bool", [True] * 4, [True, True, 255, 255])
    page.open(html.render(run(each)), f"#{each.id}")
    assert page.one("path.wrong[d^='M0 1H2']").is_displayed()
    assert page.texts(".elements tbody tr") == ["[1, 0] true 255", "[1, 1] true 255"]
    assert page.texts(".finding dd mark") == ["true", "true", "255", "255"]


def test_a_kernels_wrong_values_are_marked():
    wrong = WRONG_ELEMENTS | {"shape": [2, 2], "grid": WRONG_ELEMENTS["grid"] | {"rows": [".x", "u."]}}
    each = kernel_finding(
        "kernel.Add/values/wrong-value", "float32", [2.0] * 4, [2.0, 0.5, None, 2.0], wrong=wrong
    )
    right, seen = presenter_of(each.op).marked_answers(each.expected, each.observed)
    assert right == "float32[2, 2] = [2, <mark>2</mark>, <mark>2</mark>, 2]"
    assert seen.startswith("float32[2, 2] = [2, <mark>0.5</mark>, <mark>unwritten</mark>, 2]")


def test_a_top_tier_finding_has_its_reproducers_however_large(page):
    large = WORST.case | {"inputs": [{"shape": [16000, 1], "data": [0.5] * 16000}]}
    page.open(html.render(run(replace(WORST, case=large), replace(HUGE, case=large))), f"#{WORST.id}")
    assert "int main" in page.reproducer()
    assert "too large" in page.one(f"[id='{HUGE.id}'] .repro").get_property("textContent")


def test_a_model_is_saved_as_a_zip_file(page, monkeypatch, tmp_path):
    files = {"model.ms": bytes(range(256)), "input0.bin": b"\0\0\x80?"}
    monkeypatch.setattr(type(presenter_of(WORST.op)), "model_files", lambda *_: files)
    page.open(html.render(run(WORST)), f"#{WORST.id}")
    page.browser.execute_cdp_cmd(
        "Page.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)}
    )
    page.reproducer()
    page.click("[value=ms]")
    page.wait_for(lambda: "--format=ms" in page.reproducer())
    page.click(".save")
    page.wait_for(lambda: zipfile.is_zipfile(tmp_path / "model.zip"))
    with zipfile.ZipFile(tmp_path / "model.zip") as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == files


def test_all_that_a_run_knows_is_shown(page):
    said = {"symptom_of": "Pad/a/memory", "workaround": "Use 512.", "upstream_test": "Spectrogram0"}
    said |= {"cause": "Log2Ceil", "screened": True, "screened_because": "The converter folds it."}
    changed = finding(
        was=success(1, 98, 7), earlier_cases=[HUGE.case], consequence="memory", end_to_end=True, **said
    )
    results = run(
        *(changed, replace(CRASH, known=False, unadopted=True), HUGE),
        oracles=[oracle(baseline="b.json", baseline_oracle="old.so", edges=[(0.5, 40), (1.0, 1234)])],
        pins=[pin(UNCHECKED, "withdrawn", reason="The schema allows it.")],
        folded=[Fold(oracle="lib.so", id="Range/shape/unstable", into=HUGE.id)],
        shards=[(2, 4)],
    )
    page.open(html.render(results))
    page.open_everything()
    assert page.texts("#unadopted .id") == [CRASH.id]
    assert page.texts("#SCREENED .answers dd") == [f"float32[1, 98, {bins}]" for bins in (257, 7, 129)]
    shown = page.one("main").text
    for part in (
        *(text for text in said.values() if text is not True),
        *("outside its buffers", "from a model file", "First, in the same process\nRange("),
        *("nnconform baseline REPORT --output=BASELINE", "also run on old.so", "The schema allows it."),
        *("The last of 1,234 was first met after 1 s", f"Range/shape/unstable into {HUGE.id}", "shard 2/4"),
    ):
        assert part in shown


def test_text_stays_text(page):
    case = {"op": HOSTILE, "params": {HOSTILE: HOSTILE}, "inputs": [{"shape": [1], "dtype": HOSTILE}]}
    wrong = success(HOSTILE, dtypes=[HOSTILE])
    texts = dict.fromkeys(("oracle", "reason", "statement", "authority"), HOSTILE)
    each = finding(**texts, case=case, was=wrong, location=Location(HOSTILE, HOSTILE, HOSTILE, 7))
    each = replace(
        each,
        id=HOSTILE,
        op=HOSTILE,
        typical=Example(case, success(1), wrong),
        also_under=[HOSTILE],
        cause=HOSTILE,
        workaround=HOSTILE,
    )
    file = FileCoverage(file=HOSTILE, lines=9, lines_missed=[4], branches=2, branches_missed=[(5, 0)])
    record = oracle(HOSTILE, baseline=HOSTILE, untested={f"{HOSTILE}2": HOSTILE}, coverage=[file])
    disagreement = Disagreement(
        op=HOSTILE, rule=HOSTILE, case=case, expected=wrong, observed={HOSTILE: wrong}
    )
    results = run(
        each,
        oracles=[record],
        notes=[HOSTILE],
        gaps=[HOSTILE],
        left_out=[HOSTILE],
        pins=[pin(each, "fixed")],
        disagreements=[disagreement],
    )
    for text in (html.render_comparison(compare(run(), results)), html.render(results)):
        page.open(text, width=360)
        page.open_everything()
        assert not page.all("img")
        assert not page.scrolls_sideways()
        shown = page.one("main").text
        assert shown.count('<img src=x onerror="document.title=1">') > 10
        assert "\u202e" not in shown
        assert ":7 in </script>" in shown
        assert "with a sanitizer's report: </script>" in shown
        assert "answers this case otherwise" in shown
    assert "8/9 1/2 Lines 4. Branches on lines 5." in shown
    assert "Where the builds disagree" in shown
    page.click(".worst a")
    assert page.evaluate("document.activeElement.tagName") == "SUMMARY"


def test_light_and_dark(page):
    brightness = {}
    for scheme in ("light", "dark"):
        page.open(html.render(RESULTS), scheme=scheme)
        colour = page.one("body").value_of_css_property("background-color")
        brightness[scheme] = int(colour.removeprefix("rgba(").split(",")[0])
    assert brightness["dark"] < 50 < 200 < brightness["light"]


def test_two_builds_of_the_release_fit_on_a_phone_and_unpack_little(page, tmp_path_factory):
    one = release_run(tmp_path_factory.getbasetemp())
    # No two findings are alike, so nothing is shown once for both.
    others = [replace(each, oracle="arm", reason=f"{each.reason}.") for each in one.findings]
    text = html.render(
        replace(
            one,
            oracles=[*one.oracles, replace(one.oracles[0], name="arm")],
            operators=[*one.operators, *(replace(each, oracle="arm") for each in one.operators)],
            findings=one.findings + others,
        )
    )
    assert len(text.encode()) < 3_000 * (len(one.findings) + len(others))
    page.open(text, f"#{WORST.id}", width=360)
    assert "int main" in page.reproducer()
    spy = "const parse = JSON.parse; JSON.parse = (text) => ((window.unpacked = text.length), parse(text))"
    page.browser.execute_script(spy)
    page.click("[value=gtest]")
    assert page.wait_for(lambda: page.evaluate("window.unpacked")) < 25_000
    assert not page.scrolls_sideways()
    assert page.one(".plot svg").is_displayed()
    assert page.evaluate("performance.getEntriesByType('resource').length") == 0
