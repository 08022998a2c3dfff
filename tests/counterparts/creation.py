import numpy as np
import onnx

from counterparts import MOST_ELEMENTS, array, counterpart, only_if, run_onnx
from nnconform.core.dtypes import DTYPE_NAMES

BAD_SHAPES = ["negative-dim", "shape-dtype"]


@counterpart("Fill", refuses=[*BAD_SHAPES, "value-shape"])
def fill(case):
    value, dims = map(array, case.inputs)
    return [np.full(dims.ravel(), value)]


@counterpart("FillV2", refuses=[*BAD_SHAPES, "value-shape"])
def fill_v2(case):
    dims, value = map(array, case.inputs)
    return [np.full(dims.ravel(), value)]


@counterpart("ConstantOfShape", refuses=["negative-dim"])
def constant_of_shape(case):
    value = onnx.numpy_helper.from_array(np.ones(1, DTYPE_NAMES[case.params["data_type_"]]))
    return run_onnx("ConstantOfShape", array(case.inputs[0], "int64"), value=value)


@counterpart("RandomStandardNormal", refuses=BAD_SHAPES)
def random_standard_normal(case):
    return [np.random.default_rng(0).standard_normal(array(case.inputs[0]).ravel().tolist(), "float32")]


@counterpart("UniformReal", refuses=BAD_SHAPES)
def uniform_real(case):
    return [np.random.default_rng(0).random(array(case.inputs[0]).ravel().tolist(), "float32")]


@counterpart("RandomNormal")
def random_normal(case):
    only_if(case.inputs[0].dtype in ("float32", "float64"))
    return run_onnx("RandomNormalLike", array(case.inputs[0]), opset=21)


@counterpart("LinSpace", refuses=["negative-count"])
def lin_space(case):
    start, stop, count = map(array, case.inputs)
    return [np.linspace(start.item(), stop.item(), int(count.flat[0]), dtype=start.dtype)]


@counterpart("RaggedRange", refuses=["zero-delta"])
def ragged_range(case):
    bounds = np.broadcast_arrays(*(np.atleast_1d(array(tensor)) for tensor in case.inputs))
    only_if(np.isfinite(bounds).all())
    triples = list(zip(*(bound.tolist() for bound in bounds), strict=True))
    # NumPy refuses a range that would be too long, even where it runs the wrong way and is empty.
    only_if(all(abs(limit - start) <= MOST_ELEMENTS * abs(delta or 1) for start, limit, delta in triples))
    rows = [np.arange(*triple) for triple in triples]
    splits = np.cumsum([0, *map(len, rows)], dtype="int32")
    return [splits, np.concatenate([[], *rows]).astype(bounds[0].dtype)]
