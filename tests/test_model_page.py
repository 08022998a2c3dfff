"""The model page, in a browser."""

import pytest
from onnx_models import on_nnacl, save
from support import need_release

pytest_plugins = ["browser"]


@pytest.fixture(autouse=True)
def report(page, tmp_path):
    need_release()
    graph = """(float[2,2,2] x, int64[0,3] i) => (float[] y) <int64[6] p = {0, 0, -1, 0, 0, 0}> {
        [pick] y = GatherND(x, i)  [crop] c = Pad(x, p)  [relu] r = Relu(x)  [relu_2] s = Relu(r)
        [odd] t = Tan(x) }"""
    on_nnacl(save(tmp_path, graph), f"--report={tmp_path / 'report'}")
    page.open((tmp_path / "report/index.html").read_text())


def answer_for(page, name):
    page.one("#node-search").clear()
    page.one("#node-search").send_keys(name)
    return [row.text for row in page.all("#nodes tbody tr") if row.is_displayed()]


def test_the_page_answers_for_any_node_in_plain_words(page):
    for name, words in (
        ("pick", "The model stops with an error"),
        ("crop", "The model stops with an error"),
        ("relu_2", "not affected"),
        ("odd", "not checked"),
    ):
        (row,) = answer_for(page, name)
        assert words in row
    assert answer_for(page, "missing") == [] and "no such node" in page.one("#nodes output").text
    assert not {"deferral", "allowed-refusal"} & set(page.one("main").text.replace("/", " ").split())
