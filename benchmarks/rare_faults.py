"""The rare faults that benchmarks/rare.py plants. They were chosen before the search was written."""

from typing import NamedTuple

WRONG, REFUSAL, STRAY = "WRONG", "REFUSAL", "STRAY"
"""A wrong dim or element, a refusal, and a write past an output."""


class RareFault(NamedTuple):
    op: str
    condition: str
    """In C, on a call that succeeded. X is input 0 and Y output 0; rare_condition.h has the other names."""
    effect: str = WRONG


SHAPE_FAULTS = (
    RareFault("Tile", "RANK(X) > 0 && DIM(X, 0) == 1237"),
    RareFault("Tile", "RANK(X) == 3 && DIM(X, 1) == 3 && DIM(Y, 1) == 2199", STRAY),
    RareFault("Concat", "count > 1 && DIM(Y, P->axis_) == 4099"),
    RareFault("Concat", "count == 3 && RANK(X) == 2 && DIM(inputs[2], 0) == 771", REFUSAL),
    RareFault("Matmul", "RANK(X) == 2 && DIM(X, 0) == 97 && DIM(X, 1) == 193"),
    RareFault("Matmul", "RANK(Y) == 3 && DIM(Y, -1) > 5000 && DIM(Y, -1) % 1000 == 999", STRAY),
    RareFault("Conv2d", "DIM(X, 3) == 1283 && P->stride_h_ == 2"),
    RareFault("Conv2d", "DIM(Y, 1) == 431 && DIM(Y, 2) == 577", REFUSAL),
    RareFault("Conv2d", "P->kernel_h_ == 13 && P->dilation_h_ == 5 && P->group_ == 1", STRAY),
    RareFault("Pooling", "P->window_h_ == 37 && P->stride_h_ == 29"),
    RareFault("Pooling", "(int64_t)DIM(X, 1) * DIM(X, 2) == 50893", REFUSAL),
    RareFault("DepthToSpace", "P->block_size_ == 3 && DIM(Y, 1) == 3711"),
    RareFault("DepthToSpace", "DIM(X, 0) == 389 && DIM(X, 2) == 1543", STRAY),
    RareFault("Gather", "RANK(X) == 2 && DIM(X, 0) == 30523"),
    RareFault("Gather", "elements(Y) == 86243", REFUSAL),
    RareFault("Pad", "RANK(X) == 4 && VALUE(inputs[1], 3) == 613"),
    RareFault("Transpose", "RANK(X) == 3 && DIM(X, 2) > 300 && DIM(X, 0) == 2 * (int64_t)DIM(X, 2) + 1"),
    RareFault("SoftMax", "DIM(X, -1) > 40000 && DIM(X, -1) < 40010", STRAY),
)
KERNEL_FAULTS = (
    RareFault("kernel.MatMulFusion", "RANK(X) == 2 && DIM(X, 0) == 97 && DIM(X, 1) == 193"),
    RareFault("kernel.Concat", "elements(Y) == 4099", STRAY),
    RareFault("kernel.Softmax", "DIM(X, -1) == 1237"),
    RareFault("kernel.Conv2DFusion", "DIM(Y, 3) == 83 && THREADS == 3"),
    RareFault("kernel.AvgPoolFusion", "DIM(X, 3) == 211 && P->window_h_ == 3", REFUSAL),
    RareFault("kernel.Transpose", "RANK(X) == 2 && DIM(X, 0) % 64 == 37 && DIM(X, 1) % 32 == 19"),
)
