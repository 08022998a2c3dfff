"""Generators for Slice, Crop and Pad."""

from nnconform.core.case import Case
from nnconform.core.dtypes import INT32_MAX, MAX_RANK
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, constant, flaw, generator, tensor
from nnconform.strategies.shape.integer_inputs import INDEX_FLAWS, from_either_end, index_tensor, place


@generator("Slice")
def slice_(draw: Draw) -> Case:
    flaws = ("unsorted", "unsorted", "fewer", "count", "axis", "repeat", "negative", "outside")
    broken = flaw(draw, *INDEX_FLAWS, *flaws, percent=40)
    dims = edges.operand_shape(draw, broken, 2, 6) if broken else edges.operand_shape(draw, broken)
    rank = len(dims)
    axes = edges.sample(draw, range(rank), rank) if broken == "unsorted" else list(range(rank))
    if broken == "fewer":
        del axes[place(draw, axes)]
    begins = [draw.integer(0, dims[axis]) if draw.boolean() else 0 for axis in axes]
    sizes = [draw.integer(-1, dims[axis] - begin) for axis, begin in zip(axes, begins, strict=True)]
    sizes = [size or draw.choice((-1, -1, -1, 0)) for size in sizes]
    if draw.boolean(25):
        axes = from_either_end(draw, axes, rank)
    index = place(draw, axes) if broken else 0
    if broken == "count":
        column = draw.choice((begins, sizes))
        column[-1:] = column[-1:] * draw.choice((2, 0))
    elif broken == "axis":
        axes[index] = edges.bad_axis(draw, rank)
    elif broken == "repeat":
        axes[index] = axes[index - 1]
    elif broken == "negative":
        sizes[index] = min(edges.negative(draw), -2)
    elif broken == "outside":
        past = dims[index] + 1
        spans = ((-1, 1), (past, -1), (0, past), (1, past - 1), (1, INT32_MAX), (INT32_MAX, INT32_MAX))
        begins[index], sizes[index] = draw.choice(spans)
    spoiled = draw.integer(0, 1) if broken in INDEX_FLAWS else 0
    given = [
        index_tensor(draw, each, broken if i == spoiled else "") for i, each in enumerate((begins, sizes))
    ]
    return case(tensor(draw, dims), *given, axis_=[*axes, *range(len(axes), MAX_RANK)])


@generator("Crop")
def crop(draw: Draw) -> Case:
    broken = flaw(draw, "before", "before", "offsets", "axis", "rank", "outside", "outside", percent=40)
    dims = edges.operand_shape(draw, broken, 2 if broken else 1)
    rank = len(dims)
    axis = draw.integer(int(broken == "before"), rank - 1)
    kept, cropped = list(dims[:axis]), [draw.integer(min(dim, 1), dim) for dim in dims[axis:]]
    offsets = [draw.integer(0, dim - size) for dim, size in zip(dims[axis:], cropped, strict=True)]
    if len(offsets) > 4 or draw.boolean(40):
        offsets = [min(offsets)] * draw.choice((1, 1, 0))
    if broken == "before":
        index = place(draw, kept)
        kept[index] = edges.other_than(draw, kept[index])
    elif broken == "offsets":
        offsets = [0] * (3 if len(cropped) == 2 else 2)
    elif broken == "outside" and draw.boolean():
        cropped[-1] = dims[-1] + draw.integer(1, 3)
    elif broken == "outside":
        offsets = [draw.choice((dims[-1] - cropped[-1] + 1, -1, 2**32))]
    reference = edges.plain_shape(draw, edges.other_rank(draw, rank)) if broken == "rank" else kept + cropped
    axis = edges.bad_axis(draw, rank) if broken == "axis" else from_either_end(draw, [axis], rank)[0]
    x = tensor(draw, dims)
    return case(x, tensor(draw, reference), axis_=axis, offset_=offsets, offset_size_=len(offsets))


@generator("Pad")
def pad(draw: Draw) -> Case:
    broken = flaw(draw, *INDEX_FLAWS, "negative", "fewer", "odd", "more", "long", percent=40)
    dims = edges.operand_shape(draw, broken, 1, 6) if broken else edges.operand_shape(draw, broken)
    paddings = [draw.integer(0, 3) for _ in range(2 * len(dims))]
    if dims and draw.boolean(40):
        # As in a model: only an axis or two are padded, often alike at both ends.
        paddings, width = [0] * len(paddings), edges.size(draw, 1024)
        for axis in {place(draw, dims), place(draw, dims)}:
            paddings[2 * axis : 2 * axis + 2] = draw.choice(((width, width), (0, width), (width, 0)))
    if broken == "long":
        dims = (1,) * len(dims)
        paddings = [0] * len(paddings)
        at = 2 * place(draw, dims)
        paddings[at : at + 2] = edges.large(draw), draw.choice((0, edges.large(draw)))
    elif broken == "negative":
        at = place(draw, paddings)
        paddings[at] = edges.negative(draw) if draw.boolean() else -draw.integer(1, dims[at // 2])
        paddings[at ^ 1] = paddings[at] if draw.boolean(25) else paddings[at ^ 1]
    count = len(paddings)
    given = {"fewer": paddings[:-2], "odd": paddings[:-1], "more": [*paddings, 1, 1]}.get(broken, paddings)
    as_pairs = len(given) % 2 == 0 and draw.boolean(70)
    inputs = [
        tensor(draw, dims),
        index_tensor(draw, given, broken, (len(given) // 2, 2) if as_pairs else None),
    ]
    if draw.boolean(15):
        inputs.append(constant([0], inputs[0].dtype, ()))
    mirrors = not broken and all(width < dims[i // 2] for i, width in enumerate(paddings))
    padded = case(*inputs, pad_mode_=draw.integer(1, 2)) if mirrors and draw.boolean() else case(*inputs)
    if broken == "fewer" and draw.boolean(30):
        full = constant(paddings, dims=(count // 2, 2) if as_pairs else None)
        padded.before = [[inputs[0], full, *inputs[2:]]]
    return padded
