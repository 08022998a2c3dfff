"""Calls of a shape function, as templates for the runner's mutants."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from nnconform.core.case import Case, Json, Place, Tensor
from nnconform.core.dtypes import DTYPES, INT32_MAX
from nnconform.oracles.native.parameters import packer
from nnconform.oracles.native.process import INT
from nnconform.oracles.native.template import (
    TENSOR_HEADER_SIZE,
    Template,
    changed_list,
    changed_params,
    list_slots,
)
from nnconform.oracles.shape.encoding import ShapeFunction

_SIGNED_CODES = ("i", "q")
"""One input has other types in other cases, and a mutant may get the negative values of those."""
_MOST_TENSORS, _MOST_VALUES = 16, 256


class MutableShapeFunction:
    highest = INT32_MAX
    mutants_per_case = 64

    def __init__(self, function: ShapeFunction) -> None:
        self._function, self.job = function, function.job
        self._rewritten = [word for span in function.rewritten_spans() for word in span]

    def suits(self, case: Case) -> bool:
        inputs = case.input_tensors()
        if case.params is None or len(inputs) + case.output_count > _MOST_TENSORS:
            return False
        return all(
            all(each.shape) if each.data is None else len(each.data) <= _MOST_VALUES for each in inputs
        )

    def may_be_slow(self, case: Case, outputs: Sequence[Tensor]) -> bool:
        return False

    def parameters(self, case: Case) -> Json:
        return case.params or {}

    def template(self, case: Case) -> Template:
        """The dims of an input with data stay as they are."""
        function = self._function
        encoded, slots = function.encode(replace(case, before=())), function.parameter_slots(case)
        end = len(encoded)  # The inputs come last.
        for index, tensor in reversed(list(enumerate(case.input_tensors()))):
            if tensor.data is not None:
                code = DTYPES[tensor.dtype].code
                width = packer(1, code).size
                end -= width * len(tensor.data)
                if code in _SIGNED_CODES:
                    slots |= list_slots(("inputs", index, "data"), tensor.data, end, width)
            end -= INT.size * len(tensor.shape)
            if tensor.data is None:
                slots |= list_slots(("inputs", index, "shape"), tensor.shape, end, INT.size)
            end -= TENSOR_HEADER_SIZE
        details = [function.filled_outputs(case), len(self._rewritten) // 2, *self._rewritten]
        return Template(encoded, slots, packer(len(details), "i").pack(*details))

    def mutant(self, case: Case, change: Mapping[Place, int]) -> Case:
        inputs = [
            replace(each, shape=tuple(changed_list(("inputs", index, "shape"), each.shape, change)))
            if each.data is None
            else replace(each, data=tuple(changed_list(("inputs", index, "data"), each.data, change)))
            for index, each in enumerate(case.input_tensors())
        ]
        return replace(case, params=changed_params(case.params or {}, change), inputs=inputs, before=())
