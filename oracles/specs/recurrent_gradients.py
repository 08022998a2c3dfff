"""The gradients of an LSTM with flat weights. The letters are those of the recurrent family."""

from collections.abc import Sequence

from nnconform.case import Tensor
from nnconform.oracles.call import Call
from nnconform.oracles.expectation import ANY
from nnconform.oracles.nnacl_operator import operator
from nnconform.oracles.rules import Rule
from nnconform.oracles.specs.recurrent import (
    FLAT_WEIGHT_RULES,
    STATE_RULES,
    check_flat_weights,
    count_layers,
    directions_of,
    flat_weight_count,
)

_RULES: dict[str, str | Rule] = {
    "input-rank": "A leading sequence that is not 3-D is refused.",
    "size-under-1": "An input_size_ or hidden_size_ under 1 is refused.",
    **STATE_RULES,
    "size-mismatch": "The states end in hidden_size_, x ends in input_size_, and y and dy are [T, B, D * H].",
}


def _check_forward_pass(
    call: Call, xs: Sequence[Tensor], ys: Sequence[Tensor], states: Sequence[Tensor]
) -> tuple[int, int, int]:
    """Holds the tensors to the sizes in the struct. Returns the layers, input size and hidden size."""
    features, hidden = call.param("input_size_"), call.param("hidden_size_")
    leading = (*xs, *ys)[0]
    call.require("input-rank", leading.rank == 3)
    call.require("size-under-1", min(features, hidden) >= 1)
    steps, batch, _ = leading.shape
    layers = count_layers(call, batch, *states)
    call.require(
        "size-mismatch",
        all(state.shape[2] == hidden for state in states)
        and all(x.shape[2] == features for x in xs)
        and all(y.shape == (steps, batch, directions_of(call) * hidden) for y in ys),
    )
    return layers, features, hidden


@operator(
    "LstmGrad",
    struct="LstmGradParameter",
    inputs=11,
    outputs=4,
    exact_inputs=True,
    authority="MindSpore's LSTMGrad primitive",
    shared=("empty-input",),
    rules={
        "shape": "The gradients have the shapes of x, h, c and the weights.",
        **_RULES,
        **FLAT_WEIGHT_RULES,
    },
)
def lstm_grad(call: Call) -> Sequence[Tensor]:
    x, h, c, weights, y, last_h, last_c, dy, dh, dc, _reserve = call.inputs
    sizes = _check_forward_pass(call, [x], [y, dy], [h, c, last_h, last_c, dh, dc])
    check_flat_weights(call, weights, *sizes)
    return [Tensor(each.shape, x.dtype, ANY) for each in (x, h, c, weights)]


@operator(
    "LstmGradData",
    struct="LstmGradParameter",
    inputs=9,
    outputs=3,
    exact_inputs=True,
    authority="MindSpore's LSTMGradData primitive",
    shared=("empty-input",),
    rules={
        "shape": "The gradients are [T, B, input_size_] and like both states.",
        **_RULES,
        **FLAT_WEIGHT_RULES,
    },
)
def lstm_grad_data(call: Call) -> Sequence[Tensor]:
    y, dy, dh, dc, weights, h, c, _reserve, _state = call.inputs
    layers, features, hidden = _check_forward_pass(call, [], [dy, y], [dh, dc, h, c])
    check_flat_weights(call, weights, layers, features, hidden)
    return [Tensor(dims, dy.dtype, ANY) for dims in ((*dy.shape[:2], features), h.shape, c.shape)]


@operator(
    "LstmGradWeight",
    struct="LstmGradParameter",
    inputs=5,
    exact_inputs=True,
    authority="MindSpore's LSTMGradWeight primitive",
    shared=("empty-input", "dim-above-int32"),
    rules={
        "shape": "The gradient is [n, 1, 1], for the weights of all gates and, with has_bias_, two biases.",
        **_RULES,
    },
)
def lstm_grad_weight(call: Call) -> Sequence[Tensor]:
    x, h, y, _reserve, _state = call.inputs
    sizes = _check_forward_pass(call, [x], [y], [h])
    count = flat_weight_count(directions_of(call), *sizes, biases=2 if call.param("has_bias_") else 0)
    return [Tensor((count, 1, 1), x.dtype, ANY)]
