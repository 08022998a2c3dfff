"""The calls that stand for a node on an NNACL library, against what Lite's converter writes for it."""

import re

import numpy as np
import pytest
from onnx_models import on_lite, one_node, running_lite, save

from nnconform.importers.inputs import Inputs
from nnconform.importers.lite.onnx_subject import OnnxSubject
from nnconform.importers.nnacl.reading import Reader
from nnconform.importers.nnacl.translations.table import translate
from nnconform.importers.onnx_file import ModelFile
from nnconform.importers.tracing import Tracer
from nnconform.oracles.lite.table import RELATIONS

lite = pytest.fixture(running_lite, scope="module")
WINDOW = "kernel_shape=[3,2], strides=[2,1], pads=[1,0,2,1]"
WEIGHTS = {
    "w": (4, 3, 3, 2),
    "t": (3, 2, 3, 2),
    "r": (6,),
    "m": (6, 2),
    "one": np.float32(1),
    "scales": np.float32([1, 1, 2, 2]),
    "first": [0],
    "second": [1],
    "third": [2],
    "pads": [0, 0, 1, 2, 0, 0, 3, 4],
    "shape": [6, -1],
}
NODES = [
    *(f"{name}(x)" for name in ("Relu", "Sigmoid", "Tanh", "Softplus", "Exp", "Abs", "Softmax", "Shape")),
    *(f"{name}(x)" for name in ("LeakyRelu", "Elu", "ArgMax", "Flatten", "GlobalAveragePool", "LogSoftmax")),
    *(f"{name}(x, r)" for name in ("Sub", "Div", "Max", "Less", "Equal", "Sum")),
    "LeakyRelu<alpha=0.3>(x)",
    "Clip(x, , one)",
    "Clip(x, one)",
    "LayerNormalization(x, r, r)",
    "LRN<size=3>(x)",
    f"Conv<{WINDOW}, dilations=[1,2]>(x, w)",
    f"ConvTranspose<{WINDOW}, dilations=[1,1]>(x, t)",
    f"MaxPool<{WINDOW}, ceil_mode=1>(x)",
    f"AveragePool<{WINDOW}>(x)",
    'Resize<mode="nearest">(x, , scales)',
    "MatMul(x, m)",
    "ReduceMean<axes=[1], keepdims=0>(x)",
    "ReduceSum(x, second)",
    "Slice(x, first, third, second, second)",
    "Pad(x, pads)",
    "Reshape(x, shape)",
    "Unsqueeze(x, first)",
    "Gather<axis=2>(x, second)",
    "Concat<axis=1>(x, x)",
]


def translated(subject):
    tracer, nodes = Tracer(subject.model), []

    def run(probe):
        nodes.extend(step.node for step in tracer.trace(probe))
        return subject.record(probe)

    Inputs(subject.inputs, []).runs(run)
    node = Reader(tracer.runtime).as_converted(nodes[-1])
    return node, translate(node)


@pytest.mark.parametrize(
    ("node", "opset"), [*((each, 17) for each in NODES), ("LogSoftmax(x)", 11), ("Softmax(x)", 11)]
)
def test_the_call_is_the_converters(lite, tmp_path, node, opset):
    used = {
        name: data for name, data in WEIGHTS.items() if name in node.partition("(")[2].strip(")").split(", ")
    }
    # The converter moves its change of layout through many operators, so only those on images get an image.
    is_on_images = re.search("Conv|Pool|Resize|LRN|Pad", node)
    model = one_node("float[2,3,5,6] x" if is_on_images else "float[3,5,6] x", node, opset, used)
    subject = OnnxSubject(ModelFile(save(tmp_path, model)))
    _, ((operator, call),) = translated(subject)
    converted = lite.convert(subject.whole)
    (written,) = [each for each in converted.nodes if each.type == operator.type]
    theirs, ours = RELATIONS[operator.type].to_params(written.params), call.params | call.kernel_params
    for name in ours.keys() & theirs.keys():
        assert ours[name] == pytest.approx(theirs[name]), name
    tensors = [converted.tensors[index] for index in written.inputs]
    assert [each.shape for each in call.inputs] == [each.dims for each in tensors]
    for operand, tensor in zip(call.inputs, tensors, strict=True):
        if operand.decides_shape:
            np.testing.assert_array_equal(operand.array, tensor.data)


@pytest.mark.parametrize(
    ("inputs", "node", "opset", "weights", "attribute"),
    [
        ("float[2,3] x", "LeakyRelu(x)", 17, {}, "alpha"),
        ("float[2,3] x", "LeakyRelu<alpha=0.01>(x)", 17, {}, None),
        ("float[2,3] x", "ArgMax(x)", 17, {}, "keepdims"),
        ("float[2,3] x", "LayerNormalization(x, w, w)", 17, {"w": (3,)}, "axis"),
        ("float[3] x", "LayerNormalization(x, w, w)", 17, {"w": (3,)}, None),
        ("float[2,3] x", "Clip(x, , one)", 17, {"one": np.float32(1)}, "min"),
        ("float[2,1,3] x", "LogSoftmax(x)", 11, {}, None),
        ("float[2,2,3] x", "LogSoftmax(x)", 11, {}, "axis"),
        ("int64[3] x", "OneHot(x, d, v)", 17, {"d": np.int64(9), "v": [0, 1]}, "values"),
        ("int64[3] x", "OneHot<axis=-1>(x, d, v)", 17, {"d": np.int64(9), "v": np.float32([0, 1])}, None),
        ("float[2,3] x", "ReduceL1(x)", 17, {}, "mode"),
        ("float[1,2,6] x", "MaxPool<kernel_shape=[2]>(x)", 17, {}, "kernel_shape"),
        (
            "float[1,1,3,3] x",
            'Resize<mode="nearest", coordinate_transformation_mode="half_pixel">(x, , s)',
            17,
            {"s": WEIGHTS["scales"]},
            "nearest_mode",
        ),
        (
            "float[1,1,3,3] x",
            'Resize<mode="nearest", coordinate_transformation_mode="asymmetric">(x, , s)',
            17,
            {"s": WEIGHTS["scales"]},
            None,
        ),
        (
            "float[3,1,4] x",
            "GRU<hidden_size=2, linear_before_reset=1>(x, w, r, b, , h)",
            17,
            {"w": (1, 6, 4), "r": (1, 6, 2), "b": (1, 12), "h": (1, 1, 2)},
            "linear_before_reset",
        ),
    ],
)
def test_a_misreading_counts_where_lite_itself_fails(lite, tmp_path, inputs, node, opset, weights, attribute):
    model = one_node(inputs, node, opset, weights)
    lite_check, results = on_lite(lite, save(tmp_path, model))
    assert [each.attribute for each in translated(lite_check.subject)[0].lacking] == (
        [attribute] if attribute else []
    )
    assert (results.answer == "works") == (attribute is None)
