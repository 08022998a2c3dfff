from counterparts import counterpart, only_if, run_onnx
from counterparts.images import channels_first, in_layout, window_attributes


def max_pool(x, params):
    window = [params["window_h_"], params["window_w_"]]
    attributes = window_attributes(params)
    # With SAME, ONNX Runtime pads by a negative amount where the stride exceeds the window.
    only_if(
        params["pad_mode_"] != 1 or all(map(int.__ge__, window, attributes["strides"])) or min(window) < 1
    )
    rounds_up = params["round_type_"] == 1 and params["pad_mode_"] != 1
    return run_onnx("MaxPool", x, kernel_shape=window, ceil_mode=rounds_up, **attributes)[0]


@counterpart("Pooling", refuses=["window-under-1", "pad-covers-window"], dtypes=False)
def pooling(case):
    x = channels_first(case.inputs[0])
    y = run_onnx("GlobalMaxPool", x)[0] if case.params.get("global_") else max_pool(x, case.params)
    return [in_layout(y, case.inputs[0].format)] * case.outputs
