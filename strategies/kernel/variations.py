"""What is drawn alike for every kernel: the dtype, the threads and an earlier run."""

from msgspec.structs import replace

from nnconform.core.outcome import OK
from nnconform.oracles.kernel.case import KernelCase
from nnconform.oracles.kernel.operator import Kernel
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel.data import GENERATORS, resized
from nnconform.strategies.kernel.from_shapes import from_shape_generator

_MOST_THREADS = 8
_RESIZED_PERCENT = 12
_FLOAT16_PERCENT = 5


def draw_case(draw: Draw, op: Kernel) -> KernelCase:
    usual = [dtype for dtype in op.dtypes if dtype != "float16"]
    dtype = draw.choice(usual) if len(usual) > 1 and draw.boolean(60) else usual[0]
    if "float16" in op.dtypes and draw.boolean(_FLOAT16_PERCENT):
        dtype = "float16"
    generate = GENERATORS.get(op.name)
    case = generate(draw, dtype) if generate else from_shape_generator(draw, op.shape_name, dtype)
    case.op, case.conditions = op.name, True
    case.threads = case.threads or (draw.integer(2, _MOST_THREADS) if draw.boolean(60) else 1)
    if not case.before and draw.boolean(_RESIZED_PERCENT):
        earlier = resized(draw, case.inputs)
        if op.expect(replace(case, inputs=earlier)).status == OK:
            case.before = [earlier]
    return case
