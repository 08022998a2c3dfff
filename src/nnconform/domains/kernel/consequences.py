"""What a kernel does after its shape function has given a wrong answer."""

from typing import cast

import numpy as np

from nnconform.core.case import Case, Tensor
from nnconform.core.errors import BadParameter
from nnconform.core.outcome import CRASH, DEFER, MEMORY, OK, REJECT
from nnconform.core.results import Finding
from nnconform.domains.kernel.survey import why_untestable
from nnconform.domains.shape.parser import parse_case
from nnconform.oracles.kernel.answer import INFERENCE, SUPPORT, TOO_LARGE, KernelAnswer
from nnconform.oracles.kernel.case import NUMPY_TYPES, KernelCase, Operand
from nnconform.oracles.kernel.encoding import KernelFunction, registered
from nnconform.oracles.kernel.operator import KERNELS, Kernel
from nnconform.oracles.native.library import Library

_MOST_ELEMENTS = 1 << 20
_MAX_POOL = 1
_CONSEQUENCES = {OK: "silent", REJECT: "refused", MEMORY: "memory", CRASH: "memory"}


def consequence(library: Library, finding: Finding) -> str:
    """Refused, silent or memory. Empty where there is no such kernel, or no data can be made up."""
    is_wrong_success = finding.observed["status"] == OK and finding.expected["status"] != DEFER
    if not is_wrong_success or finding.poisoned or finding.rule.startswith("reuse") or finding.earlier_cases:
        return ""
    ops = (op for op in KERNELS.values() if op.shape_name == finding.op and op.is_inferred)
    op = next((each for each in ops if each.type in registered(library) and _is_typical(each)), None)
    if (
        op is None
        or why_untestable(library, op)
        or not (case := _with_data(op, parse_case(finding.op, finding.case)))
    ):
        return ""
    try:
        (outcome,) = KernelFunction(library, op).run_some([case])
    except BadParameter:
        return ""
    answer = cast("KernelAnswer", outcome.fresh)
    if answer.stage in (INFERENCE, SUPPORT, TOO_LARGE):
        return ""
    return _CONSEQUENCES.get(answer.status, "")


def _is_typical(op: Kernel) -> bool:
    """Of the kernels that share a shape function, one that needs no parameters of its own."""
    return not op.own_struct or sum(each.shape_name == op.shape_name for each in KERNELS.values()) == 1


def _with_data(op: Kernel, case: Case) -> KernelCase | None:
    tensors = [each for each in case.inputs or () if each and each.dtype in NUMPY_TYPES]
    are_small = all(
        min(each.shape, default=0) >= 0 and max(each.size, *each.shape, 0) <= _MOST_ELEMENTS
        for each in tensors
    )
    if not tensors or len(tensors) != len(case.inputs or ()) or not are_small or not case.output_count:
        return None
    params = dict(case.params or {})
    # A shape case may lack what inference ignores, and the kernel would refuse it for that alone.
    if case.op == "Pooling":
        params["pool_mode_"] = params.get("pool_mode_") or _MAX_POOL
    elif case.op == "Range" and len(tensors) == 1:
        tensors = [tensors[0].like(dtype="int32")]
    elif case.op == "LayerNorm":
        weight = tensors[0].like(tensors[0].shape[params.get("begin_params_axis_", 0) :])
        tensors += [weight] * (3 - len(tensors))
    inputs = [_operand(tensor, is_first=not index) for index, tensor in enumerate(tensors)]
    return KernelCase(op.name, params, inputs, case.output_count)


def _operand(tensor: Tensor, is_first: bool) -> Operand:
    """Floats are 1 and indices 0, which are valid anywhere. What follows input 0 is a model's weight."""
    dtype = NUMPY_TYPES[tensor.dtype]
    made_up = np.full(tensor.shape, dtype.kind == "f", dtype)
    data = made_up if tensor.data is None else np.array(tensor.data, dtype).reshape(tensor.shape)
    return Operand(data, tensor.dtype, tensor.data is not None or not is_first, tensor.format)
