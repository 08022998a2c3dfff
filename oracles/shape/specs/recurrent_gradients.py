"""The gradients of an LSTM with flat weights. The letters are those of the recurrent family."""

from collections.abc import Sequence

from nnconform.core.case import Tensor
from nnconform.core.expectation import ANY
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import operator
from nnconform.oracles.shape.rules import CODE_ONLY
from nnconform.oracles.shape.specs.recurrent import directions_of, flat_weight_count

_RULES: dict[str, str | Rule] = {
    "input-rank": "A leading sequence that is not 3-D is refused.",
    "operand-shape": "The operands are those of one forward pass with the struct's sizes, which are at least "
    "1: x is [T, B, I], y and dy are [T, B, D * H], the states [layers * D, B, H], and flat weights fit.",
    "stacked-layers": "More than one layer may be refused; otherwise every layer has its states and weights.",
}
_WEIGHT_RULES: dict[str, str | Rule] = {
    "weight-layout": Rule("Flat weights in another shape than [n, 1, 1] may be refused.", CODE_ONLY)
}


def _forward_pass(
    call: Call, leading: Tensor, features: int, ys: Sequence[Tensor], states: Sequence[Tensor]
) -> list[int]:
    """Holds the tensors to one another. Returns the number of weights with no, one and two biases."""
    steps, batch, _ = leading.shape
    directions, hidden = directions_of(call), call.param("hidden_size_")
    layers = states[0].shape[0] // directions if states[0].rank else 0
    call.require(
        "operand-shape",
        min(layers, features, hidden) >= 1
        and all(state.shape == (layers * directions, batch, hidden) for state in states)
        and all(y.shape == (steps, batch, directions * hidden) for y in ys),
    )
    call.may_refuse("stacked-layers", layers > 1)
    return [flat_weight_count(directions, layers, features, hidden, biases=biases) for biases in range(3)]


def _check_weights(call: Call, weights: Tensor, counts: Sequence[int]) -> None:
    call.require("operand-shape", weights.size in counts)
    call.may_refuse("weight-layout", weights.shape[1:] != (1, 1))


@operator(
    "LstmGrad",
    struct="LstmGradParameter",
    inputs=11,
    outputs=4,
    exact_inputs=True,
    for_floats=True,
    authority="MindSpore's LSTMGrad primitive",
    shared=("empty-input",),
    rules={
        "shape": "The gradients have the shapes of x, h, c and the weights.",
        "other-input-size": Rule(
            "The kernel takes I from x, so an input_size_ that differs is ignored or refused.", CODE_ONLY
        ),
        **_RULES,
        **_WEIGHT_RULES,
    },
)
def lstm_grad(call: Call) -> Sequence[Tensor]:
    x, h, c, weights, y, last_h, last_c, dy, dh, dc, _reserve = call.inputs
    call.require("input-rank", x.rank == 3)
    features = x.shape[2]
    _check_weights(call, weights, _forward_pass(call, x, features, [y, dy], [h, c, last_h, last_c, dh, dc]))
    call.may_refuse("other-input-size", call.param("input_size_") != features)
    return [Tensor(each.shape, x.dtype, ANY) for each in (x, h, c, weights)]


@operator(
    "LstmGradData",
    struct="LstmGradParameter",
    inputs=9,
    outputs=3,
    exact_inputs=True,
    for_floats=True,
    authority="MindSpore's LSTMGradData primitive",
    shared=("empty-input",),
    rules={
        "shape": "The gradients are [T, B, input_size_] and like both states.",
        **_RULES,
        **_WEIGHT_RULES,
    },
)
def lstm_grad_data(call: Call) -> Sequence[Tensor]:
    y, dy, dh, dc, weights, h, c, _reserve, _state = call.inputs
    call.require("input-rank", dy.rank == 3)
    features = call.param("input_size_")
    _check_weights(call, weights, _forward_pass(call, dy, features, [dy, y], [dh, dc, h, c]))
    return [Tensor(dims, dy.dtype, ANY) for dims in ((*dy.shape[:2], features), h.shape, c.shape)]


@operator(
    "LstmGradWeight",
    struct="LstmGradParameter",
    inputs=5,
    exact_inputs=True,
    for_floats=True,
    authority="MindSpore's LSTMGradWeight primitive",
    shared=("empty-input", "dim-above-int32"),
    rules={
        "shape": "The gradient is [n, 1, 1], for the weights of all gates and, with has_bias_, two biases.",
        **_RULES,
        "input-rank": "An x, hidden state or y that is not 3-D is refused.",
    },
)
def lstm_grad_weight(call: Call) -> Sequence[Tensor]:
    x, h, y, _reserve, _state = call.inputs
    call.require("input-rank", x.rank == h.rank == y.rank == 3)
    call.require("operand-shape", x.shape[2] == call.param("input_size_"))
    count = _forward_pass(call, x, x.shape[2], [y], [h])[2 if call.param("has_bias_") else 0]
    return [Tensor((count, 1, 1), x.dtype, ANY)]
