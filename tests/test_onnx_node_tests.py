"""ONNX's own node tests, held against our translations and our specs. No library runs here."""

import warnings
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnx.backend.test.loader import load_model_tests

from nnconform.core.outcome import DEFER, OK
from nnconform.domains import operators
from nnconform.importers.nnacl import cases, comparing
from nnconform.importers.nnacl.translations.table import TABLE, translate
from nnconform.importers.node import Call, Node, NotChecked, Operand, Operator
from nnconform.oracles.kernel.operator_types import TYPE_NUMBERS

LOST_IN_CONVERSION = {"test_log1p_near_negative_one_float64", "test_gelu_tanh_2"}
"""The converter narrows float64, so that the first's input rounds to -1. It drops the second's attribute."""


class Mapped(NamedTuple):
    name: str
    node: Node
    operator: Operator
    call: Call


def operand(value, constant):
    value = numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value
    return Operand(np.asarray(value), constant) if isinstance(value, np.ndarray | np.generic) else object()


def single_nodes():
    with warnings.catch_warnings(action="ignore"):
        tests = load_model_tests(kind="node")
    for test in tests:
        graph, (inputs, outputs) = test.model.graph, test.data_sets[0]
        if len(graph.node) == 1:
            named = enumerate(zip([*graph.input, *graph.output], [*inputs, *outputs], strict=True))
            values = {info.name: operand(value, constant=index > 0) for index, (info, value) in named}
            opset = {each.domain: each.version for each in test.model.opset_import}.get("", 1)
            (proto,) = graph.node
            given, answers = ([values.get(name) for name in names] for names in (proto.input, proto.output))
            yield test.name, Node(proto, opset, given, answers)


@pytest.fixture(scope="module")
def mapped():
    found = []
    for name, node in single_nodes():
        try:
            found += [Mapped(name, node, *each) for each in translate(node)]
        except NotChecked as error:
            assert error.__cause__ is None, name
    return found


def gives_the_shapes(test):
    expectation = operators()[test.operator.shape_function].expect(cases.shape_case(test.operator, test.call))
    is_right = expectation.status == OK and comparing.have_shapes(test.call.outputs, expectation.outputs)
    return is_right or (expectation.status == DEFER and test.call.sized_by_kernel)


def gives_the_values(test):
    """None if there is no spec of these values."""
    op = operators().get(cases.kernel_name(test.operator))
    if op is None or test.call.no_kernel:
        return None
    expectation = op.expect(cases.kernel_case(test.operator, test.call))
    if expectation.status != OK:
        return False
    return any(
        all(map(allows, outputs, test.call.outputs))
        for outputs in (expectation.right, *expectation.also_right)
    )


def allows(output, wanted):
    if wanted is None:
        return True
    onnx_values = wanted.narrowed().reshape(output.values.shape)
    if onnx_values.dtype.kind != "f":
        return not output.wrong(onnx_values, None).any()
    tolerance = 1e-2 if onnx_values.dtype == np.float16 else 1e-3  # That of ONNX's own test runner.
    with np.errstate(all="ignore"):
        near = np.isclose(onnx_values, output.values, rtol=tolerance, atol=tolerance / 100, equal_nan=True)
    return bool((near | ~output.wrong(onnx_values, None)).all())


def test_the_table_names_real_operators():
    assert len(TABLE) >= 111
    for kind, shape_function, _ in TABLE.values():
        assert not kind or shape_function in operators()
        if kind in TYPE_NUMBERS and (kernel := operators().get(f"kernel.{kind}")):
            assert kernel.shape_name == shape_function


def test_our_shape_specs_give_onnxs_shapes(mapped):
    expressible = [test for test in mapped if not test.node.lacking]
    assert len({test.node.proto.op_type for test in expressible}) >= 111
    assert [test.name for test in expressible if not gives_the_shapes(test)] == []


def test_our_kernel_specs_give_onnxs_values(mapped):
    verdicts = {test.name: gives_the_values(test) for test in mapped if not test.node.lacking}
    assert {name for name, verdict in verdicts.items() if verdict is False} <= LOST_IN_CONVERSION
    assert sum(map(bool, verdicts.values())) >= 500


def test_an_attribute_is_said_to_be_lacking_only_if_the_answer_shows_it(mapped):
    needless = defaultdict(list)
    for test in mapped:
        if (
            test.node.lacking
            and not test.node.lacking[0].is_misread
            and gives_the_shapes(test)
            and gives_the_values(test)
        ):
            needless[test.node.lacking[0].attribute].append(test.name)
    assert needless == {}
