import numpy as np

from counterparts import array, counterpart, only_if


@counterpart(
    "Matmul",
    refuses=[
        *("scalar-operand", "inner-size", "vector-length", "batch-mismatch", "empty-batch-mismatch"),
        *("bias-length", "bias-row-length", "bias-mismatch"),
    ],
    dtypes=False,
)
def matmul(case):
    a, b, *bias = (array(tensor, "float32") for tensor in case.inputs)
    product = np.matmul(
        a.mT if case.params["a_transpose_"] else a, b.mT if case.params["b_transpose_"] else b
    )
    if bias:
        product += bias[0]
    return [product]


@counterpart(
    "FullConnection", refuses=["partial-row", "inner-size", "no-features", "bias-length"], dtypes=False
)
def full_connection(case):
    x, weight, *bias = (array(tensor, "float32") for tensor in case.inputs)
    only_if(x.size)
    if case.params["use_axis_"]:
        rows = x.reshape(*x.shape[: case.params["axis_"]], -1)
    else:
        rows = x.reshape(-1, weight.shape[1])
    product = rows @ weight.T
    if case.params["has_bias_"]:
        product += bias[0].ravel()
    return [product]
