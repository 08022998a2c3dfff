"""What NumPy and ONNX Runtime really compute, to hold the specs against.

A counterpart takes a generated case and returns the arrays that the real operator gives. It raises
`Incomparable` for a case that the other framework cannot express; `refusals.is_refusal` says which other
exceptions are that framework's refusal. The rest are mistakes here, and fail the test.
"""

import importlib
import pkgutil

import numpy as np
import onnx
import onnxruntime

from nnconform.core.dtypes import sized

COUNTERPARTS = {}
MOST_ELEMENTS = 200_000


class Incomparable(Exception):
    pass


def counterpart(*names, refuses=(), dtypes=True):
    """`refuses` names the violated rules that the counterpart must refuse too."""

    def register(function):
        COUNTERPARTS.update(dict.fromkeys(names, (function, frozenset(refuses), dtypes)))
        return function

    return register


def load():
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return COUNTERPARTS


def only_if(condition):
    if not condition:
        raise Incomparable


def array(tensor, dtype=None):
    """The tensor's data, or zeros."""
    dtype = dtype or sized(tensor.dtype)
    if tensor.data is None:
        return np.zeros(tensor.shape, dtype)
    return np.array(tensor.data, dtype).reshape(tensor.shape)


def run_onnx(op_type, *inputs, outputs=1, opset=22, domain="", **attributes):
    """Runs one node in ONNX Runtime. None leaves an optional input out."""
    feeds = {f"in{i}": np.asarray(value) for i, value in enumerate(inputs) if value is not None}
    names = ["" if value is None else f"in{i}" for i, value in enumerate(inputs)]
    results = [f"out{i}" for i in range(outputs)]
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node(op_type, names, results, domain=domain, **attributes)],
        "case",
        [
            onnx.helper.make_tensor_value_info(name, onnx.helper.np_dtype_to_tensor_dtype(value.dtype), None)
            for name, value in feeds.items()
        ],
        [onnx.helper.make_empty_tensor_value_info(name) for name in results],
    )
    model = onnx.helper.make_model(
        graph, opset_imports=[onnx.helper.make_opsetid(domain, opset)], ir_version=10
    )
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)
