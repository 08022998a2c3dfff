"""Generators for Concat, Stack, Unstack, Split and SplitWithOverlap."""

from nnconform.core.case import Case, Shape, Tensor
from nnconform.core.dtypes import INT32_MAX, MAX_RANK
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, flaw, generator, tensor, with_dim
from nnconform.strategies.shape.integer_inputs import INDEX_FLAWS, index_tensor, place

_JOIN_FLAWS = ("axis", "rank", "dim", "dtype", "precision")


def _input_count(draw: Draw, broken: str) -> int:
    return edges.count(draw, 2 if broken else 1, 4, 40)


def _joined(draw: Draw, shapes: list[Shape], axis: int, broken: str) -> Case:
    """A case of these shapes, of which `broken` spoils one."""
    first = tensor(draw, shapes[0], ("float32",) if broken == "precision" else edges.DATA_DTYPES)
    inputs = [first.like(dims) for dims in shapes]
    index = place(draw, inputs)
    dims = shapes[index]
    if broken == "rank":
        inputs[index] = first.like(dims[:-1] if dims and draw.boolean() else (*dims, 1))
    elif broken == "dim" and dims:
        changed = place(draw, dims)
        inputs[index] = first.like(with_dim(dims, changed, edges.other_than(draw, dims[changed])))
    elif broken in ("dtype", "precision"):
        other = (
            edges.other_dtype(draw, first.dtype) if broken == "dtype" else draw.choice(("float16", "float"))
        )
        inputs[index] = first.like(dims, other)
    return case(*inputs, axis_=axis)


@generator("Concat")
def concat(draw: Draw) -> Case:
    broken = flaw(draw, *_JOIN_FLAWS, "long")
    dims = edges.operand_shape(draw, broken, 0 if broken == "axis" else 1, MAX_RANK - bool(broken))
    rank, count = len(dims), _input_count(draw, broken)
    if broken == "axis":
        return _joined(draw, [dims] * count, edges.bad_axis(draw, rank), broken)
    axis = edges.axis(draw, rank)
    if broken == "long":
        shapes = [with_dim((1,) * rank, axis, edges.large(draw)) for _ in range(count)]
    elif draw.boolean(20):
        shapes = [dims] * count
    else:
        most = edges.room(*with_dim(dims, axis, count))
        lengths = [0 if not broken and draw.boolean(4) else edges.size(draw, most) for _ in range(count - 1)]
        shapes = [with_dim(dims, axis, length) for length in lengths]
        shapes.insert(draw.integer(0, count - 1), dims)
    return _joined(draw, shapes, axis, broken)


@generator("Stack")
def stack(draw: Draw) -> Case:
    broken = flaw(draw, *_JOIN_FLAWS)
    dims = edges.operand_shape(draw, broken, 0, MAX_RANK - bool(broken))
    axis = (edges.bad_axis if broken == "axis" else edges.axis)(draw, len(dims) + 1)
    return _joined(draw, [dims] * _input_count(draw, broken), axis, broken)


@generator("Unstack")
def unstack(draw: Draw) -> Case:
    broken = flaw(draw, "axis", "count", percent=25)
    dims = edges.operand_shape(draw, broken, 0 if broken == "axis" else 1)
    count = edges.count(draw, 1, 5, 128)
    if broken == "axis":
        return case(tensor(draw, dims), outputs=count, axis_=edges.bad_axis(draw, len(dims)))
    axis = edges.axis(draw, len(dims))
    dim = edges.other_than(draw, count) if broken else count
    return case(tensor(draw, with_dim(dims, axis, dim)), outputs=count, axis_=axis)


@generator("Split")
def split(draw: Draw) -> Case:
    size_flaws = (*INDEX_FLAWS, "fewer", "more", "empty", "pending", "negative", "sum", "sum", "not-last")
    flaws = ("axis", "axis", "count", "implied", "null", "uneven", "uneven", "near-int32")
    broken = flaw(draw, *size_flaws, *flaws, percent=40)
    dims = edges.operand_shape(draw, broken, 1)
    axis, count = edges.axis(draw, len(dims)), edges.count(draw, 2 if broken else 1, 5, 32)
    equal = broken in ("uneven", "near-int32", "empty") or (broken not in size_flaws and draw.boolean(30))
    most = edges.room(*with_dim(dims, axis, count))
    sizes = [edges.size(draw, most)] * count if equal else [edges.size(draw, most) for _ in range(count)]
    if dims[axis] >= count and draw.boolean(40):
        sizes = [dims[axis] // count] * count
        sizes[0] += 0 if equal else dims[axis] % count
    if not broken and not equal and sum(sizes) < 2**30 and draw.boolean(10):
        sizes[place(draw, sizes)] = draw.choice((0, 2**24 + 1, 2**30))
    dim = sum(sizes)
    if broken in ("uneven", "pending"):
        dim = edges.size(draw, most)
    elif broken == "near-int32":
        dims, dim = (1,) * len(dims), INT32_MAX - draw.integer(0, count - 1)
    elif broken == "sum":
        dim = edges.other_than(draw, dim)
    elif broken == "negative":
        sizes[0], sizes[-1] = edges.negative(draw), -1
    elif broken == "not-last":
        sizes[draw.integer(0, count - 2)] = -1
    elif draw.boolean(45):
        sizes[-1] = -1
    inputs = [tensor(draw, with_dim(dims, axis, dim))]
    if broken == "pending":
        inputs.append(Tensor((count,), "int32"))
    elif broken in (*INDEX_FLAWS, "fewer", "more", "empty") or (not equal and draw.boolean(40)):
        given = {"fewer": sizes[:-1], "more": sizes + [0] * 4, "empty": []}.get(broken, sizes)
        inputs.append(index_tensor(draw, given, broken))
    in_struct = len(inputs) == 1 and not equal
    divided = case(
        *inputs,
        outputs=edges.other_than(draw, count) if broken == "count" else count,
        num_split_=0 if broken == "implied" else count,
        split_dim_=edges.bad_axis(draw, len(dims)) if broken == "axis" else axis,
        split_sizes_=sizes if in_struct else [0] * count,
        split_count_=count if in_struct else 0,
    )
    if broken == "null" and divided.params:
        del divided.params["split_sizes_"]
    elif not broken and draw.boolean(8):
        resized = with_dim(dims, axis, edges.other_than(draw, dim))
        earlier = (1, *inputs[0].shape)[-MAX_RANK:] if draw.boolean(30) else resized
        divided.before = [[inputs[0].like(earlier), *inputs[1:]]]
    return divided


@generator("SplitWithOverlap")
def split_with_overlap(draw: Draw) -> Case:
    flaws = ("one", "many", "too-many", "count", "negative", "axis", "ratio", "outside", "long")
    broken = flaw(draw, *flaws, percent=30)
    dims = edges.operand_shape(draw, broken, 1)
    rank, axis = len(dims), place(draw, dims)
    low, high = {"one": (1, 1), "many": (8, 10), "too-many": (11, 12)}.get(broken, (2, 7))
    count = draw.integer(low, high)
    ratios = [draw.integer(1, 4) for _ in range(min(count, 10))]
    dim = (
        dims[axis]
        if 2 * sum(ratios) < dims[axis] < 2**16
        else 2 * sum(ratios) + edges.size(draw, edges.room(*dims))
    )
    overlap = draw.integer(-1, 2) if draw.boolean(70) else 0
    inner = [max(overlap, 0)] * (len(ratios) - 1)
    tops, bottoms = [0, *inner], [overlap] * len(inner) + [0]
    if broken == "long":
        dims, dim = (1,) * rank, draw.choice((INT32_MAX // sum(ratios[:-1]), edges.large(draw)))
    elif broken == "ratio":
        ratios = [0] * count if draw.boolean(30) else [-1, *ratios[1:]]
    elif broken == "outside":
        draw.choice((tops, bottoms))[place(draw, tops)] = draw.choice((dim + 1, -dim - 3, INT32_MAX))
    x = tensor(draw, with_dim(dims, axis, dim))
    if broken in ("negative", "axis"):
        axis = axis - rank if broken == "negative" else edges.bad_axis(draw, rank)
    return case(
        x,
        outputs=edges.other_than(draw, count) if broken == "count" else count,
        num_split_=count,
        split_dim_=axis,
        ratio_=ratios,
        extend_top_=tops,
        extend_bottom_=bottoms,
    )
