"""nnrt.DepthToSpace and the model, on the reference and on faulty copies of it."""

import json
from pathlib import Path

import pytest
from nnrt_libraries import NNRT, PROBE, build, changed, drawn, findings, load, observe, renamed

from nnconform.core.errors import CannotRun, Invalid
from nnconform.domains import find_operator
from nnconform.domains.nnrt.text import call_text, expected_text, observed_text
from nnconform.engine.runner import Runner
from nnconform.files.cases import parse_case
from nnconform.oracles.native.oracle import resolve
from nnconform.strategies.nnrt.builder_states import run_state_machine

OP = find_operator("nnrt.DepthToSpace")
LINES = (Path(__file__).parent / "data" / "nnrt.jsonl").read_text().splitlines()
RECORDED = {case["note"]["name"]: case for case in map(json.loads, LINES)}
VALID = RECORDED["valid_crd"]


@pytest.fixture(scope="module")
def cases():
    return drawn(OP, 1500)


@pytest.fixture(scope="module")
def reference():
    with Runner(resolve("reference", None, ())) as library:
        yield library


def test_reference_conforms_and_has_the_probe(reference, cases):
    assert findings(reference, [*cases, *map(parse_case, RECORDED.values())]) == set()
    assert reference.function(OP).unreachable_rules == set()


@pytest.mark.parametrize(
    "name", [name for name, case in RECORDED.items() if case["note"]["upstream"]["code"]]
)
def test_reference_refuses_as_upstream_does(reference, name):
    observed = observe(reference, RECORDED[name])
    assert observed == {"status": "reject", "shapes": None, **RECORDED[name]["note"]["upstream"]}


def test_spec_parts_from_upstream_only_where_upstream_is_wrong():
    disputed = {}
    for name, given in RECORDED.items():
        expected, code = OP.expect(parse_case(given)), given["note"]["upstream"]["code"]
        if code:
            assert code in expected.to_json()["codes"], name
        elif expected.status == "reject":
            disputed[name] = expected.rule
    assert disputed == {
        "block_omitted": "block-size-required",
        "no_params": "block-size-required",
        "block_negative": "block-size-positive",
        "mode_vector_first_valid": "mode-scalar",
        "two_block_params": "repeated-parameter",
        "same_param_index_twice": "repeated-parameter",
    }


def test_only_doubtful_shapes_may_be_refused():
    assert {name for name, given in RECORDED.items() if OP.expect(parse_case(given)).may_refuse} == {
        *("block_shape_1x1", "block_int64_max", "input_rank_3", "output_shape_wrong", "output_dtype_differs")
    }


HAS_PRIMITIVE = "return builder->field_count > 0;"
BUILT = "field_count) return OH_NN_OPERATION_FORBIDDEN"
FAULTS = {
    "block-size-positive/accepts-invalid": ("WITHIN(1, 0x1p63)", "WITHIN(0, 0x1p63)"),
    "mode-scalar/accepts-invalid": ('"mode", 81,', '"mode", 81, LIST,'),
    "build-twice/accepts-invalid": (BUILT, "field_count) return 0"),
    "build-twice/wrong-status": (BUILT, "field_count) return 1"),
    "primitive-before-build/accepts-invalid": (HAS_PRIMITIVE, "return 1;"),
    "primitive-before-build/crash": (HAS_PRIMITIVE, "return builder->field_count || (abort(), 0);"),
    "primitive-after-build/rejects-valid": (HAS_PRIMITIVE, "return 0;"),
    "primitive-format/wrong-format": ("NNCONFORM_FORMAT_NCHW", "NNCONFORM_FORMAT_NHWC"),
    "primitive-mode/wrong-value": ('"CRD"', '"DCR"'),
    "default-mode/wrong-value": (".texts = DEPTH_ORDERS", ".texts = DEPTH_ORDERS, .fallback = 1"),
    "primitive-huge-block-size/overflow": ("block_size = builder", "block_size = (int32_t)builder"),
    "empty-shape/accepts-invalid": (" || !rank", ""),
}


@pytest.mark.parametrize("finding", FAULTS)
def test_one_fault_gives_one_finding(tmp_path, cases, finding):
    with load(build(tmp_path / "lib.so", source=changed(*FAULTS[finding]))) as library:
        assert findings(library, cases) == {finding}


def test_refusing_a_valid_model_is_found(tmp_path, cases):
    with load(
        build(tmp_path / "lib.so", source=changed("WITHIN(1, 0x1p63)", "WITHIN(2, 0x1p63)"))
    ) as library:
        assert "block-size-1/rejects-valid" in findings(library, cases)


def test_a_stricter_library_is_no_finding(tmp_path, cases):
    strict = changed("WITHIN(1, 0x1p63)", "WITHIN(1, 46340)")
    strict = strict.replace("|| !rank", "|| !rank || rank > 10").replace(
        "< DYNAMIC;", "< DYNAMIC || !dims[axis];"
    )
    with load(build(tmp_path / "lib.so", source=strict)) as library:
        assert findings(library, cases) == set()


def test_a_crash_names_its_call(tmp_path):
    with load(build(tmp_path / "lib.so", source=changed("model->is_finished = true", "abort()"))) as library:
        assert observed_text(observe(library, VALID)) == "a crash (Aborted) in Finish"


def test_without_the_probe_steps_are_not_run_and_not_passed(tmp_path, cases):
    source = changed(*FAULTS["default-mode/wrong-value"])
    with load(build(tmp_path / "lib.so", *renamed(*PROBE), source=source)) as library:
        unreachable = library.function(OP).unreachable_rules
        assert findings(library, cases) == set()
        observed = observe(library, VALID | {"steps": ["Build", "Build"]})
    assert observed_text(observed) == "success; the steps were not run: the library has no probe"
    by_api = {rule for case in cases for rule in OP.expect(case).stages[0].reached}
    assert unreachable == set(OP.rules) - by_api


def test_a_dependency_serves_descriptors_but_lends_no_operator(tmp_path):
    core = build(tmp_path / "libcore.so")
    linked = ["-Wl,--no-as-needed", core]
    descriptors = [f"OH_NNTensorDesc_{name}" for name in ("Create", "SetShape", "Destroy")]
    with load(build(tmp_path / "runtime.so", *renamed(*descriptors), *linked)) as library:
        assert NNRT.survey(library, [OP]).absent == []
        assert observe(library, VALID) == {"status": "ok", "code": 0, "shapes": None, "call": None}
    with load(build(tmp_path / "client.so", *renamed(OP.symbol), *linked)) as library:
        assert NNRT.survey(library, [OP]).absent == [OP.name]


@pytest.mark.parametrize("symbol", ["OH_NNTensorDesc_SetShape", "NNConformProbe_Destroy"])
def test_a_missing_function_is_named(tmp_path, symbol):
    with (
        load(build(tmp_path / "lib.so", *renamed(symbol))) as library,
        pytest.raises(CannotRun, match=symbol),
    ):
        observe(library, VALID)


def test_state_machine_is_seeded_and_finds_what_the_api_hides(tmp_path, reference):
    histories, again = [], []
    run_state_machine(histories.append, examples=40, seed=1)
    run_state_machine(again.append, examples=40, seed=1)
    assert histories == again
    reached = {rule for case in histories for rule in OP.expect(case).reached}
    assert OP.probe_rules - reached == {"primitive-huge-block-size"}
    assert findings(reference, histories) == set()
    with load(build(tmp_path / "lib.so", source=changed(*FAULTS["default-mode/wrong-value"]))) as library:
        assert findings(library, histories) == {"default-mode/wrong-value"}


def test_case_and_answers_read_as_text(reference):
    given = VALID | {"steps": ["GetPrimitive", {"call": "Build", "params": [2]}, "Build", "GetPrimitive"]}
    assert call_text(given) == (
        "nnrt.DepthToSpace(float32[1, 2, 2, 4] NHWC -> float32[1, 4, 4, 1] NHWC; block_size: int64[1] = [2], "
        "mode: int32[1] = [1]), then GetPrimitive(), then Build(params=[block_size: int64[1] = [2]]), "
        "then Build(), then GetPrimitive()"
    )
    observed = observe(reference, given)
    assert (observed["status"], observed["code"], observed["call"]) == ("reject", 4, "Build")
    assert observed_text(observed) == expected_text(OP.expect(parse_case(given)).to_json())
    assert observed_text(observed) == (
        "model: success; GetPrimitive: nothing; Build: success; Build: a refusal (code 4); "
        "GetPrimitive: block_size=2, format='NCHW', mode='DCR'"
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tensors": [{"shape": [1], "dtype": "int"}]}, r"tensors\[0\].dtype: unknown dtype 'int'"),
        ({"tensors": [{"shape": [1], "format": "NHCW"}]}, r"tensors\[0\].format: unknown format"),
        ({"tensors": [{"shape": [2], "data": [1]}]}, r"tensors\[0\].data: 1 values, but the shape"),
        ({"tensors": [{"shape": [], "dtype": "int8", "data": [128]}]}, "128 does not fit int8"),
        ({"tensors": [{"shape": [], "dtype": 13, "data": [1]}]}, "cannot hold data of type 13"),
        ({"tensors": [{"shape": [], "typ": 80}]}, "unknown field 'typ'. The nearest valid name is 'type'"),
        ({"tensors": [{"shape": [], "constant": True}]}, r"tensors\[0\]: a constant needs data"),
        ({"inputs": [-1]}, r"inputs\[0\]: expected int >= 0"),
        ({"params": {"block_size_": 2}}, "params: expected array"),
        ({"steps": ["Biuld"]}, "The nearest valid name is 'Build'"),
        ({"steps": [{"call": "Build", "param": []}]}, "The nearest valid name is 'params'"),
        ({"steps": ["Build"] * 65}, "steps: expected array of length <= 64"),
        ({"steps": [{"call": "GetPrimitive", "inputs": []}]}, "GetPrimitive takes no indices"),
        ({"steps": ["Build"], "params": None}, r"steps\[0\]: a builder takes no NULL array"),
        ({"misuse": {"call": "Finish", "how": "short"}}, "misuse.call: unknown call 'Finish'"),
        ({"misuse": {"call": "SetShape", "how": "empty"}, "tensors": []}, "no tensor of this case needs"),
    ],
)
def test_bad_case_is_explained(change, message):
    with pytest.raises(Invalid, match=message):
        parse_case(VALID | change)
