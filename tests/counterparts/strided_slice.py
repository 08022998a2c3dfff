import numpy as np

from counterparts import array, counterpart, only_if, run_onnx


def python_index(params, place, begin, end, stride):
    def masked(name):
        return params.get(name, 0) >> place & 1

    if masked("ellipsisMask_"):
        return ...
    if masked("newAxisMask_"):
        return None
    if masked("shrinkAxisMask_"):
        return begin
    return slice(None if masked("begins_mask_") else begin, None if masked("ends_mask_") else end, stride)


@counterpart(
    "StridedSlice",
    refuses=[
        *("zero-stride", "too-many-indices", "several-ellipses", "single-index-outside-dim"),
        *("index-count", "axis-out-of-range", "repeated-axis"),
    ],
)
def strided_slice(case):
    x, given = array(case.inputs[0]), [array(each, "int64") for each in case.inputs[1:]]
    if len(given) == 4:
        # ONNX Runtime departs from ONNX in reading the largest end as "to the start" for a negative step.
        only_if(given[3].min(initial=0) >= 0 or given[1].max() < 2**31 - 1)
        return run_onnx("Slice", x, *given[:2], *(each if each.size else None for each in given[2:]))
    if len(given) == 2:
        return run_onnx("Slice", x, *given)
    columns = [each.tolist() for each in given] or [
        case.params[name] for name in ("begins_", "ends_", "strides_")
    ]
    only_if(len(set(map(len, columns))) == 1)
    rows = enumerate(zip(*columns, strict=True))
    return [np.asarray(x[tuple(python_index(case.params, place, *row) for place, row in rows)])]
