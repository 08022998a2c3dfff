"""Generators for cepstra, Fourier transforms and frame splicing."""

from nnconform.core.case import Case, Shape, Tensor
from nnconform.core.dtypes import INT32_MAX
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, constant, flaw, generator, scalar, tensor
from nnconform.strategies.shape.mismatch import mismatched
from nnconform.strategies.sizes import SAMPLE_RATES

_SIGNAL_DTYPES = ("float32",) * 40 + edges.NUMBER_DTYPES


@generator("Mfcc")
def mfcc(draw: Draw) -> Case:
    broken = flaw(draw, "negative", "zero", "rank", "rate", percent=25)
    if broken:
        dims = edges.plain_shape(draw, edges.other_rank(draw, 3) if broken == "rank" else 3)
    else:
        dims = (1, 98, 257) if draw.boolean(10) else edges.shape(draw, 3)
    count = edges.negative(draw) if broken == "negative" else 0 if broken == "zero" else edges.edge_size(draw)
    rate = (
        constant([16000] * draw.choice((2, 3, 0)))
        if broken == "rate"
        else scalar(draw, draw.choice(SAMPLE_RATES))
    )
    return case(tensor(draw, dims, _SIGNAL_DTYPES), rate, dct_coeff_num_=count)


@generator("Rfft")
def rfft(draw: Draw) -> Case:
    broken = flaw(draw, "negative", "zero", "scalar", percent=20)
    if broken:
        dims = edges.plain_shape(draw, 0 if broken == "scalar" else draw.integer(1, 3))
    else:
        dims = edges.any_shape(draw, 1)
    length = (
        edges.negative(draw) if broken == "negative" else 0 if broken == "zero" else edges.edge_size(draw)
    )
    return case(tensor(draw, dims, _SIGNAL_DTYPES), fft_length_=length)


@generator("FftReal", "FftImag")
def complex_part(draw: Draw) -> Case:
    dims = (
        edges.plain_shape(draw, edges.rank(draw)) if draw.boolean(15) else (*edges.any_shape(draw, 0, 7), 2)
    )
    return case(tensor(draw, dims, ("complex64",) * 80 + edges.DATA_DTYPES))


@generator("Splice")
def splice(draw: Draw) -> Case:
    broken = flaw(draw, "rank", "empty", "negative", "partial", "index", "width")
    context, rows = (
        edges.count(draw, 1 + (broken == "partial"), 5, 15),
        edges.count(draw, 1 if broken else 0, 6, 64),
    )
    batch = draw.choice((edges.batch(draw), 0, 2)) if not broken and draw.boolean(25) else 1
    frames = edges.edge_size(draw, 0 if broken else 10)
    features = min(edges.edge_size(draw, 0 if broken else 10), INT32_MAX // context)
    indexes = [min(row + offset, frames - 1) for row in range(rows) for offset in range(context)]
    offsets, width = list(range(context)), features * context
    if broken == "index":
        indexes[draw.integer(0, len(indexes) - 1)] = draw.choice((frames, -1, INT32_MAX))
    elif broken == "partial":
        indexes.pop()
    elif broken == "empty":
        offsets = []
    elif broken == "width":
        width = edges.other_than(draw, width) if draw.boolean() else edges.not_positive(draw)
    counts = [len(offsets), len(indexes)]
    if broken == "negative":
        counts[draw.integer(0, 1)] *= -1
    dims = (
        edges.plain_shape(draw, edges.other_rank(draw, 3)) if broken == "rank" else (batch, frames, features)
    )
    return case(
        Tensor(dims, draw.choice(edges.MOSTLY_FLOATS)),
        context_=offsets,
        context_dim_=counts[0],
        forward_indexes_=indexes,
        forward_indexes_dim_=counts[1],
        output_dim_=width,
    )


@generator("Affine")
def affine(draw: Draw) -> Case:
    odd = flaw(
        draw,
        *(
            "rank",
            "weight-rank",
            "no-matmul",
            "no-context",
            "unsorted",
            "short",
            "width",
            "mismatch",
            "mismatch",
        ),
        *("no-rows", "transposed", "batch", "weight-batch"),
        percent=40,
    )
    stride, left = draw.integer(1, 3), draw.integer(0, 4)
    offsets = [stride * (i - left) for i in range(edges.count(draw, 2 if odd else 1, 5, 15))]
    rows = {"short": -1, "no-rows": 0}.get(odd, min(edges.edge_size(draw, 0 if odd else 8), INT32_MAX - 64))
    features = edges.size(draw, edges.room(abs(rows) + 64))
    columns = edges.size(draw, edges.room(max(rows, features * len(offsets))))
    width = features * len(offsets) + (odd == "width")
    batch = draw.choice((edges.batch(draw), 0, 2)) if odd == "batch" else 1
    x: Shape = (batch, rows + offsets[-1] - offsets[0], features)
    b_transpose = draw.boolean()
    weight: Shape = (rows if odd == "transposed" else width, columns)[:: -1 if b_transpose else 1]
    if odd == "rank":
        x = (*x[1:], 1, 1) if draw.boolean(25) else edges.plain_shape(draw, draw.choice((0, 1, 2, 4, 5)))
    elif odd == "weight-rank":
        weight = draw.choice(((), (width,), (2, *weight), (1, 1, *weight)))
    elif odd == "weight-batch":
        weight = (1, *weight)
    elif odd == "unsorted":
        offsets.reverse()
    elif odd == "no-context":
        offsets = []
    learned = [weight, (columns,)][: draw.integer(1, 2)]
    shapes = [x, *(mismatched(draw, learned) if odd == "mismatch" else learned), (1, max(rows, 1), columns)]
    matmul = {
        "matmul_parameter_.a_transpose_": odd == "transposed",
        "matmul_parameter_.b_transpose_": b_transpose,
    }
    params = {"context_": offsets, "context_size_": len(offsets), "output_dim_": width}
    dtype = draw.choice(edges.MOSTLY_FLOATS)
    return Case(
        "", params if odd == "no-matmul" else params | matmul, [Tensor(dims, dtype) for dims in shapes]
    )
