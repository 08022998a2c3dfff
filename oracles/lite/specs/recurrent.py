"""LSTM and GRU layers, in ONNX's layouts."""

from collections.abc import Sequence

import numpy as np

from nnconform.core.operator import Rule
from nnconform.oracles.kernel.call import KernelCall
from nnconform.oracles.kernel.case import Array
from nnconform.oracles.kernel.expectation import Output
from nnconform.oracles.kernel.specs.fused import defined_if
from nnconform.oracles.kernel.tolerances import ROUNDED, SUM, growth
from nnconform.oracles.lite.operator import lite
from nnconform.oracles.shape.rules import CONVENTION

_SQUASHED = ROUNDED._replace(relative=4e-4, floor=1.0, of="the number of steps")
"""Libraries take tanh for 1 where it is 9e-5 less. A step does that twice, and passes its error on."""
_SATURATED, _HUGE = 100, 1e4
"""A gate past the first no longer moves, whatever the state adds."""
_RULES: dict[str, str | Rule] = {
    "huge-gate": "A gate whose input is above 10,000 in size is saturated like any other.",
    "one-sequence": "A batch of one sequence is computed like any other.",
    "bidirectional": "The second direction runs from the last step to the first.",
    "variable-weight": Rule("A weight or a bias that is not constant is used, or refused.", CONVENTION),
}


def _sigmoid(x: Array) -> Array:
    return np.asarray((1 + np.tanh(x / 2)) / 2)


def _products(x: Array, w: Array) -> Array:
    return np.asarray(x @ w.reshape(-1, x.shape[2]).T)


def _lost_in_gates(x: Array, w: Array) -> float:
    """What rounding the sums x W can cost. Large inputs that cancel leave a gate in doubt."""
    errors = SUM.relative * growth(x.shape[2], "float32") * _products(np.abs(x), np.abs(w))
    return float(errors.max(initial=0, where=np.abs(_products(x, w)) < errors + _SATURATED))


def _mark_regions(call: KernelCall, x: Array, w: Array, weights: Sequence[int]) -> None:
    has_a_huge_gate = (np.abs(_products(x, w)) > _HUGE).any()
    call.unusual("huge-gate", has_a_huge_gate)
    call.region("one-sequence", x.shape[1] == 1)
    call.region("bidirectional", call.param("bidirectional"))
    call.may_refuse("variable-weight", not all(map(call.is_constant, weights)))
    call.region("values", has_a_huge_gate)  # The other gates may be what is wrong.


def _steps(x: Array, direction: int) -> range:
    return range(len(x))[:: -1 if direction else 1]


def _outputs(call: KernelCall, lost_in_a_step: float, *results: Array) -> list[Output]:
    steps = float(call.inputs[0].shape[0])
    shaped = (each.reshape(shape) for each, shape in zip(results, call.shapes, strict=True))
    # ONNX Runtime too clamps the gates, which turns NaN into a number.
    return [Output(each, steps, free=np.isnan(each), slack=steps * lost_in_a_step) for each in shaped]


def _from_flat_weights(x: Array, h: Array, c: Array, flat: Array) -> list[Array]:
    """MindSpore's operands as ONNX's, whose gates are in the order i, o, f, g in place of i, f, g, o."""
    defined_if(len(h) == 1 and h.shape == c.shape)
    rows, features, hidden = 4 * h.shape[2], x.shape[2], h.shape[2]
    w, r, given = np.split(flat.ravel(), [rows * features, rows * (features + hidden)])
    defined_if(given.size in (0, rows, 2 * rows))
    biases = np.pad(given, (0, 2 * rows - given.size)).reshape(2, rows)
    order = np.arange(rows).reshape(4, hidden)[[0, 3, 1, 2]].ravel()
    w, r = (each.reshape(1, rows, -1)[:, order] for each in (w, r))
    return [w, r, biases[:, order].reshape(1, -1), h, c]


@lite(
    "LSTM",
    dtypes="float32",
    authority="ONNX LSTM",
    tolerance=_SQUASHED,
    heavy=True,
    rules={
        "values": "Each step has the gates i, o, f, g = x W + h R + bias. Then c becomes sigmoid(f) * c + "
        "sigmoid(i) * tanh(g), and h becomes sigmoid(o) * tanh(c).",
        "flat-weights": Rule(
            "With four inputs, the last holds W, R and up to two biases, with the gates as i, f, g, o.",
            "mindspore.ops.LSTM",
        ),
        "projection": Rule("A seventh input projects each h, or is refused.", "torch.nn.LSTM"),
        **_RULES,
    },
)
def lstm(call: KernelCall, x: Array, *operands: Array) -> list[Output]:
    defined_if(not call.param("zoneout_cell") and not call.param("zoneout_hidden"))
    is_flat = len(operands) == 3
    w, r, bias, first_h, first_c, *projection = _from_flat_weights(x, *operands) if is_flat else operands
    _mark_regions(call, x, w, (3,) if is_flat else (1, 2, 3))
    call.region("flat-weights", is_flat)
    call.unusual("projection", projection)
    call.may_refuse("projection", projection)
    last_h, last_c = (each.reshape(len(w), x.shape[1], -1).copy() for each in (first_h, first_c))
    y = np.zeros((len(x), *last_h.shape))
    for direction, (h, c) in enumerate(zip(last_h, last_c, strict=True)):
        from_x = x @ w[direction].T + bias[direction].reshape(2, -1).sum(0)
        for step in _steps(x, direction):
            i, o, f, g = np.split(from_x[step] + h @ r[direction].T, 4, 1)
            c[:] = _sigmoid(f) * c + _sigmoid(i) * np.tanh(g)
            hidden = _sigmoid(o) * np.tanh(c)
            y[step, direction] = h[:] = hidden @ projection[0][direction].T if projection else hidden
    return _outputs(call, _lost_in_gates(x, w), y, last_h, last_c)


@lite(
    "GRU",
    dtypes="float32",
    authority="ONNX GRU",
    tolerance=_SQUASHED,
    heavy=True,
    rules={
        "values": "Each step has the gates z, r = sigmoid(x W + h R + bias), and n = tanh(x W + (r * h) R + "
        "bias). Then h becomes (1 - z) * n + z * h.",
        "lengths": "Past its length, a sequence's outputs are 0 and its state stays.",
        **_RULES,
    },
)
def gru(
    call: KernelCall, x: Array, w: Array, r: Array, bias: Array, first_h: Array, lengths: Array | None = None
) -> list[Output]:
    ends = np.array(len(x)) if lengths is None else lengths.reshape(-1, 1)
    defined_if(((ends >= 1) & (ends <= len(x))).all())
    call.region("lengths", lengths is not None)
    _mark_regions(call, x, w, (1, 2, 3))
    last_h = first_h.reshape(len(w), x.shape[1], -1).copy()
    y = np.zeros((len(x), *last_h.shape))
    for direction, h in enumerate(last_h):
        x_z, x_r, x_n = np.split(x @ w[direction].T + bias[direction].reshape(2, -1).sum(0), 3, -1)
        r_z, r_r, r_n = np.split(r[direction].T, 3, -1)
        for step in _steps(x, direction):
            update, reset = _sigmoid(x_z[step] + h @ r_z), _sigmoid(x_r[step] + h @ r_r)
            new = (1 - update) * np.tanh(x_n[step] + (reset * h) @ r_n) + update * h
            y[step, direction], h[:] = np.where(step < ends, new, 0), np.where(step < ends, new, h)
    return _outputs(call, _lost_in_gates(x, w), y, last_h)
