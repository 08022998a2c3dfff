import numpy as np

from counterparts import array, counterpart, only_if, run_onnx


@counterpart("Range", refuses=["zero-delta"])
def range_(case):
    if len(case.inputs) == 1:
        return [
            np.arange(case.params["start_"], case.params["limit_"], case.params["delta_"]).astype("int32")
        ]
    bounds = [tensor.data[0] for tensor in case.inputs]
    only_if(np.isfinite(bounds).all())
    return [np.arange(*bounds).astype(array(case.inputs[0]).dtype)]


@counterpart("Tile", refuses=["negative-multiple", "axis-out-of-range", "axis-below-range"])
def tile(case):
    x, multiples = map(array, case.inputs)
    only_if((x.size or multiples.min(initial=0) >= 0) and multiples.min(initial=0) > -1000)
    if not case.params:
        return [np.tile(x, multiples.ravel())]
    for axis, multiple in zip(case.params["dims_"], multiples.ravel(), strict=True):
        x = np.repeat(x, multiple, np.lib.array_utils.normalize_axis_index(axis, x.ndim))
    return [x]


@counterpart("AudioSpectrogram", dtypes=False)
def audio_spectrogram(case):
    signal, window = array(case.inputs[0], "float32"), case.params["window_size_"]
    only_if(window <= len(signal) and signal.size)
    frames = np.lib.stride_tricks.sliding_window_view(signal.T, window, axis=1)[:, :: case.params["stride_"]]
    return [np.fft.rfft(frames, n=int(2 ** np.ceil(np.log2(window))))]


@counterpart("DepthToSpace", refuses=["indivisible-channels", "input-rank"], dtypes=False)
def depth_to_space(case):
    x = array(case.inputs[0], "float32")
    only_if(case.params["block_size_"] < 100)
    if case.inputs[0].format != "NHWC" or x.ndim != 4:
        return run_onnx("DepthToSpace", x, blocksize=case.params["block_size_"])
    (y,) = run_onnx("DepthToSpace", x.transpose(0, 3, 1, 2), blocksize=case.params["block_size_"])
    return [y.transpose(0, 2, 3, 1)]
