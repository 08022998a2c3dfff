"""The formula that stands for large data: what it gives, how it is stored, and what is refused."""

import numpy as np
import pytest
from msgspec.structs import replace

from nnconform.core.errors import Invalid
from nnconform.files.cases import parse_case

USUAL = {"seed": 7, "low": -200, "high": 200}


def operand(formula, shape=(1000,), **fields):
    tensor = {"shape": list(shape), "formula": formula, **fields}
    return parse_case({"op": "kernel.Abs", "inputs": [tensor]}).inputs[0]


def as_documented(index, seed, low, high):
    h = (index + seed * 0x9E3779B9) % 2**32
    h = (h ^ h >> 16) * 0x85EBCA6B % 2**32
    h = (h ^ h >> 13) * 0xC2B2AE35 % 2**32
    return low + ((h ^ h >> 16) * (high - low + 1) >> 32)


@pytest.mark.parametrize("formula", [USUAL, {"seed": 2**32 - 1, "low": -(2**31), "high": 2**31 - 1}])
def test_stored_formulas_give_the_documented_data(formula):
    whole = [as_documented(index, **formula) for index in range(1000)]
    assert operand(formula, dtype="int32").data.tolist() == whole
    assert operand(formula | {"scale": 0.01}).data.tolist() == [np.float32(each * 0.01) for each in whole]


def test_changed_elements_are_stored_as_runs():
    made = operand(USUAL | {"scale": 0.01}, (4, 250))
    data = made.data.copy()
    data[1, 100:], data[3, 7] = -np.inf, 0.1234
    stored = replace(made, data=data).to_json()
    assert stored["formula"]["runs"] == [[350, 150, "-inf"], [757, 1, 0.1234]]
    assert np.array_equal(operand(stored["formula"], (4, 250)).data, data)


def test_data_that_is_short_or_has_left_its_formula_is_listed():
    made = operand(USUAL)
    assert replace(made, data=made.data + 1).to_json()["data"] == (made.data + 1).tolist()
    assert operand(USUAL | {"runs": [[2, 900, 5]]}, (4,)).to_json()["data"] == [*made.data[:2], 5, 5]


@pytest.mark.parametrize(
    ("change", "fields", "message"),
    [
        ({"low": 201}, {}, "high must be at least low"),
        ({"high": 2**32}, {}, "less than 2.32 above"),
        ({"scale": 0.5}, {"dtype": "int32"}, "only floats"),
        ({"scale": 1e38}, {}, "does not fit float32"),
        ({}, {"dtype": "int8"}, "-200 does not fit int8"),
        ({"runs": [[0, 1, "nan"]]}, {"dtype": "int32"}, r"runs\[0\]: nan does not fit"),
        ({"sead": 1}, {}, "nearest valid name is 'seed'"),
        ({}, {"shape": [1], "data": [1]}, "either"),
        ({}, {"shape": [-1]}, "known dims"),
        ({}, {"dtype": "string"}, "type of numbers"),
        ({}, {"shape": [2**30, 2**30]}, "limit of 32 MiB"),
    ],
)
def test_a_bad_formula_is_refused_with_its_cause(change, fields, message):
    with pytest.raises(Invalid, match=message):
        operand(USUAL | change, **fields)
