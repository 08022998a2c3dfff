import json

import pytest
from support import DATA, SPECTROGRAM, assert_one_line_error, nnconform

from nnconform.core.errors import CannotRun
from nnconform.files import jsonfile
from nnconform.files.cases import parse_case, read_cases

CLEAN = (DATA / "core.jsonl").read_text()
OBJECTS = [json.loads(line) for line in CLEAN.splitlines()]
TILE = '{"op": "Tile", "inputs": [{"shape": [2]}, {"dtype": "int32", "shape": [1], "data": [3]}]}'

SAVED_FORMS = {
    "bom": "\ufeff" + CLEAN,
    "crlf-and-blank-lines": CLEAN.replace("\n", "\r\n \r\n"),
    "no-final-newline": CLEAN.strip(),
    "whole-floats": CLEAN.replace("[2, 3]", "[2.0, 3.0]").replace(": 1,", ": 1.0,").replace("[5]", "[5.0]"),
    "array": json.dumps(OBJECTS),
    "pretty-array": json.dumps(OBJECTS, indent=2),
    "pretty-objects": "\n".join(json.dumps(each, indent="\t") for each in OBJECTS),
    "letter-case": CLEAN.replace('"Tile"', '"TILE"')
    .replace('"float32"', '"Float32", "format": "nhwc"')
    .replace('["Float32", "format": "nhwc"]', "[]"),
}


def cases_in(tmp_path, text):
    (tmp_path / "cases.jsonl").write_bytes(text.encode() if isinstance(text, str) else text)
    return [case for _, case in read_cases(tmp_path / "cases.jsonl")]


@pytest.mark.parametrize("text", SAVED_FORMS.values(), ids=SAVED_FORMS)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, text):
    assert cases_in(tmp_path, text) == list(map(parse_case, OBJECTS))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"Tile"', '"Tilee"', ["op", "'Tile'"]),
        ('"inputs"', '"input"', ["'input'", "'inputs'"]),
        ('"shape": [2]', '"shap": [2]', ["inputs[0]", "'shape'"]),
        ('"int32"', '"in32"', ["inputs[1].dtype", "'int32'"]),
        ('"shape": [2]', '"shape": [2], "format": "NWHC"', ["inputs[0].format", "nearest"]),
        ("[2]", '"2"', ["inputs[0].shape", "expected array"]),
        ("[2]", "[2147483648]", ["inputs[0].shape[0]", "2147483647"]),
        ("[2]", "[1, 1, 1, 1, 1, 1, 1, 1, 1]", ["inputs[0].shape", "8"]),
        ("[3]", "[3, 4]", ["inputs[1].data", "2 values", "holds 1"]),
        ("[3]", "[3.5]", ["inputs[1].data[0]", "int32"]),
        ("[3]", "[2147483648]", ["inputs[1].data[0]", "int32"]),
        ("[3]", '["nan"]', ["inputs[1].data[0]", "int32"]),
        ("[3]", '["3"]', ["inputs[1].data[0]", "expected a number"]),
        ("[3]", "[3,]", ["not valid JSON"]),
        ('"op": "Tile"', '"op": "Tile", "op": "Range"', ["'op'", "twice"]),
        ('"op"', '"outputs": 2000, "op"', ["outputs", "1024"]),
        ('"op"', f'"note": {"[" * 70}{"]" * 70}, "op"', ["nested", "64"]),
        ('"op"', f'"note": {"[" * 100_000}, "op"', ["nested", "64"]),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_mistake_is_named_with_its_line(tmp_path, old, new, words):
    with pytest.raises(CannotRun) as raised:
        cases_in(tmp_path, f"{TILE}\n\n{TILE.replace(old, new)}\n")
    for word in ["cases.jsonl:3:", *words]:
        assert word in str(raised.value)


def test_other_encodings_and_huge_files_are_refused(tmp_path):
    with pytest.raises(CannotRun, match="save the file as UTF-8"):
        cases_in(tmp_path, TILE.encode("utf-16"))
    with (tmp_path / "huge.jsonl").open("wb") as file:
        file.truncate(jsonfile.MAX_FILE_BYTES + 1)
    with pytest.raises(CannotRun, match="limit of 256 MiB"):
        list(read_cases(tmp_path / "huge.jsonl"))


def test_nested_and_dotted_parameters_are_the_same_field():
    spellings = [{"quant_type_": 4}, {"op_parameter_.quant_type_": 4}, {"op_parameter_": {"quant_type_": 4}}]
    assert all(parse_case(SPECTROGRAM | {"params": each}).params == {"quant_type_": 4} for each in spellings)


@pytest.mark.parametrize(
    ("params", "words"),
    [
        ({"dims": [0]}, ["'dims_'"]),
        ({"dims_": 0}, ["params.dims_", "a list of int32"]),
        ({"dims_": [0] * 9}, ["params.dims_", "holds 8"]),
        ({"dims_size_": -1}, ["params.dims_size_", "uint64"]),
    ],
)
def test_parameters_are_checked_against_the_struct_before_any_verdict(params, words):
    text = f"{TILE}\n{json.dumps(json.loads(TILE) | {'params': params})}"
    done = nnconform("check", "-", "--oracle=reference", "--json", input=text)
    assert_one_line_error(done, ":2:", *words)
    assert done.stdout == ""


def test_check_answers_in_order_and_shows_an_absent_operator_as_absent():
    cases = [
        json.loads(TILE),
        {"op": "Shape", "inputs": [{"shape": [2]}]},
        SPECTROGRAM,
        json.loads(TILE) | {"inputs": None},
    ]
    done = nnconform("check", "-", "--oracle=reference", "--json", input=json.dumps(cases))
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == 2
    assert [(line["observed"]["status"], line["observed"]["shapes"]) for line in lines] == [
        ("ok", [[6]]),
        ("absent", None),
        ("ok", [[1, 97, 257]]),
        ("reject", None),
    ]


def test_a_case_at_the_limits_runs():
    many = {
        "op": "ShapeFusion",
        "outputs": 1023,
        "inputs": [{"shape": [5]}] + [{"shape": [2], "data": [2, 1]}] * 1023,
    }
    long = {"op": "ShapeFusion", "inputs": [{"shape": [5]}, {"shape": [5000, 2], "data": [2, 1] * 5000}]}
    done = nnconform("check", "-", "--oracle=reference", "--json", input=json.dumps([many, long]))
    assert [json.loads(line)["observed"]["data"] for line in done.stdout.splitlines()] == [
        [[11]] * 1023,
        [[11] * 5000],
    ]
