"""The generators draw what models hold: every type, every size, and whole tensors."""

import json
import math
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from support import DATA, HEADERS, faulty, need_release, nnconform, results_in

from nnconform.core.dtypes import DTYPES, INT32_MAX, MAX_RANK
from nnconform.domains import domain_of, find_operator
from nnconform.files.cases import parse_case
from nnconform.strategies import edges, sizes
from nnconform.strategies.draw import RandomDraw, TapeDraw

REPORTS = [json.loads(line) for line in (DATA / "public_reports.jsonl").read_text().splitlines()]
IMAGE_OPERATORS = ("Conv2d", "Deconv2d", "Pooling", "Resize", "SpaceToDepth")


@cache
def drawn(name):
    """As many cases as the suite runs, each with its expectation."""
    op, domain = find_operator(name), domain_of(name)
    cases, _, expectations = domain.draw_batch(RandomDraw(name), op, domain.effort(op).fast_cases)
    return list(zip(cases, expectations, strict=True))


def valid(name):
    return [case for case, expected in drawn(name) if expected.status == "ok"]


def first_shapes(name):
    return [case.inputs[0].shape for case in valid(name)]


@pytest.mark.parametrize("name", ["Concat", "Reshape", "Gather", "Arithmetic", "Pad", "Lstm", "Adam"])
def test_an_operator_meets_every_type(name):
    assert {case.inputs[0].dtype for case in valid(name)} == set(DTYPES) - {"string"}


@pytest.mark.parametrize("name", [*IMAGE_OPERATORS, "Concat", "Matmul", "SoftMax"])
def test_an_operator_meets_every_doubling_of_size_and_batch(name):
    shapes = first_shapes(name)
    assert {dim.bit_length() for shape in shapes for dim in shape} >= set(range(1, 17))
    assert {shape[0].bit_length() for shape in shapes if len(shape) > 1} >= set(range(1, 10))


@pytest.mark.parametrize("name", IMAGE_OPERATORS)
def test_an_image_operator_meets_whole_images(name):
    images = {shape[1:] for shape in first_shapes(name)}
    assert (224, 224, 3) in images
    assert {image[0] for image in images if image[:1] == image[1:2] != ()} >= {14, 28, 56, 112, 416, 640}


@pytest.mark.parametrize("name", ["LayerNorm", "Matmul", "Transpose"])
def test_a_transformer_s_operator_meets_token_sequences(name):
    assert any(shape[1:] in ((128, 768), (197, 768), (512, 768), (384, 768)) for shape in first_shapes(name))


def test_sizes_have_no_holes():
    draw = RandomDraw(0)
    assert {edges.size(draw) for _ in range(150_000)} >= set(range(1, 512))
    assert {edges.count(draw, 0, 3, 64) for _ in range(20_000)} == set(range(65))
    assert {edges.large(draw).bit_length() for _ in range(2000)} >= set(range(17, 32))


def test_plain_shapes_are_ordinary_and_the_emptiest_tape_gives_the_simplest():
    draw = RandomDraw(0)
    for rank in range(MAX_RANK + 1):
        assert edges.plain_shape(TapeDraw([]), rank) == (1,) * rank
        for shape in (edges.plain_shape(draw, rank) for _ in range(2000)):
            assert len(shape) == rank
            assert 0 < math.prod(shape) <= sizes.MOST_ELEMENTS < INT32_MAX
    assert edges.image_shape(TapeDraw([])) == (1, 1, 1, 1)


def test_few_cases_are_drawn_twice():
    cases = [repr(case) for name in ("Concat", "Reshape", "SoftMax", "Conv2d") for case, _ in drawn(name)]
    assert len(set(cases)) > 0.97 * len(cases)


@pytest.mark.parametrize("report", REPORTS, ids=lambda report: report["op"])
def test_a_public_report_has_its_right_answer_and_generated_cases_like_it(report):
    right = report["note"]["right"]
    expected = find_operator(report["op"]).expect(parse_case(report))
    if report["op"] == "Squeeze":  # The report is about ONNX. MindSpore keeps the dim, so both are right.
        assert (right["status"], expected.may_refuse, expected.outputs[0].shape) == ("reject", True, (2, 3))
    else:
        assert expected.status == right["status"]
        assert [list(output.shape) for output in expected.outputs] == right.get("shapes", [])
    assert any(
        each.status == expected.status and set(each.reached) >= set(expected.reached)
        for _, each in drawn(report["op"])
    )


def test_broadcast_to_stretches_with_a_shorter_target():
    pairs = [(case.inputs[0].shape, case.inputs[-1].data) for case in valid("BroadcastTo")]
    assert any(target and len(target) < len(dims) and dims[-1] == 1 < target[-1] for dims, target in pairs)


@pytest.mark.parametrize("short", [2, 3], ids=["ends", "strides"])
def test_strided_slice_meets_a_list_that_is_shorter_than_the_begins(short):
    refused = [case.inputs for case, expected in drawn("StridedSlice") if expected.rule == "index-count"]
    assert any(len(each) == 4 and each[short].size < each[1].size == each[5 - short].size for each in refused)


def test_reshape_splits_a_width_into_heads():
    pairs = [(case.inputs[0].shape, case.inputs[-1].data or ()) for case in valid("Reshape")]
    assert any(
        dims and target[-1:] == (64,) and target[:-1] == (*dims[:-1], dims[-1] / 64) and dims[-1] > 64
        for dims, target in pairs
    )


@pytest.mark.parametrize(
    ("condition", "dtype", "samples"),
    [
        (f"signal->data_type_ == {DTYPES['int64'].id}", "int64", 2),
        ("signal->shape_[0] == 44100", "float32", 44100),
    ],
    ids=["type", "size"],
)
def test_the_suite_fails_on_a_fault_in_one_class_of_input_and_shrinks_it(tmp_path, condition, dtype, samples):
    library = faulty(tmp_path, f"if ({condition}) dims[0]++;")
    done = nnconform(
        "run", f"--oracle={library}", HEADERS, "--op=AudioSpectrogram", "-n0", f"--report={tmp_path}/r"
    )
    found = {finding["id"]: finding for finding in results_in(tmp_path / "r")["findings"]}
    assert done.returncode == 1
    assert found["AudioSpectrogram/shape/wrong-shape"]["case"]["inputs"] == [
        {"dtype": dtype, "shape": [samples, 1]}
    ]


def test_the_benchmark_s_faults_behind_the_release_are_caught():
    need_release()
    benchmark = Path(__file__).parent.parent / "benchmarks" / "planted.py"
    command = [sys.executable, benchmark, "--op=Concat", "--op=Conv2d", "--missed"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    for fault in ("Concat: dtype", "Conv2d: dims 1 and 2 both 224", "Conv2d: a dim 299"):
        assert fault not in done.stdout
