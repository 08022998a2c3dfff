import numpy as np

from counterparts import array, counterpart, only_if, run_onnx


def direction(case):
    return "bidirectional" if case.params["bidirectional_"] else "forward"


def floats(tensors):
    only_if(all(tensor.size for tensor in tensors))
    return [array(tensor, "float32") for tensor in tensors]


def stacked_lstm(case, x, h, c, biases=0):
    """Runs an ONNX LSTM for each layer. Returns y, both states and the weights that it took, flat."""
    directions, hidden = 1 + case.params["bidirectional_"], c.shape[-1]
    last_h, last_c, weights = [], [], []
    for layer in range(0, len(h), directions):
        w, r = (np.zeros((directions, 4 * hidden, size), "float32") for size in (x.shape[-1], hidden))
        bias = np.zeros((directions, 8 * hidden), "float32")
        states = [state[layer : layer + directions] for state in (h, c)]
        y, layer_h, layer_c = run_onnx(
            "LSTM", x, w, r, bias, None, *states, outputs=3, hidden_size=hidden, direction=direction(case)
        )
        x = y.transpose(0, 2, 1, 3).reshape(len(y), y.shape[2], -1)
        last_h.append(layer_h)
        last_c.append(layer_c)
        weights += [w.ravel(), r.ravel(), *[bias.ravel()] * biases]
    return x, np.concatenate(last_h), np.concatenate(last_c), np.concatenate(weights)


@counterpart("Lstm", refuses=["bias-shape", "state-shape", "state-batch"], dtypes=False)
def lstm(case):
    only_if(case.outputs == 3 and len(case.inputs) != 7)
    if len(case.inputs) == 4:
        x, h, c, _ = floats(case.inputs)
        only_if(h.shape[-1] == c.shape[-1])
        return stacked_lstm(case, x, h, c)[:3]
    x, w, r, bias, h, c = floats(case.inputs)
    return run_onnx(
        "LSTM", x, w, r, bias, None, h, c, outputs=3, hidden_size=r.shape[-1], direction=direction(case)
    )


@counterpart(
    "Gru",
    refuses=[
        "input-rank",
        "gate-rows",
        "hidden-size",
        "directions",
        "input-size",
        "state-shape",
        "lengths-shape",
    ],
    dtypes=False,
)
def gru(case):
    x, w, r, bias, h = floats(case.inputs[:5])
    lengths = np.ones(case.inputs[5].shape, "int32") if len(case.inputs) == 6 else None
    return run_onnx(
        "GRU", x, w, r, bias, lengths, h, outputs=2, hidden_size=r.shape[-1], direction=direction(case)
    )


@counterpart("CustomGru", refuses=["input-rank", "operand-shape"], dtypes=False)
def custom_gru(case):
    x, w, r, input_bias, hidden_bias, h = floats(case.inputs)
    bias = np.concatenate([input_bias, hidden_bias])
    state = h.reshape(1, x.shape[1], -1)
    (y,) = run_onnx("GRU", x, w[None], r[None], bias[None], None, state, hidden_size=r.shape[-1])
    return [y.squeeze(1)]


def forward_inputs(case, x, y, h, c):
    """What a gradient is shaped like, once the forward pass has shown that it gives the case's y."""
    result, last_h, last_c, weights = stacked_lstm(case, x, h, c, case.params["has_bias_"])
    assert result.shape == y.shape
    return x, last_h, last_c, weights.reshape(-1, 1, 1)


@counterpart("LstmGrad", dtypes=False)
def lstm_grad(case):
    x, h, c, weights, y = floats(case.inputs[:5])
    return [*forward_inputs(case, x, y, h, c)[:3], weights]


@counterpart("LstmGradData", dtypes=False)
def lstm_grad_data(case):
    y, _, h, c = floats(case.inputs[:4])
    x = np.zeros((*y.shape[:2], case.params["input_size_"]), "float32")
    return forward_inputs(case, x, y, h, c)[:3]


@counterpart("LstmGradWeight", dtypes=False)
def lstm_grad_weight(case):
    x, h, y = floats(case.inputs[:3])
    return forward_inputs(case, x, y, h, h)[3:]
