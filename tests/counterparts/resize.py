import numpy as np

from counterparts import array, counterpart, only_if, run_onnx
from counterparts.images import channels_first, in_layout


@counterpart("Resize", refuses=["size-under-1", "scale-not-positive"], dtypes=False)
def resize(case):
    x, *given = case.inputs
    values = np.array(given[0].data if given else [case.params["new_height_"], case.params["new_width_"]])
    only_if(len(values) > 1 and np.isfinite(values).all())
    nhwc = in_layout(channels_first(x), "NHWC")
    is_scales = values.dtype.kind == "f"
    if len(values) == 2:
        values = [1, *values, 1] if is_scales else [nhwc.shape[0], *values, nhwc.shape[3]]
    target = [np.array(values, "float32")] if is_scales else [None, np.array(values, "int64")]
    (y,) = run_onnx("Resize", nhwc, None, *target)
    return [in_layout(y.transpose(0, 3, 1, 2), x.format)]


@counterpart("CropAndResize", refuses=["boxes-shape", "box-indices-shape"], dtypes=False)
def crop_and_resize(case):
    x, boxes, indices, size = case.inputs
    # ONNX Runtime aborts on boxes of another rank.
    only_if(boxes.rank == 2)
    height, width = size.data
    (y,) = run_onnx(
        "RoiAlign",
        *(channels_first(x), array(boxes), array(indices, "int64")),
        output_height=height,
        output_width=width,
        opset=16,
    )
    return [in_layout(y, x.format)]


@counterpart("ROIPooling", refuses=["pooled-size-under-1"], dtypes=False)
def roi_pooling(case):
    x, regions = case.inputs
    pooled = [case.params["pooledH_"], case.params["pooledW_"]]
    rows = array(regions).reshape(regions.shape[0], -1)
    (y,) = run_onnx("MaxRoiPool", channels_first(x), rows, pooled_shape=pooled, opset=21)
    return [in_layout(y, x.format)]
