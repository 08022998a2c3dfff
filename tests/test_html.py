"""The HTML report, in headless Chromium."""

import os
import shutil

import pytest
from msgspec.structs import replace
from sample_runs import HOSTILE, REFUSAL, finding, oracle, pin, release_run, run, success
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import Select, WebDriverWait
from support import need_tools

from nnconform.core.results import Disagreement, Example, FileCoverage, Location
from nnconform.domains.shape.marking import marked_answers
from nnconform.reports import html, repro
from nnconform.reports.diff import compare
from nnconform.reports.ranking import by_harm

FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
)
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


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    need_tools("chromium", "chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    profile = f"--user-data-dir={tmp_path_factory.mktemp('profile')}"
    for flag in (*FLAGS, profile, *["--no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


class Page:
    def __init__(self, browser, file):
        self.browser, self.file = browser, file

    def open(self, text, fragment="", width=1280, scheme="light", script=True):
        self.file.write_text(text)
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        send = self.browser.execute_cdp_cmd
        send("Emulation.setDeviceMetricsOverride", size)
        send("Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
        send("Emulation.setScriptExecutionDisabled", {"value": not script})
        self.browser.get("about:blank")
        self.browser.get(self.file.as_uri() + fragment)

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def one(self, selector):
        return WebDriverWait(self.browser, 20, 0.02).until(lambda _: self.all(selector))[0]

    def texts(self, selector):
        return [each.text for each in self.all(selector)]

    def listed(self):
        return [each.get_attribute("id") for each in self.all(".finding") if each.is_displayed()]

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def evaluate(self, expression):
        return self.browser.execute_script(f"return {expression}")

    def open_everything(self):
        self.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
        self.one(".repro pre")

    def scrolls_sideways(self):
        return self.evaluate("document.documentElement.scrollWidth > innerWidth")


@pytest.fixture
def page(browser, tmp_path):
    yield Page(browser, tmp_path / "index.html")
    assert browser.get_log("browser") == []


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
    assert page.texts("h1") == ["2 new findings"]
    assert page.texts(".tiles a") == ["2\nnew", "4\nknown", "1\nfixed"]
    assert page.texts(".worst .id")[:3] == [WORST.id, UNCHECKED.id, HUGE.id]
    assert page.texts(".worst li:first-child mark") == ["257", "129"]
    assert page.one(".worst li").rect["y"] < 500
    assert page.one("#filters").is_displayed() == script


def test_what_did_not_run_is_no_pass(page):
    page.open(html.render(RESULTS))
    assert page.texts(".matrix tbody tr") == [
        "AudioSpectrogram\n1 known\n1 new",
        "Pad absent untested",
        "Range\n1 known\nuntested",
        "Tile\n1 new, 2 known\nuntested",
    ]
    assert "Range/rare" in page.one("#evidence").text
    assert "60% valid" in page.one("#evidence").text
    page.open(html.render(run(complete=False, notes=["A worker died."])))
    assert page.texts("h1.unsure") == ["Nothing new so far"]
    assert page.texts(".alert")[1] == "A worker died."
    assert page.texts(".matrix td") == ["conforming"]


def test_search_and_filters(page):
    page.open(html.render(RESULTS))
    page.press("/", "ROUNDS 400")
    assert page.listed() == [WORST.id]
    for choices, wanted in [
        ({"op": "Tile"}, [CRASH, UNCHECKED, SCREENED]),
        ({"kind": "wrong-shape"}, [WORST, HUGE]),
        ({"oracle": "arm.so"}, [WORST]),
        ({"oracle": "lib.so", "state": "new"}, [UNCHECKED]),
        ({"state": "screened"}, [SCREENED]),
    ]:
        page.one("[type=reset]").click()
        for name, choice in choices.items():
            Select(page.one(f"[name={name}]")).select_by_visible_text(choice)
        assert page.listed() == [each.id for each in wanted]
    page.one(".tiers a[href='#UNSAFE']").send_keys(Keys.ENTER)
    assert CRASH.id in page.listed()
    page.one(".matrix a[data-op=Range]").send_keys(Keys.ENTER)
    assert page.listed() == [HUGE.id]
    page.one(".worst a").send_keys(Keys.ENTER)
    assert page.one(".finding[open]").is_displayed()


def test_a_link_opens_its_finding(page):
    page.open(html.render(RESULTS), "#Range/count-above-2%5E24/wrong-shape")
    assert page.one(".finding[open]").get_attribute("id") == HUGE.id
    assert page.one(".finding[open] .rule a").get_attribute("href") == page.browser.current_url


def test_a_reproducer_is_copied_by_keyboard(page):
    page.open(html.render(RESULTS), f"#{WORST.id}")
    assert page.one("pre").get_property("textContent") == repro.render(ON_ARM, RESULTS.oracles[1], "c")
    page.press(Keys.TAB * 5, Keys.ENTER, Keys.TAB, Keys.DOWN, Keys.TAB, Keys.ENTER)
    WebDriverWait(page.browser, 20, 0.02).until(lambda _: page.texts(".copy") == ["Copied"])
    page.one("[name=text]").send_keys(Keys.CONTROL, "v")
    pasted = page.one("[name=text]").get_property("value")
    assert pasted == repro.render(WORST, RESULTS.oracles[0], "case").strip()


def test_text_stays_text(page):
    case = {"op": HOSTILE, "params": {HOSTILE: HOSTILE}, "inputs": [{"shape": [1], "dtype": HOSTILE}]}
    wrong = success(HOSTILE, dtypes=[HOSTILE])
    texts = dict.fromkeys(("oracle", "reason", "statement", "authority"), HOSTILE)
    each = finding(**texts, case=case, was=wrong, location=Location(HOSTILE, HOSTILE, HOSTILE, 7))
    each = replace(
        each, id=HOSTILE, op=HOSTILE, typical=Example(case, success(1), wrong), also_under=[HOSTILE]
    )
    file = FileCoverage(file=HOSTILE, lines=9, lines_missed=[4], branches=2, branches_missed=[(5, 0)])
    record = oracle(HOSTILE, baseline=HOSTILE, untested={f"{HOSTILE}2": HOSTILE}, coverage=[file])
    disagreement = Disagreement(
        op=HOSTILE, rule=HOSTILE, case=case, expected=wrong, observed={HOSTILE: wrong}
    )
    results = run(
        each, oracles=[record], notes=[HOSTILE], pins=[pin(each, "fixed")], disagreements=[disagreement]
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
        assert "wrong in another way" in shown
    assert "8/9 1/2 Lines 4. Branches on lines 5." in shown
    assert "Where the builds disagree" in shown
    page.one(".worst a").send_keys(Keys.ENTER)
    assert page.evaluate("document.activeElement.tagName") == "SUMMARY"


def test_light_and_dark(page):
    brightness = {}
    for scheme in ("light", "dark"):
        page.open(html.render(RESULTS), scheme=scheme)
        colour = page.one("body").value_of_css_property("background-color")
        brightness[scheme] = int(colour.removeprefix("rgba(").split(",")[0])
    assert brightness["dark"] < 50 < 200 < brightness["light"]


def test_two_builds_of_the_release_fit_in_3_mb_and_on_a_phone(page, tmp_path_factory):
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
    assert len(text.encode()) < 3_000_000
    page.open(text, f"#{WORST.id}", width=360)
    assert "int main" in page.one("pre").text
    assert not page.scrolls_sideways()
    assert page.one(".plot svg").is_displayed()
    assert page.evaluate("performance.getEntriesByType('resource').length") == 0
