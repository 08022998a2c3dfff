"""What is drawn alike for every kernel: size, dtype, a model's data, threads and an earlier run."""

from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from nnconform.core.outcome import OK
from nnconform.oracles.kernel.case import MAX_INPUT_BYTES, MAX_OUTPUT_BYTES, KernelCase
from nnconform.oracles.kernel.operator import Kernel, size_in_bytes
from nnconform.strategies.draw import Batch, Draw, RandomDraw
from nnconform.strategies.kernel.data import GENERATORS, resized
from nnconform.strategies.kernel.from_shapes import from_shape_generator
from nnconform.strategies.kernel.large import LargeDraw, ladder
from nnconform.strategies.kernel.model_data import MODEL_DATA_PERCENT, as_in_a_model

_MOST_THREADS = 8
_RESIZED_PERCENT = 15
_FLOAT16_PERCENT = 5
_VARIED_UP_TO = 1 << 17
"""Elements. The larger cases are so few that each should be an ordinary one."""
_MILLION = 1 << 20
_HEAVY_FACTOR = 4
"""A layer's smallest weights hold as many elements as a middling activation."""
_WHOLE_LAYER = (600_000, 1_000_000)
"""768 x 768 weights, or 256 filters of 3 x 3 x 256. These take the place of a heavy kernel's least sizes."""
_LAYERS_PER_TRIED_ONE = 4
"""The conditions cost several times a case's plain runs, which under qemu take seconds for a whole layer."""
_ATTEMPTS = 8


def draw_case(draw: Draw, op: Kernel) -> KernelCase:
    """A small case."""
    dtype = _usual_dtype(draw, op)
    # A build with float16 arithmetic has more such kernels than the others register.
    if "float32" in op.dtypes and not op.heavy and draw.boolean(_FLOAT16_PERCENT):
        dtype = "float16"
    return _varied(draw, op, _generated(draw, op, dtype))


def draw_large_case(draw: Draw, op: Kernel, elements: int) -> KernelCase:
    """A case whose largest tensor has about so many elements."""
    dtype = _usual_dtype(draw, op) if elements < _MILLION else op.dtypes[0]
    for _ in range(_ATTEMPTS):
        case = _generated(LargeDraw(draw, elements), op, dtype)
        if not _is_within(op, case, 3 * elements):
            continue
        if elements < _VARIED_UP_TO:
            return _varied(draw, op, case)
        case.conditions = not op.heavy or elements % _LAYERS_PER_TRIED_ONE == 0
        return case
    return draw_large_case(draw, op, elements // 2) if elements > 1 else draw_case(draw, op)


def draw_batch(draw: RandomDraw, op: Kernel, count: int) -> Batch:
    """Small cases, and then large ones.

    A large one has no tape. So it stands for a finding only if no small one does, and it shrinks by its dims.
    """
    batch, sizes = Batch([], [], []), sizes_in(draw, op, count)
    with threadpool_limits(1):  # Each core has a worker already, and idle BLAS threads spin.
        for size in [0] * (count - len(sizes)) + sizes:
            draw.tape = []
            case = draw_large_case(draw, op, size) if size else draw_case(draw, op)
            batch.cases.append(case)
            batch.tapes.append(None if size else draw.tape)
            batch.expectations.append(op.expect(case))
    return batch


def sizes_in(draw: Draw, op: Kernel, count: int) -> list[int]:
    """Of the large ones among so many cases."""
    sizes = ladder(draw, count)
    if not op.heavy:
        return sizes
    whole_layers = [draw.integer(*_WHOLE_LAYER) for _ in range(len(sizes) // 10)]
    grown = [max(size, min(size * _HEAVY_FACTOR, _MILLION)) for size in sizes[len(whole_layers) :]]
    return sorted(grown + whole_layers)


def _usual_dtype(draw: Draw, op: Kernel) -> str:
    usual = [dtype for dtype in op.dtypes if dtype != "float16"]
    return draw.choice(usual) if len(usual) > 1 and draw.boolean(60) else usual[0]


def _generated(draw: Draw, op: Kernel, dtype: str) -> KernelCase:
    generate = GENERATORS.get(op.name)
    case = generate(draw, dtype) if generate else from_shape_generator(draw, op.shape_name, dtype)
    case.op, case.conditions = op.name, True
    case.threads = case.threads or (draw.integer(2, _MOST_THREADS) if draw.boolean(60) else 1)
    return case


def _varied(draw: Draw, op: Kernel, case: KernelCase) -> KernelCase:
    if case.before:
        return case
    if draw.boolean(MODEL_DATA_PERCENT):
        case.inputs = [as_in_a_model(draw, op, case.inputs[0]), *case.inputs[1:]]
    elif draw.boolean(_RESIZED_PERCENT):
        earlier = replace(case, inputs=resized(draw, case.inputs))
        if op.expect(earlier).status == OK:
            case.before = [earlier.inputs]
    return case


def _is_within(op: Kernel, case: KernelCase, most_elements: int) -> bool:
    _, inferred = op.inferred(case)
    outputs = inferred.outputs if inferred else ()
    return (
        all(each.size <= most_elements for each in outputs)
        and size_in_bytes(outputs) <= MAX_OUTPUT_BYTES
        and sum(each.data.nbytes for each in case.inputs) <= MAX_INPUT_BYTES
    )
