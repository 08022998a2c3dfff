import numpy as np

from counterparts import array, counterpart, only_if


@counterpart("Mfcc", refuses=["input-rank"])
def mfcc(case):
    spectrogram, count = array(case.inputs[0], "float32"), case.params["dct_coeff_num_"]
    bands = 4
    mel = np.einsum("cfb,bm->cfm", spectrogram, np.ones((*spectrogram.shape[-1:], bands)))
    cosines = np.cos(np.outer(np.arange(bands) + 0.5, np.arange(count)) * np.pi / bands)
    return [(np.log1p(mel) @ cosines).astype("float32")]


@counterpart("Rfft", refuses=["negative-length", "scalar-input"])
def rfft(case):
    return [np.fft.rfft(array(case.inputs[0]), case.params["fft_length_"])]


@counterpart("FftReal", "FftImag")
def complex_part(case):
    (spectrum,) = case.inputs
    if spectrum.shape[-1:] == (2,):
        values = array(spectrum, "float32").view("complex64").squeeze(-1)
    else:
        values = array(spectrum, "complex64")
    return [values.real if case.op == "FftReal" else values.imag]


@counterpart("Splice", refuses=["partial-row", "empty-context", "output-width"])
def splice(case):
    x, params = array(case.inputs[0]), case.params
    only_if(x.size and params["forward_indexes_"] and params["output_dim_"] >= 0)
    windows = x[:, np.reshape(params["forward_indexes_"], (-1, params["context_dim_"]))]
    return [windows.reshape(*windows.shape[:2], params["output_dim_"])]


@counterpart("Affine", refuses=["inner-dim", "too-few-frames", "input-rank"])
def affine(case):
    x, weight = map(array, case.inputs[:2])
    offsets = np.subtract(case.params["context_"], case.params["context_"][0])
    only_if((x.size or not x.shape[1]) and weight.ndim <= 3)  # NumPy would keep the weight's leading 1s.
    windows = np.lib.stride_tricks.sliding_window_view(x, offsets[-1] + 1, axis=1)[..., offsets]
    spliced = np.einsum("brfo->brof", windows).reshape(*windows.shape[:2], -1)
    if case.params["matmul_parameter_.a_transpose_"]:
        spliced = spliced.mT
    return [spliced @ (weight.mT if case.params["matmul_parameter_.b_transpose_"] else weight)]
