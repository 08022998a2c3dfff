"""What ONNX Runtime computes, to hold the kernels' specs against.

A counterpart takes a generated case and its inputs' arrays, and returns the outputs: or None, for a case
that ONNX cannot express.
"""

from counterparts import run_onnx as run

__all__ = ["COUNTERPARTS", "counterpart", "run"]
COUNTERPARTS = {}


def counterpart(*names):
    def register(function):
        COUNTERPARTS.update({f"kernel.{name}": function for name in names})
        return function

    return register
