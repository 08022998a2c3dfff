"""Builders that reduce or rank along an axis."""

from nnconform.oracles.nnrt.builder import Field
from nnconform.oracles.nnrt.operation import Operation
from nnconform.oracles.nnrt.operator import builder
from nnconform.oracles.nnrt.parameter import Param, flag, real
from nnconform.oracles.nnrt.signature import Outline
from nnconform.oracles.nnrt.values import FORWARD_AXIS, axes, usually

_MODES = {0: "MEAN", 1: "MAX", 2: "MIN", 3: "PROD", 4: "SUM", 7: "ALL", 8: "L2"}


def reduce(op: Operation) -> list[Outline]:
    rank, (reduced,) = len(op.dims["X"]), op.static("r")
    op.fits(reduced <= rank and (op["keep_dims"] or not op.values.get("reduce_to_end")))
    return [(None,) * (rank if op["keep_dims"] else rank - reduced)]


for mode, number, keep_dims, reduce_to_end in (
    *(("MEAN", 42, 60, 117), ("PROD", 50, 70, 119), ("ALL", 51, 71, 121), ("MAX", 99, 151, 152)),
    *(("MIN", 100, 154, 155), ("SUM", 101, 157, 158), ("L2", 106, 160, 161)),
):
    builder(
        f"REDUCE_{mode}",
        number,
        "X, int32:r -> Y",
        flag("keep_dims", keep_dims, stated="bool"),
        flag("reduce_to_end", reduce_to_end, stated="bool"),
        real("coeff", reduce_to_end + 1, stated="float32", scalar=True),
        primitive="ReduceFusion",
        spec=reduce,
        fields={"mode": Field(_MODES, fixed=mode)},
        dtypes=["bool"] if mode == "ALL" else ["float32", "float16"],
    )

builder("ALL", 77, "X, int32:r -> Y", Param("keep_dims", 105, usually(0, 1)), spec=reduce, dtypes=["bool"])


def arg_max(op: Operation) -> list[Outline]:
    shape = op.dims["X"]
    axis = op["axis"] % len(shape)
    op.result_dtype = "" if op["out_max_value"] else "int32"
    return [(*shape[:axis], *[1] * bool(op["keep_dims"]), *shape[axis + 1 :])]


builder(
    "ARG_MAX",
    54,
    "X -> Y",
    Param("axis", 75, FORWARD_AXIS),
    flag("keep_dims", 76, stated="bool"),
    # The header describes it as a flag, and its name as a count. 1 suits both.
    Param("top_k", 124, usually(1, 1)),
    flag("out_max_value", 125, default=False),
    primitive="ArgMaxFusion",
    spec=arg_max,
)
builder(
    "TOP_K",
    53,
    "X, int32:() -> ?X, int32:?X",
    flag("sorted", 74),
    Param("axis", 123, axes(lowest_usual=-1), stated="int32", scalar=True, default=-1),
    primitive="TopKFusion",
)
