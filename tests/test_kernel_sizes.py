"""That kernels meet a model's sizes and data, and that a fault which needs them is found and shrunk."""

import math

import numpy as np
import pytest
from support import fuzz
from test_kernels import after_compute, kernel_library

from nnconform.domains import domain_of, find_operator, select
from nnconform.oracles.kernel.subnormals import has_subnormals
from nnconform.strategies.draw import RandomDraw
from nnconform.strategies.kernel.large import ladder
from nnconform.strategies.kernel.variations import draw_large_case, sizes_in

DOMAIN = domain_of("kernel.")


def test_every_500_cases_have_every_octave_up_to_two_million():
    for seed in range(20):
        assert {size.bit_length() - 1 for size in ladder(RandomDraw(seed), 500)} == set(range(7, 21))


@pytest.mark.parametrize("name", [op.name for op in select(["kernel.*"])])
def test_a_large_case_has_about_the_size_that_was_asked_for(name):
    op, draw, largest = find_operator(name), RandomDraw(name), []
    for _ in range(7):
        case = draw_large_case(draw, op, 50_000)
        outputs = op.inferred(case)[1].outputs if op.shape else ()
        largest.append(max(*(each.data.size for each in case.inputs), 0, *(each.size for each in outputs)))
    assert 15_000 < np.median(largest) <= 150_000


def large_cases(name):
    op, draw = find_operator(f"kernel.{name}"), RandomDraw(name)
    return [draw_large_case(draw, op, size) for size in sizes_in(draw, op, 500)]


@pytest.mark.parametrize(
    ("name", "holds"),
    [
        ("Softmax", lambda case, x: x.shape[case.params["axis_"]] > 30_000),
        ("ReduceFusion", lambda case, x: x.shape[0] > 1000),
        ("MatMulFusion", lambda case, x: min(case.inputs[1].shape[-2:]) >= 768),
        ("Conv2DFusion", lambda case, x: case.inputs[1].shape[3] >= 256 and case.params["kernel_h_"] > 1),
        ("Conv2DFusion", lambda case, x: min(x.shape[1:3]) >= 96),
        ("Conv2DFusion", lambda case, x: max(case.inputs[1].shape[1:3]) >= 200),
        ("AvgPoolFusion", lambda case, x: x.shape[3] >= 1000),
    ],
)
def test_layers_are_as_wide_and_as_deep_as_a_models(name, holds):
    assert any(holds(case, case.inputs[0]) for case in large_cases(name))


@pytest.mark.parametrize("name", ["Softmax", "ReduceFusion", "MatMulFusion", "AddFusion"])
def test_inputs_hold_what_models_produce(name):
    op, draw = find_operator(f"kernel.{name}"), RandomDraw(name)
    cases = [DOMAIN.draw_case(draw, op) for _ in range(1000)]
    assert any(not case.inputs[0].data.size for case in cases)
    data = [x for case in cases if (x := case.inputs[0].data).dtype == np.float32 and x.size > 8]
    assert any(map(has_subnormals, data))
    assert any(1e-30 < np.abs(x).max() < 1e-6 for x in data)
    assert any(1 < np.isneginf(x).sum() < x.size for x in data)
    assert any(1 < np.isnan(x).sum() < x.size for x in data)
    assert any(x.min() == x.max() != 0 and np.isfinite(x).all() for x in data)
    assert any(1500 < x.min() < x.max() < math.inf for x in data)


def test_a_fault_that_needs_a_size_is_found_and_shrunk_to_it(tmp_path):
    library = kernel_library(tmp_path, after_compute("if (count > 70000) *(volatile char *)y ^= 64;"))
    _, results = fuzz(library, tmp_path / "run", "--op=kernel.TileFusion", "-n1", cases=500)
    assert results["findings"]
    for finding in results["findings"]:
        assert 70_000 < math.prod(finding["expected"]["shapes"][0]) < 80_000
        assert len(str(finding["case"])) < 2500
