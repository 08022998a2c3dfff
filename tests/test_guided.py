"""Campaigns on a library that reports its edges and comparisons."""

import json

import pytest
from support import compile_library, faulty, fuzz, ids, need_tools, nnconform

from nnconform.domains.numbers import CaseNumbers
from nnconform.engine.guide import MOST_KEPT
from nnconform.oracles.native.toolchain import REFERENCE, TRACING

NESTED = "if (window == 1237 && stride == 271 && frames == 4099) dims[0]++;"


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_nested_conditions_fall_one_by_one_and_the_case_is_shrunk(tmp_path, compiler):
    need_tools(compiler)
    library = faulty(tmp_path, NESTED, TRACING, compiler=compiler)
    done, results = fuzz(library, tmp_path / "report", "-n1", cases=12000)
    finding = next(each for each in results["findings"] if each["rule"] == "shape")
    assert finding["case"]["params"] == {"window_size_": 1237, "stride_": 271}
    assert finding["case"]["inputs"][0]["shape"] == [1237 + 271 * 4098, 1]
    assert results["cases"] == 12000
    counts = [count for _, count in results["oracles"][0]["edges"]]
    assert counts == sorted(set(counts))
    assert f"{counts[-1]} edges reached" in done.stdout


def test_without_instrumentation_the_same_budget_finds_nothing(tmp_path):
    _, results = fuzz(faulty(tmp_path, NESTED), tmp_path / "report", "-n1", cases=12000)
    assert (results["findings"], results["oracles"][0]["edges"]) == ([], [])


def test_the_corpus_carries_a_bounded_number_of_cases_to_the_next_night(tmp_path):
    library = faulty(
        tmp_path, "if (window == 1237 && stride == 271) { volatile int met = 1; (void)met; }", TRACING
    )
    corpus = f"--corpus={tmp_path / 'corpus'}"
    for cases in (8000, 2):
        fuzz(library, tmp_path / "report", "-n1", corpus, cases=cases)
        (file,) = (tmp_path / "corpus").iterdir()
        kept = [json.loads(line) for line in file.read_text().splitlines()]
        assert (1237, 271) in [
            tuple(map((case["params"] or {}).get, ("window_size_", "stride_"))) for case in kept
        ]
        assert len(kept) <= MOST_KEPT
    assert nnconform("check", file, "--oracle=reference").returncode == 0


def test_mutants_raise_no_false_alarm_in_any_domain(tmp_path):
    library = compile_library(tmp_path / "lib.so", *REFERENCE.glob("*.c"), TRACING)
    ops = ["--op=Range", "--op=Tile", "--op=ShapeFusion", "--op=kernel.TileFusion", "--op=nnrt.DepthToSpace"]
    _, results = fuzz(library, tmp_path / "report", "-n1", *ops, cases=2000)
    assert (ids(results), results["cases"]) == (set(), 2000 * len(ops))


def test_a_tensor_whose_dims_change_keeps_values_that_fit():
    case = {"op": "x", "params": {"a": 4}, "inputs": [{"shape": [2], "data": [7, 8]}], "outputs": 1}
    assert list(CaseNumbers().of(case).values()) == [4, 2, 7, 8]
    assert CaseNumbers().changed(case, {("inputs", 0, "shape", 0): 3})["inputs"] == [
        {"shape": [3], "data": [7, 8, 7]}
    ]
    assert case["inputs"][0]["shape"] == [2]
