"""The page that compares two runs, in headless Chromium."""

from msgspec.structs import replace
from sample_runs import REFUSAL, finding, nnconform, oracle, pin, run, saved, success

from nnconform.reports import html
from nnconform.reports.diff import compare

pytest_plugins = ["browser"]

ADDED = finding(ordinary=True, was=success(1, 98, 257), was_right=True)
MENDED = finding("Range/count/wrong-shape")
KEPT = finding("Tile/input-count/accepts-invalid", expected=REFUSAL, known=True)
OF_LOST = finding("Glu/shape/wrong-shape")


def on(*names, findings):
    return [replace(each, oracle=name) for name in names for each in findings]


def builds(name, **changes):
    return [oracle(name, **changes), oracle(f"{name}-arm", machine="aarch64", **changes)]


BEFORE = run(
    *on("1", "1-arm", findings=[MENDED, KEPT, OF_LOST]), oracles=builds("1", absent=["Crop"]), operators=[]
)
AFTER = run(
    *on("2", "2-arm", findings=[ADDED, KEPT]),
    finding("Crop/shape/wrong-shape", oracle="2"),
    oracles=[
        replace(each, baseline_oracle=each.name.replace("2", "1")) for each in builds("2", absent=["Glu"])
    ],
    operators=[],
    pins=[pin(each, "fixed") for each in on("2", "2-arm", findings=[MENDED])],
)
TEXT = html.render_comparison(compare(BEFORE, AFTER, ("monday", "friday")))


def test_the_first_sentence_says_why_the_build_is_not_safe(page):
    page.open(TEXT, width=390)
    assert page.one("h1").text == (
        'Not safe to take: the library in "friday" has lost 1 operator and has 3 new findings '
        "(at worst: wrong on ordinary input)."
    )
    assert page.texts("#lost code") == ["Glu", "Glu"]
    assert page.texts("#gained code") == ["Crop"]
    assert all(map(page.is_on_screen, page.all("nav a")))
    assert not page.scrolls_sideways()


def test_a_tile_opens_its_list_and_every_row_names_both_runs(page):
    page.open(TEXT)
    for state, sides in {
        "new": {"monday gets its case right → friday has it", "monday lacks the operator → friday has it"},
        "fixed": {"monday has it → friday gets its case right"},
        "unchanged": {"monday has it → friday has it"},
        "not-seen": {"monday has it → friday lacks the operator"},
    }.items():
        page.click(f".tiles .{state}")
        shown = page.shown(f"#{state} .sides")
        assert (len(shown), set(shown)) == (int(page.one(f".tiles .{state} b").text), sides)
    assert page.texts("#new h3") == ["Wrong on ordinary input", "Wrong on unusual but valid input"]


def test_a_fix_is_on_the_later_build(page):
    page.open(TEXT)
    assert sorted(page.texts("#fixed .build")) == ["2", "2-arm"]
    page.click("#fixed .finding > summary")
    assert page.texts(".finding[open] dt") == ['Before, in "monday"', 'After, in "friday", it conforms to']
    assert page.texts(".finding[open] dd") == ["float32[1, 98, 129]", "float32[1, 98, 257]"]


def test_it_links_to_both_reports(page, tmp_path):
    for name, results in (("run #1", BEFORE), ("run 2", AFTER)):
        nnconform("report", saved(tmp_path / name, results))
    (tmp_path / "site").mkdir()
    nnconform("diff", "run #1", "run 2/results.json", "--html=site/diff.html", cwd=tmp_path)
    page.browser.get(f"{(tmp_path / 'site/diff.html').as_uri()}#{KEPT.id}")
    reports = [(tmp_path / name / "index.html").as_uri() for name in ("run #1", "run 2")]
    assert [link.get_attribute("href") for link in page.all("#runs a")] == reports
    page.click(".finding[open] .links a")
    page.wait_for(lambda: page.browser.current_url.startswith(reports[0]))
    assert page.one(".finding[open]").get_attribute("id") == KEPT.id


def test_a_comparison_with_an_empty_run_warns(page):
    page.open(html.render_comparison(compare(run(KEPT), run(cases=0))))
    assert page.texts("h1.unsure") == ['Not known to be safe: the library in "B" ran no cases.']
    assert '"B" has no cases' in page.one(".alert").text
