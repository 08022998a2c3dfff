import numpy as np

from counterparts import array, counterpart, only_if, run_onnx


@counterpart("Attention", refuses=["key-shape"], dtypes=False)
def attention(case):
    query, key, value = (array(tensor, "float32") for tensor in case.inputs[:3])
    only_if(query.size and query.ndim == key.ndim == value.ndim and query.ndim in (2, 3))
    only_if(query.size * key.size < 2**26)
    heads = case.params["head_num_"]
    width = heads * case.params["head_size_"]
    projected = [
        np.array(each @ np.ones((each.shape[-1], width)), "float32", ndmin=3) for each in (query, key, value)
    ]
    y, keys, values = run_onnx(
        "Attention", *projected, outputs=3, opset=23, q_num_heads=heads, kv_num_heads=heads
    )
    return [y if query.ndim == 3 else y[0], keys.swapaxes(2, 3), values][: case.outputs]
