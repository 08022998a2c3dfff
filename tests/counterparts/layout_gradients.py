import numpy as np

from counterparts import array, counterpart, only_if


@counterpart("FlattenGrad", refuses=["gradient-size"])
def flatten_grad(case):
    dy, shape = map(array, case.inputs)
    return [dy.reshape(shape)]


@counterpart(
    "StridedSliceGrad",
    refuses=["gradient-size", "invalid-index"],
)
def strided_slice_grad(case):
    dy, shape, *vectors = case.inputs
    only_if(np.prod(np.maximum(shape.data, 1), dtype=float) < 1e7)

    def entry(position, begin, end, stride):
        masks = {name for name, bits in case.params.items() if bits >> position & 1}
        if masks & {"ellipsisMask_", "newAxisMask_"}:
            return Ellipsis if "ellipsisMask_" in masks else np.newaxis
        if "shrinkAxisMask_" in masks:
            return begin
        return slice(
            None if "begins_mask_" in masks else begin, None if "ends_mask_" in masks else end, stride
        )

    bounds = zip(*(vector.data for vector in vectors), strict=True)
    index = tuple(entry(position, *each) for position, each in enumerate(bounds))
    dx = np.zeros(shape.data, dy.dtype)
    dx[index] = array(dy).reshape(dx[index].shape)
    return [dx]
