"""Generators for LSTM and GRU."""

from nnconform.core.case import Json
from nnconform.oracles.kernel.case import KernelCase, Operand
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel.data import (
    case,
    length,
    numbers,
)
from nnconform.strategies.lite.variations import generator


class _Layer:
    """The sizes of a recurrent layer, and operands that keep its gates away from saturation."""

    def __init__(self, draw: Draw, gates: int, may_reverse: bool = True) -> None:
        self._draw = draw
        self.steps = draw.integer(1, 4)
        self.batch = draw.choice((1, 1, 2, 2, 3, 4, 5, 7, 13))
        self.features = length(draw) % 40 + 1
        self.hidden = 8 * draw.integer(1, 5) if draw.boolean(40) else length(draw) % 40 + 1
        self.directions = 2 if may_reverse and draw.boolean(35) else 1
        self.rows = gates * self.hidden
        self._has_constant_weights = not draw.boolean(8)
        self._has_constant_states = draw.boolean(35)

    def sequence(self) -> Operand:
        return numbers(self._draw, (self.steps, self.batch, self.features), "float32")

    def weight(self, *dims: int) -> Operand:
        largest = 1 if max(self.features, self.hidden) < 8 else 0.25
        return numbers(self._draw, dims, "float32", -largest, largest, constant=self._has_constant_weights)

    def gate_weights(self, state: int) -> list[Operand]:
        last_dims = ((self.rows, self.features), (self.rows, state), (2 * self.rows,))
        return [self.weight(self.directions, *dims) for dims in last_dims]

    def state(self, size: int) -> Operand:
        dims = (self.directions, self.batch, size)
        return numbers(self._draw, dims, "float32", -1, 1, constant=self._has_constant_states)


@generator("LSTM")
def lstm(draw: Draw, dtype: str) -> KernelCase:
    form = draw.choice(("flat", "flat", "projection")) if draw.boolean(25) else ""
    layer = _Layer(draw, 4, may_reverse=form != "flat")
    hidden, biases = layer.hidden, draw.integer(0, 2) if form == "flat" else 2
    state = draw.integer(1, hidden) if form == "projection" else hidden
    states = [layer.state(state), layer.state(hidden)]
    fields: Json = {"bidirectional": layer.directions == 2, "has_bias": biases > 0, "num_layers": 1}
    fields |= {"input_size": layer.features, "hidden_size": hidden, "num_directions": layer.directions}
    if form == "flat":
        operands = [*states, layer.weight(layer.rows * (layer.features + hidden + biases), 1, 1)]
    else:
        operands = [*layer.gate_weights(state), *states]
    if form == "projection":
        operands.append(layer.weight(layer.directions, state, hidden))
        fields["proj_size"] = state
    return case(layer.sequence(), *operands, outputs=3, **fields)


@generator("GRU")
def gru(draw: Draw, dtype: str) -> KernelCase:
    layer = _Layer(draw, 3)
    inputs = [layer.sequence(), *layer.gate_weights(layer.hidden), layer.state(layer.hidden)]
    if draw.boolean(20):
        inputs.append(numbers(draw, (layer.batch,), "int32", 1, layer.steps))
    return case(*inputs, outputs=2, bidirectional=layer.directions == 2)
