"""Generators for Matmul and FullConnection."""

import math

from nnconform.core.case import Case, Shape
from nnconform.core.dtypes import INT32_MAX, MAX_RANK
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, flaw, generator, tensor

_MATMUL_ODDITIES = (
    *("scalar", "inner", "vector-length", "batch", "dividing", "empty-batch", "empty-mismatch", "empty"),
    *("left-vector", "right-vector", "vectors", "transposed-vector", "large", "mixed", "quantised"),
    *("bias-length", "bias-row", "bias-mismatch", "bias-broadcast", "bias-rank"),
)
_BATCH_PAIRS = {
    "batch": ((2, 3), (6, 4)),
    "dividing": ((2, 4), (6, 3)),
    "empty-batch": ((1, 0), (0, 1)),
    "empty-mismatch": ((2, 0), (0, 3)),
}


def _batches(draw: Draw, odd: str, dims: list[int]) -> tuple[Shape, Shape]:
    a, b = ([1 if draw.boolean(25) else dim for dim in dims[draw.integer(0, len(dims)) :]] for _ in range(2))
    a, b = (dims, b) if draw.boolean() else (a, dims)
    if odd in _BATCH_PAIRS:
        last_a, last_b = draw.choice(_BATCH_PAIRS[odd])
        return (*a[:-1], last_a), (*b[:-1], last_b)
    return tuple(a), tuple(b)


def _matmul_bias(draw: Draw, odd: str, rows: int, columns: int) -> Shape:
    if odd == "bias-broadcast":
        return draw.choice(((1, columns), (rows, columns), (1,), (), (rows, 1)))
    if odd == "bias-rank":
        return (1,) * draw.integer(6, 7) + (columns,)
    wrong = {
        "bias-length": (edges.other_than(draw, columns),),
        "bias-row": (1, columns + 1),
        "bias-mismatch": (rows + 1, columns),
    }
    return wrong.get(odd, (columns,))


@generator("Matmul")
def matmul(draw: Draw) -> Case:
    odd = flaw(draw, *_MATMUL_ODDITIES, percent=50)
    *batch, rows, inner = edges.plain_shape(draw, edges.rank(draw, 2))
    columns = draw.choice((inner, rows)) if draw.boolean(20) else edges.size(draw)
    sizes = [rows, inner, min(columns, edges.room(*batch, max(rows, inner)))]
    if odd == "large":
        batch, sizes = [dim % 2 + 1 for dim in batch], [1, 1, 1]
    if odd in ("empty", "large"):
        sizes[draw.integer(0, 2)] = 0 if odd == "empty" else edges.large(draw)
    rows, inner, columns = sizes
    if odd in ("scalar", "vector-length", "right-vector") and draw.boolean(40):
        inner = 1
    b_inner = edges.other_than(draw, inner) if odd in ("inner", "vector-length") else inner
    plain_flags = "vector" not in odd and odd != "scalar"
    flip_a, flip_b = plain_flags and draw.boolean(25), plain_flags and draw.boolean(35)
    a_batch, b_batch = _batches(draw, odd, batch)
    a_dims = a_batch + ((inner, rows) if flip_a else (rows, inner))
    b_dims = b_batch + ((columns, b_inner) if flip_b else (b_inner, columns))
    if odd in ("left-vector", "vectors"):
        a_dims = (inner,)
    if odd in ("right-vector", "vector-length", "vectors", "transposed-vector"):
        b_dims, flip_b = (b_inner,), odd == "transposed-vector"
    if odd == "scalar":
        a_dims, b_dims = draw.choice((((), b_dims), (a_dims, ()), ((), ())))
    a = tensor(draw, a_dims, ("int8",) if odd == "quantised" else edges.NUMBER_DTYPES)
    b = tensor(draw, b_dims, ("int8", "float16", "float32") if odd == "mixed" else (a.dtype,))
    if draw.boolean(60):
        b = edges.filled(b, 0)
    inputs = [a, b]
    if odd.startswith("bias") or (not odd and draw.boolean(30)):
        inputs.append(a.like(_matmul_bias(draw, odd, rows, columns)))
    quantisation = {"quant_type_": 6} if odd == "quantised" else {}
    return case(*inputs, outputs=1, a_transpose_=flip_a, b_transpose_=flip_b, **quantisation)


_DENSE_ODDITIES = (
    *("axis", "unusual-axis", "inner", "partial-row", "no-features", "weight-rank", "scalar", "rank-9"),
    *(
        "missing-bias",
        "unannounced-bias",
        "bias-length",
        "bias-size",
        "bias-broadcast",
        "empty",
        "huge",
        "huge",
    ),
)


def _dense_input(draw: Draw, odd: str) -> tuple[Shape, int]:
    """An input, and the axis at which its features begin."""
    if odd == "huge":
        return draw.choice(((65536, 65537, 1), (edges.large(draw), 3, 2), (1, 65536, 65537))), draw.integer(
            1, 2
        )
    if odd == "rank-9":
        return edges.plain_shape(draw, MAX_RANK), MAX_RANK
    if odd == "scalar":
        return (), 0
    dims = edges.plain_shape(draw, edges.rank(draw, 2))
    if odd == "empty":
        dims = edges.with_dim(dims, 0, 0)
    if odd == "unusual-axis":
        return dims, draw.choice((-1, 0, len(dims) % MAX_RANK, -len(dims)))
    return dims, draw.integer(1, len(dims) - 1)


@generator("FullConnection")
def full_connection(draw: Draw) -> Case:
    odd = flaw(draw, *_DENSE_ODDITIES, percent=45)
    dims, axis = _dense_input(draw, odd)
    use_axis = odd in ("axis", "unusual-axis", "inner", "rank-9") or (
        odd not in ("partial-row", "no-features") and draw.boolean()
    )
    features = math.prod(dims[axis:]) % (INT32_MAX + 1)
    units = edges.size(draw, edges.room(max(features, math.prod(dims[:axis]))))
    if odd == "axis":
        axis = draw.choice((len(dims) + 1, -len(dims) - 1, 100, INT32_MAX))
    elif odd in ("inner", "partial-row"):
        features = edges.other_than(draw, features)
    elif odd == "no-features":
        features = 0
    x = tensor(draw, dims, edges.NUMBER_DTYPES)
    weight = (units, features)
    inputs = [
        x,
        x.like(
            draw.choice(((*weight, 2), (*weight, 3, 3), (units,), ())) if odd == "weight-rank" else weight
        ),
    ]
    has_bias = odd != "unannounced-bias" and ("bias" in odd or draw.boolean())
    if odd == "bias-broadcast":
        inputs.append(x.like(draw.choice(((1, units), (units, 1), (1,), ()))))
    elif odd == "unannounced-bias" or (has_bias and odd != "missing-bias"):
        inputs.append(
            x.like(
                {"bias-length": (edges.other_than(draw, units),), "bias-size": (units, 2)}.get(odd, (units,))
            )
        )
    return case(
        *inputs, has_bias_=has_bias, use_axis_=use_axis, axis_=axis if use_axis else 0, b_transpose_=True
    )
