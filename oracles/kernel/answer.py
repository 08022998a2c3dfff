"""What a kernel did with a case."""

from collections.abc import Sequence

import msgspec
import numpy as np

from nnconform.core.case import Json
from nnconform.core.outcome import OK, Answer, Outcome, Report
from nnconform.oracles.kernel.case import NUMPY_TYPES, Array, json_values
from nnconform.oracles.kernel.expectation import MOST_SHOWN, KernelExpectation
from nnconform.oracles.kernel.trial import Trial

INFERENCE, SUPPORT, TOO_LARGE = "inference", "SupportKernelC", "allocation"
STAGES = (INFERENCE, SUPPORT, "CreateKernel", "Prepare", "Resize", "Compute", "Release", TOO_LARGE)
UNWRITTEN = 0x7B
"""Every byte of an output before the call. As a number it is so large that adding to it shows too."""


class KernelAnswer(Answer, gc=False):
    """Unless the status is ok, `outputs` are as inference left them, if it got that far."""

    stage: str = ""
    """The last call that was made."""
    contents: Sequence[bytes] = ()
    modified: int | None = None
    """The first input that was changed."""
    was_reshaped: bool = False
    """Whether the kernel changed what inference had written into an output."""
    entry_point: int = 0
    """The offset in the library of the kernel's Compute."""
    has_float16: bool = False
    """Whether the library was built with float16 arithmetic."""
    trials: Sequence["KernelAnswer"] = ()
    """Of a case's first answer: those under other conditions that differ from it, or that leak."""
    with_avx512: Outcome | None = None
    """Likewise of the first answer, on a host that has AVX-512."""
    trial: Trial | None = None
    """The condition under which this answer was given."""
    allocated_at: Report | None = None
    """The place of that trial's allocation."""
    expectation: KernelExpectation | None = None
    """This and the next two are filled in by the judge."""
    wrong: Json | None = None
    note: str = ""
    """Why the case was not judged."""

    @property
    def was_judged(self) -> bool:
        return not self.note

    def array(self, index: int) -> Array:
        """An output. What the kernel should have allocated and did not counts as unwritten."""
        output = self.outputs[index]
        dtype = NUMPY_TYPES[output.dtype]
        content = self.contents[index].ljust(output.size * dtype.itemsize, bytes([UNWRITTEN]))
        return np.frombuffer(content, dtype).reshape(output.shape)

    def to_json(self) -> Json:
        fields = super().to_json()
        if self.status == OK:
            del fields["formats"]
            fields["data"] = [self._shown(index) for index in range(len(self.outputs))]
        else:
            fields["stage"] = self.stage
        if self.modified is not None:
            fields["modified"] = self.modified
        if self.trial:
            fields["trial"] = msgspec.to_builtins(self.trial)
        return fields | {name: said for name in ("wrong", "note") if (said := getattr(self, name))}

    def _shown(self, index: int) -> list[object] | None:
        output = self.outputs[index]
        if output.dtype not in NUMPY_TYPES or min(output.shape, default=0) < 0 or output.size > MOST_SHOWN:
            return None
        return shown_values(self.array(index).reshape(-1))


def is_unwritten(array: Array) -> Array:
    """For each element."""
    bits = array.view(f"u{array.itemsize}")
    return np.asarray(bits == int.from_bytes(bytes([UNWRITTEN]) * array.itemsize))


def shown_values(vector: Array) -> list[object]:
    """For JSON: None for an element that was not written, and the byte for a bool that is neither 0 nor 1."""
    values = json_values(vector)
    if vector.dtype == bool:
        values = [byte if byte > 1 else bool(byte) for byte in vector.view(np.uint8).tolist()]
    return [
        None if unwritten else value for value, unwritten in zip(values, is_unwritten(vector), strict=True)
    ]
