"""Generators for LSTM and GRU layers and the LSTM's gradients."""

from collections.abc import Sequence
from typing import NamedTuple

from nnconform.core.case import Case, Shape, Tensor
from nnconform.oracles.shape.specs.recurrent import flat_weight_count
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, constant, flaw, generator
from nnconform.strategies.shape.mismatch import mismatched


class _Sizes(NamedTuple):
    steps: int
    batch: int
    features: int
    hidden: int
    directions: int


def _sizes(draw: Draw, plain: bool) -> _Sizes:
    batch, features, hidden = edges.batch(draw), edges.size(draw, 8192), edges.size(draw, 2048)
    steps = edges.size(draw, edges.room(batch, max(features, 16 * hidden)))
    if not plain and draw.boolean(15):
        long = edges.large(draw)
        steps, batch = draw.choice(((0, batch), (steps, 0), (long, 1), (1, long)))
        features, hidden = draw.integer(1, 2), draw.integer(1, 2)
    return _Sizes(steps, batch, features, hidden, draw.integer(1, 2))


def _tensors(draw: Draw, shapes: Sequence[Shape]) -> list[Tensor]:
    dtype = draw.choice(edges.MOSTLY_FLOATS)
    return [Tensor(dims, dtype) for dims in shapes]


def _flat_weights(draw: Draw, sizes: _Sizes, layers: int, odd: str, projected: int = 0) -> Shape:
    count = flat_weight_count(
        sizes.directions, layers, sizes.features, sizes.hidden, biases=draw.integer(0, 2), projected=projected
    )
    return draw.choice(((count,), (1, count, 1))) if odd == "layout" else (count, 1, 1)


@generator("Lstm")
def lstm(draw: Draw) -> Case:
    flat = draw.boolean()
    oddities = ("stacked", "layout") if flat else ("2d", "projection", "peepholes")
    odd = flaw(draw, "mismatch", "mismatch", "mismatch", "workspace", *oddities, percent=45)
    sizes = _sizes(draw, bool(odd))
    if odd == "workspace":
        sizes = _Sizes(draw.choice((2**20, 2**21 + 1, 3 * 2**20, 2**19)), 2, 1, 256, 1)
    steps, batch, features, hidden, directions = sizes
    projected = draw.integer(1, hidden - 1) if hidden > 1 and (odd == "projection" or draw.boolean(20)) else 0
    layers = draw.integer(2, 4) if odd == "stacked" else 1
    x: Shape = (steps, batch, features)
    states: list[Shape] = [(layers * directions, batch, size) for size in (projected or hidden, hidden)]
    if odd == "2d" and directions == 1:
        states = [dims[1:] for dims in states]
    if flat:
        shapes = [x, *states, _flat_weights(draw, sizes, layers, odd, projected)]
    else:
        gates = [(directions, 4 * hidden, size) for size in (features, projected or hidden)]
        shapes = [x, *gates, (directions, 8 * hidden), *states]
        shapes += [(directions, projected, hidden)] * bool(projected)
    if odd == "peepholes":  # ONNX's last two inputs, for which this operator has no place.
        shapes[6:] = [(batch,), (directions, 3 * hidden)]
    if odd in ("mismatch", "projection"):
        shapes = mismatched(draw, shapes, [len(shapes) - 1] if odd == "projection" else ())
    # The workspace of a very long sequence overflows, which has a case of its own.
    training = odd == "workspace" or (steps * batch < 2**16 and draw.boolean(25))
    outputs = 5 if training else 3
    return case(*_tensors(draw, shapes), outputs=outputs, bidirectional_=directions == 2)


def _lengths(draw: Draw, sizes: _Sizes, odd: str) -> Tensor:
    if odd == "lengths":
        return Tensor(
            draw.choice(((sizes.batch + 1,), (1, sizes.batch + 1), (sizes.batch, 2), (0,))), "int32"
        )
    if odd == "float-lengths":
        return Tensor((sizes.batch,))
    if odd == "one-length":
        return edges.scalar(draw, sizes.steps)
    if sizes.batch > edges.MOST_DATA:
        return Tensor((sizes.batch,), "int32")
    return constant([sizes.steps] * sizes.batch, edges.index_dtype(draw))


@generator("Gru")
def gru(draw: Draw) -> Case:
    odd = flaw(draw, *["mismatch"] * 5, "rows", "2d", "lengths", "float-lengths", "one-length", percent=42)
    with_lengths = "length" in odd or (not odd and draw.boolean(20))
    sizes = _sizes(draw, bool(odd) or with_lengths)
    steps, batch, features, hidden, directions = sizes
    rows = 3 * hidden + (draw.integer(1, 2) if odd == "rows" else 0)
    state = (batch, hidden) if odd == "2d" and directions == 1 else (directions, batch, hidden)
    shapes: list[Shape] = [(steps, batch, features), (directions, rows, features), (directions, rows, hidden)]
    shapes += [(directions, 2 * rows), state]
    inputs = _tensors(draw, mismatched(draw, shapes) if odd == "mismatch" else shapes)
    if with_lengths:
        inputs.append(_lengths(draw, sizes, odd))
    return case(*inputs, outputs=2, bidirectional_=directions == 2)


@generator("CustomGru")
def custom_gru(draw: Draw) -> Case:
    broken = draw.boolean(30)
    steps, batch, features, hidden, _ = _sizes(draw, broken)
    rows = 3 * hidden
    shapes: list[Shape] = [(steps, batch, features), (rows, features), (rows, hidden), (rows,), (rows,)]
    shapes.append((batch, hidden))
    return case(*_tensors(draw, mismatched(draw, shapes) if broken else shapes))


def _gradient(draw: Draw, roles: str, outputs: int) -> Case:
    """`roles` has a letter for each input: x, y, a state, the weights or a reserve."""
    odd = flaw(draw, *["mismatch"] * 4, "size", "stacked", "layout" if "w" in roles else "wide", percent=40)
    sizes = _sizes(draw, bool(odd))
    if odd == "wide":
        sizes = sizes._replace(steps=1, hidden=draw.choice((2**14, 23170, 2**15, 2**16, 2**28)), batch=1)
    steps, batch, features, hidden, directions = sizes
    layers = draw.integer(2, 4) if odd == "stacked" else 1
    by_role: dict[str, Shape] = {
        "x": (steps, batch, features),
        "y": (steps, batch, directions * hidden),
        "s": (layers * directions, batch, hidden),
        "w": _flat_weights(draw, sizes, layers, odd),
        "r": (min(6 * steps * batch * directions * hidden, 2**30),),
    }
    shapes = [by_role[role] for role in roles]
    if odd == "mismatch":
        sequences = [i for i, role in enumerate(roles[:2]) if role in "xy"]
        shapes = mismatched(draw, shapes, [*sequences, *range(roles.index("r"))])
    params = {"input_size_": features, "hidden_size_": hidden}
    if odd == "size":
        params[draw.choice(list(params))] = edges.not_positive(draw)
    return case(
        *_tensors(draw, shapes),
        outputs=outputs,
        bidirectional_=directions == 2,
        has_bias_=draw.integer(0, 1),
        **params,
    )


@generator("LstmGrad")
def lstm_grad(draw: Draw) -> Case:
    return _gradient(draw, "xsswyssyssr", outputs=4)


@generator("LstmGradData")
def lstm_grad_data(draw: Draw) -> Case:
    return _gradient(draw, "yysswssrs", outputs=3)


@generator("LstmGradWeight")
def lstm_grad_weight(draw: Draw) -> Case:
    return _gradient(draw, "xsyrs", outputs=1)
