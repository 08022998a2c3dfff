"""The transformer blocks that Lite's converter fuses into one operator."""

from collections.abc import Sequence

from nnconform.core.case import Tensor
from nnconform.core.expectation import ANY, EVERYTHING
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import MANY, operator
from nnconform.oracles.shape.rules import CODE_ONLY, NO_KERNEL

_FUSION = "no authority but Lite's attention fusion and the graph that it replaces"
_OPTIONAL = "Only the converter's transformer fusion makes this node, and that is off by default."


@operator(
    "Attention",
    struct="AttentionParameter",
    inputs=range(7, 11),
    outputs=(1, 3),
    for_floats=True,
    authority=_FUSION,
    shared=("empty-input", "dim-above-int32"),
    screened=NO_KERNEL,
    rules={
        "shape": "The output is like the query, with heads * head size as its last dim.",
        "other-width": "Where the query has another width than that, the output may keep the query's.",
        "caches": "Two more outputs are the keys as [batch, heads, head size, length], and the values as "
        "[batch, heads, length, head size].",
        "caches-of-2d-keys": "Keys of [length, width] are one batch, and their caches have that length.",
        "mixed-batches": "Keys with a batch of 1, or of another rank than the query, may be refused.",
        "query-rank": "A query that is not 2-D or 3-D is refused.",
        "weight-rank": "A first weight that is not 2-D is refused.",
        "key-shape": "The keys are 2-D or 3-D, with the query's batch or a batch of 1, and each has a value.",
        "heads-under-1": "A head count or head size under 1 is refused.",
    },
)
def attention(call: Call) -> Sequence[Tensor]:
    query, key, value, weight = call.inputs[:4]
    heads, head_size = call.param("head_num_"), call.param("head_size_")
    call.require("query-rank", query.rank in (2, 3))
    call.require("weight-rank", weight.rank == 2)
    call.require("heads-under-1", min(heads, head_size) >= 1)
    call.require("key-shape", key.rank in (2, 3))
    call.require("key-shape", key.shape[:-1] == value.shape[:-1])
    call.require("key-shape", min(query.rank, key.rank) == 2 or key.shape[0] in (1, query.shape[0]))
    mixed_batches = query.shape[:-2] != key.shape[:-2]
    call.may_refuse("mixed-batches", mixed_batches)
    width = heads * head_size
    if width != query.shape[-1]:
        width = call.decide("other-width", width, also=query.shape[-1:])
    output = Tensor((*query.shape[:-1], width), query.dtype, ANY)
    if call.output_count == 1:
        return [output]
    batch, length = key.shape[:2] if key.rank == 3 else (1, key.shape[0])
    length = call.decide("caches" if key.rank == 3 else "caches-of-2d-keys", length)
    if mixed_batches:
        # A batch may be broadcast or folded into the rows, in a way that the shapes do not settle.
        batch, length = (call.decide("mixed-batches", dim, also=EVERYTHING) for dim in (batch, length))
    caches = [(batch, heads, head_size, length), (batch, heads, length, head_size)]
    return [output, *map(output.like, caches)]


_LAYER_RULES: dict[str, str | Rule] = {
    "shape": "The output has the shape of the first input, to which the layer adds its residuals.",
    "other-rank": "A first input that is not 2-D or 3-D may be refused.",
}


@operator(
    "EncoderLayer",
    inputs=range(9, MANY + 1),
    for_floats=True,
    authority=CODE_ONLY,
    shared=("empty-input",),
    unusual=_OPTIONAL,
    rules=_LAYER_RULES,
)
@operator(
    "DecoderLayer",
    inputs=range(16, MANY + 1),
    for_floats=True,
    authority=CODE_ONLY,
    shared=("empty-input",),
    unusual=_OPTIONAL,
    rules=_LAYER_RULES,
)
def transformer_layer(call: Call) -> Sequence[Tensor]:
    x = call.inputs[0]
    call.may_refuse("other-rank", x.rank not in (2, 3))
    return [x.like(format=ANY)]
