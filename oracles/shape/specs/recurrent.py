"""LSTM and GRU layers.

T is the number of steps, B the batch, I the input size, H the hidden size, P the size of the
hidden state after a projection (otherwise H), and D the number of directions.
"""

from collections.abc import Sequence

from nnconform.core.case import Shape, Tensor
from nnconform.core.dtypes import INT32_MAX
from nnconform.core.expectation import ANY, EVERYTHING
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import operator
from nnconform.oracles.shape.rules import CODE_ONLY

_MINDSPORE_LSTM = "mindspore.ops.LSTM"
_INPUT_RANK = "An input sequence that is not 3-D is refused."

STATE_RULES: dict[str, str | Rule] = {
    "state-rank": Rule("With flat weights, the hidden and the cell state are 3-D.", _MINDSPORE_LSTM),
    "state-layers": Rule("With flat weights, each state has D rows for each layer.", _MINDSPORE_LSTM),
    "state-batch": Rule("With flat weights, each state has the batch of the sequence.", _MINDSPORE_LSTM),
    "stacked-layers": Rule(
        "More than one layer may be refused; otherwise every layer has its states and weights.",
        _MINDSPORE_LSTM,
    ),
}


def directions_of(call: Call) -> int:
    return 2 if call.param("bidirectional_") else 1


def count_layers(call: Call, batch: int, *states: Tensor) -> int:
    """The number of layers that states of [layers * D, B, size] stand for, under STATE_RULES."""
    call.require("state-rank", all(state.rank == 3 for state in states))
    rows = states[0].shape[0]
    layers, rest = divmod(rows, directions_of(call))
    call.require("state-layers", layers and not rest and all(state.shape[0] == rows for state in states))
    call.require("state-batch", all(state.shape[1] == batch for state in states))
    call.may_refuse("stacked-layers", layers > 1)
    return layers


def flat_weight_count(
    directions: int, layers: int, features: int, hidden: int, *, biases: int, projected: int = 0
) -> int:
    state = projected or hidden
    inputs = features + (layers - 1) * directions * state
    return directions * (4 * hidden * (inputs + layers * (state + biases)) + layers * projected * hidden)


def _flat_weight_counts(call: Call, layers: int, features: int, hidden: int, projected: int = 0) -> list[int]:
    """With no, one and two biases. The kernel tells from the count which there are."""
    return [
        flat_weight_count(directions_of(call), layers, features, hidden, biases=biases, projected=projected)
        for biases in range(3)
    ]


def _lstm_with_flat_weights(call: Call) -> list[Shape]:
    x, h, c, weights = call.inputs
    steps, batch, features = x.shape
    layers = count_layers(call, batch, h, c)
    state, hidden = h.shape[2], c.shape[2]
    call.require("state-size", state <= hidden)
    projected = state if state != hidden or call.param("project_size_") else 0
    counts = _flat_weight_counts(call, layers, features, hidden, projected)
    call.may_refuse("unusual-weights", weights.size not in counts or weights.shape[1:] != (1, 1))
    call.form("flat-weights")
    y = [call.decide("flat-weights", dim) for dim in (steps, batch, directions_of(call) * state)]
    return [tuple(y), h.shape, c.shape]


def _lstm_with_gate_weights(call: Call) -> list[Shape]:
    x, w, r, bias, h, c, *projection = call.inputs
    steps, batch, features = x.shape
    directions = directions_of(call)
    call.require("gate-weights", w.rank == r.rank == 3)
    hidden = w.shape[1] // 4
    state = r.shape[2] if projection else hidden
    call.require("gate-weights", w.shape == (directions, 4 * hidden, features))
    call.require("gate-weights", r.shape == (directions, 4 * hidden, state))
    call.require("bias-shape", bias.shape == (directions, 8 * hidden))
    states: list[Shape] = [(directions, batch, state), (directions, batch, hidden)]
    for given, dims in zip((h, c), states, strict=True):
        call.require("state-shape", dims in (given.shape, (1, *given.shape)))
    for given in projection:
        call.form("projection")
        call.require("projection-rows", given.rank == 3 and given.shape[1] == state)
        call.require("projection-shape", given.shape == (directions, state, hidden))
    call.may_refuse("2d-state", 2 in (h.rank, c.rank))
    return [(steps, directions, batch, state), *states]


@operator(
    "Lstm",
    struct="LstmParameter",
    inputs=(4, 6, 7, 8),
    outputs=(3, 5),
    for_floats=True,
    authority="ONNX LSTM",
    shared=("empty-input",),
    rules={
        "shape": "x, W, R, bias, h and c give [T, D, B, H] and two states of [D, B, H].",
        "projection": Rule("With a projection, the output and the hidden state end in P.", "torch.nn.LSTM"),
        "flat-weights": Rule("x, h, c and flat weights give [T, B, D * P] and both states.", _MINDSPORE_LSTM),
        "input-rank": _INPUT_RANK,
        "gate-weights": "W is [D, 4H, I] and R is [D, 4H, P].",
        "bias-shape": "The bias is [D, 8H].",
        "state-shape": "With gate weights, the hidden state is [D, B, P] and the cell state [D, B, H].",
        "2d-state": Rule("With one direction, a state without its first dim may be refused.", CODE_ONLY),
        "projection-rows": Rule("A projection is 3-D, with P rows.", "torch.nn.LSTM"),
        "projection-shape": Rule("A projection has D matrices of H columns.", "torch.nn.LSTM"),
        **STATE_RULES,
        "state-size": Rule(
            "With flat weights, the hidden state is no wider than the cell state.", _MINDSPORE_LSTM
        ),
        "unusual-weights": Rule(
            "Flat weights that are not [n, 1, 1], with the n that the kernel checks for, may be refused.",
            CODE_ONLY,
        ),
        "workspace": Rule(
            "A fourth output is a flat workspace, and a fifth is like the cell state.", CODE_ONLY
        ),
        "workspace-above-int32": Rule(
            "A workspace in which the kernel would keep more than 2^31-1 values is refused.", CODE_ONLY, True
        ),
    },
)
def lstm(call: Call) -> Sequence[Tensor]:
    x = call.inputs[0]
    if len(call.inputs) > 7:
        # The count tells the forms apart, so with a surplus input the seventh need not be a projection.
        call.unspecified("input-count")
    call.require("input-rank", x.rank == 3)
    y, h, c = _lstm_with_flat_weights(call) if len(call.inputs) == 4 else _lstm_with_gate_weights(call)
    shapes = [y, h, c]
    if call.output_count > 3:
        # For each step, the kernel keeps the hidden state, the cell state and the four gates.
        kept = x.shape[0] * x.shape[1] * directions_of(call) * (h[2] + 5 * c[2])
        call.require("workspace-above-int32", kept <= INT32_MAX)
        shapes += [(call.decide("workspace", kept, also=EVERYTHING),), c]
    return [Tensor(dims, x.dtype, ANY) for dims in shapes]


def _check_lengths(call: Call, lengths: Tensor, batch: int) -> None:
    call.require("lengths-shape", lengths.shape == (batch,) or lengths.size == 1)
    if lengths.shape == (batch,):
        call.region("lengths-of-a-batch", batch > 1)
    else:
        call.may_refuse("one-length")
    call.may_refuse("lengths-not-int32", lengths.dtype != "int32")


@operator(
    "Gru",
    struct="GruParameter",
    inputs=(5, 6),
    outputs=2,
    exact_inputs=True,
    for_floats=True,
    authority="ONNX GRU",
    shared=("empty-input",),
    rules={
        "shape": "x, W, R, bias and h give [T, D, B, H] and a state of [D, B, H].",
        "input-rank": _INPUT_RANK,
        "gate-rows": "W and R are 3-D with one number of rows, and the bias has twice as many columns.",
        "hidden-size": "R has three times as many rows as columns: one matrix for each gate.",
        "directions": "W and R hold one matrix for each direction, and the bias one vector.",
        "input-size": "W has I columns.",
        "state-shape": "The initial state is [D, B, H].",
        "2d-state": Rule("With one direction, a state without its first dim may be refused.", CODE_ONLY),
        "lengths-of-a-batch": "The optional sequence lengths are a vector of B values, for any B.",
        "one-length": Rule("A single length for the whole batch may be refused.", CODE_ONLY),
        "lengths-not-int32": Rule("Lengths of another type than int32 may be refused.", CODE_ONLY),
        "lengths-shape": "Sequence lengths of any other shape are refused.",
    },
)
def gru(call: Call) -> Sequence[Tensor]:
    x, w, r, bias, h, *lengths = call.inputs
    directions = directions_of(call)
    call.require("input-rank", x.rank == 3)
    steps, batch, features = x.shape
    call.require("gate-rows", w.rank == r.rank == 3 and w.shape[1] == r.shape[1])
    _, rows, hidden = r.shape
    call.require("gate-rows", bias.shape[1:2] == (2 * rows,))
    call.require("hidden-size", rows == 3 * hidden)
    call.require("directions", w.shape[:1] == r.shape[:1] == bias.shape[:-1] == (directions,))
    call.require("input-size", w.shape[2] == features)
    state = (directions, batch, hidden)
    call.require("state-shape", state in (h.shape, (1, *h.shape)))
    call.may_refuse("2d-state", h.rank == 2)
    for given in lengths:
        _check_lengths(call, given, batch)
    return [Tensor((steps, *state), x.dtype, ANY), Tensor(state, x.dtype, ANY)]


@operator(
    "CustomGru",
    inputs=6,
    exact_inputs=True,
    for_floats=True,
    authority=CODE_ONLY,
    shared=("empty-input",),
    rules={
        "shape": "[T, B, I], two weights, two biases and a state give [T, B, H].",
        "input-rank": _INPUT_RANK,
        "gate-rows": "The input weight is 2-D, and its rows are a multiple of 3.",
        "operand-shape": "The weights are [3H, I] and [3H, H], each bias is [3H], and the initial state "
        "holds B * H values.",
    },
)
def custom_gru(call: Call) -> Sequence[Tensor]:
    x, w, r, input_bias, hidden_bias, h = call.inputs
    call.require("input-rank", x.rank == 3)
    call.require("gate-rows", w.rank == 2 and w.shape[0] % 3 == 0)
    steps, batch, features = x.shape
    hidden = w.shape[0] // 3
    call.require("operand-shape", w.shape[1] == features and r.shape == (3 * hidden, hidden))
    call.require("operand-shape", input_bias.shape == hidden_bias.shape == (3 * hidden,))
    call.require("operand-shape", h.size == batch * hidden)
    return [Tensor((steps, batch, hidden), x.dtype, ANY)]
