"""The classes of input to which benchmarks/planted.py ties its faults."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from msgspec.structs import replace

from nnconform.core.case import Case, Tensor
from nnconform.core.dtypes import DTYPE_NAMES, DTYPES, FORMAT_NAMES, FORMATS, INT32_MAX, INT32_MIN, INT32S
from nnconform.core.expectation import Expectation

Force = Callable[[Case, int, random.Random], Case]


class Feature(NamedTuple):
    name: str
    values: Callable[[Any], Iterable[int]]
    """Of a case. One value in range is enough."""
    in_c: str
    """The same test in C, of the range {0} to {1}."""
    force: Force = lambda case, value, rng: case
    """Tries to give a case this value, with no help from the generators."""


class Span(NamedTuple):
    feature: Feature
    low: int
    high: int
    label: str


class InputClass(NamedTuple):
    family: str
    spans: Sequence[Span]
    rule: str = ""

    def __str__(self) -> str:
        return " and ".join(filter(None, [self.rule, *(span.label for span in self.spans)]))

    def forced(self, case: Case, rng: random.Random) -> Case:
        for feature, low, high, _ in self.spans:
            if not any(low <= value <= high for value in feature.values(case)):
                case = feature.force(case, rng.randint(low, min(high, low + 64)), rng)
        return case

    def in_c(self) -> str:
        return " && ".join(f"({span.feature.in_c.format(span.low, span.high)})" for span in self.spans)


class Pool:
    """Cases, indexed by their features."""

    def __init__(self, valid: Sequence[tuple[Case, Expectation]]) -> None:
        self.cases = [case for case, _ in valid]
        self.expectations = [expectation for _, expectation in valid]
        self._by_value = cache(self._index)

    def _index(self, feature: Feature) -> dict[int, list[int]]:
        positions = defaultdict(list)
        for position, case in enumerate(self.cases):
            for value in feature.values(case):
                positions[value].append(position)
        return positions

    def members(self, inputs: InputClass) -> list[int]:
        within = [
            {
                at
                for value, positions in self._by_value(feature).items()
                if low <= value <= high
                for at in positions
            }
            for feature, low, high, _ in inputs.spans
        ]
        positions = sorted(set.intersection(*within)) if within else range(len(self.cases))
        return [at for at in positions if not inputs.rule or inputs.rule in self.expectations[at].reached]


def _each_activation(case: Any, change: Callable[[Tensor], Tensor]) -> Case:
    return replace(case, inputs=[change(each) if each.data is None else each for each in case.inputs])


def _force_dtype(case: Any, value: int, _: random.Random) -> Case:
    old, new = case.inputs[0].dtype, DTYPE_NAMES[value]
    return _each_activation(case, lambda each: each.like(dtype=new) if each.dtype == old else each)


def _force_format(case: Case, value: int, _: random.Random) -> Case:
    return _each_activation(case, lambda each: each.like(format=FORMAT_NAMES[value]))


def _force_rank(case: Any, value: int, _: random.Random) -> Case:
    old = case.inputs[0].rank
    ones = (1,) * max(value - old, 0)
    return _each_activation(
        case,
        lambda each: each.like((ones + each.shape)[-value:] if value else ()) if each.rank == old else each,
    )


def _force_dims(*axes: int) -> Force:
    """Replaces the dims at these axes of the first input, or at any one, wherever else they occur too."""

    def force(case: Any, value: int, rng: random.Random) -> Case:
        dims = case.inputs[0].shape
        if not dims or max(axes, default=0) >= len(dims):
            return case
        old = {dims[axis] for axis in axes} or {rng.choice(dims)}
        return _each_activation(
            case, lambda each: each.like([value if dim in old else dim for dim in each.shape])
        )

    return force


def _integer_constants(case: Any) -> list[int]:
    return [value for each in case.inputs[1:] if each.dtype in INT32S for value in each.data or ()]


def _force_constant(case: Any, value: int, rng: random.Random) -> Case:
    old = rng.choice(_integer_constants(case) or [0])
    inputs = [
        replace(each, data=tuple(value if one == old else one for one in each.data))
        if each.data and each.dtype in INT32S
        else each
        for each in case.inputs
    ]
    return replace(case, inputs=inputs)


def _force_inputs(case: Any, value: int, _: random.Random) -> Case:
    return replace(case, inputs=[*case.inputs, *case.inputs[-1:] * value][:value])


def _dims(case: Any) -> Sequence[int]:
    return case.inputs[0].shape


def _of(
    name: str, values: Callable[[Any], Iterable[int]], value_in_c: str, *force: Force, when: str = "1"
) -> Feature:
    return Feature(name, values, f"{when} && WITHIN({value_in_c}, {{0}}, {{1}})", *force)


DTYPE = _of("dtype", lambda c: [DTYPES[c.inputs[0].dtype].id], "I->data_type_", _force_dtype)
LAST_DTYPE = _of(
    "last input's dtype",
    lambda c: [DTYPES[each.dtype].id for each in c.inputs[1:][-1:]],
    "in[n - 1]->data_type_",
    _force_dtype,
    when="n > 1",
)
FORMAT = _of("format", lambda c: [FORMATS[c.inputs[0].format]], "I->format_", _force_format)
RANK = _of("rank", lambda c: [c.inputs[0].rank], "RANK", _force_rank)
DIM = Feature("a dim", _dims, "has_dim(I, {0}, {1})", _force_dims())
BATCH = _of("batch", lambda c: _dims(c)[:-1][:1], "I->shape_[0]", _force_dims(0), when="RANK > 1")
LAST_DIM = _of("last dim", lambda c: _dims(c)[-1:], "I->shape_[RANK - 1]", _force_dims(-1), when="RANK")
SQUARE = _of(
    "dims 1 and 2 both",
    lambda c: _dims(c)[1:2] if _dims(c)[1:2] == _dims(c)[2:3] else (),
    "I->shape_[1]",
    _force_dims(1, 2),
    when="RANK > 2 && I->shape_[1] == I->shape_[2]",
)
ENDS = _of(
    "first and last dim both",
    lambda c: _dims(c)[:1] if _dims(c)[:1] == _dims(c)[1:][-1:] else (),
    "I->shape_[0]",
    _force_dims(0, -1),
    when="RANK > 1 && I->shape_[0] == I->shape_[RANK - 1]",
)
ELEMENTS = _of("elements", lambda c: [c.inputs[0].size], "elements(I)", _force_dims())
INPUTS = _of("inputs", lambda c: [len(c.inputs)], "n", _force_inputs)
OUTPUTS = _of("outputs", lambda c: [c.output_count], "m", lambda case, value, _: replace(case, outputs=value))
CONSTANT = Feature("a constant's value", _integer_constants, "has_value(in, n, {0}, {1})", _force_constant)
HAS_DATA = _of("first input's data", lambda c: [c.inputs[0].data is not None], "I->data_ != NULL")


def parameter(name: str, struct: str, path: str) -> Feature:
    def force(case: Any, value: int, _: random.Random) -> Case:
        is_flag = isinstance(case.params.get(name), bool)
        return replace(case, params={**case.params, name: bool(value) if is_flag else value})

    return _of(name, lambda case: [case.params.get(name, 0)], f"(({struct} *)p)->{path}", force, when="p")


def _spans(feature: Feature, *ranges: int | tuple[int, int]) -> list[Span]:
    return [
        Span(feature, *each, f"{feature.name} {each[0]}..{each[1]}")
        if isinstance(each, tuple)
        else Span(feature, each, each, f"{feature.name} {each}")
        for each in ranges
    ]


def _dtypes(feature: Feature, names: str) -> list[Span]:
    return [
        Span(feature, DTYPES[name].id, DTYPES[name].id, f"{feature.name} {name}") for name in names.split()
    ]


_COMMON_DTYPES = "float16 int8 uint8 int32 int64"
_NCHW = Span(FORMAT, FORMATS["NCHW"], FORMATS["NCHW"], "format NCHW")
_FOR_EVERY_OPERATOR = {
    "Dtype": [
        *_dtypes(DTYPE, f"float32 {_COMMON_DTYPES} bool float64 int16 uint16 uint32 uint64"),
        *_dtypes(LAST_DTYPE, "float16 int64"),
    ],
    "Rank": _spans(RANK, *range(9)),
    "Range of sizes": [
        *_spans(DIM, 1, (9, 15), (33, 47), (65, 95), (130, 190), (257, 383), (513, 767), (1025, 2047)),
        *_spans(DIM, (2049, 8191), (2**13, 2**16), (2**16 + 2, 2**20), (2**20, 2**24 - 1)),
        *_spans(ELEMENTS, (2**16, 2**20), (2**20, 2**24), (2**24, 2**28)),
    ],
    "A model's size": [
        *_spans(DIM, 75, 112, 147, 197, 224, 299, 416, 600, 640, 768, 1024, 4096, 30522, 50257),
        *_spans(LAST_DIM, 3, 64, 768, 1000),
    ],
    "Equal dims": [*_spans(SQUARE, (2, 16), (17, 4096), 224, 56), *_spans(ENDS, (2, 4096))],
    "Batch": _spans(BATCH, 1, (2, 4), (5, 7), 8, 32, (64, 1024)),
    "Counts, format and data": [
        *_spans(INPUTS, 1, 2, 3, 4, 5, (6, 8), (9, 16)),
        *_spans(OUTPUTS, 2, 3, (6, 16)),
        *(_NCHW, *_spans(HAS_DATA, 1)),
    ],
    "A constant's value": _spans(CONSTANT, 0, 1, 3, (5, 15), (16, 255), (256, 4096), -1, (-8, -2)),
}
_BROAD = [
    *_dtypes(DTYPE, _COMMON_DTYPES),
    *_spans(RANK, 2, 3, 4, (5, 8)),
    *_spans(DIM, (64, 4096)),
    *_spans(BATCH, (2, 1024)),
    _NCHW,
]
_PAIRS = 10


def _values_in_models(field: str, code: str) -> Sequence[int | tuple[int, int]]:
    """Where the operator ignores a field, the release lets any number through. No model holds those."""
    if code == "?" or field == "has_bias_":
        return (0, 1)
    if any(word in field for word in ("type", "mode", "method", "reduction", "T_")):
        return range(4)
    is_signed = field.endswith(("axis_", "split_dim_")) or field.startswith(
        ("pad_", "start_", "limit_", "delta_")
    )
    return (0, 1, 2, 3, (4, 6), (7, 15), (16, 64), *((-1, (-8, -2)) if is_signed else ()))


def classes(
    parameters: Sequence[tuple[Feature, str]], known_rules: Iterable[str], rng: random.Random
) -> Iterator[InputClass]:
    """`parameters` come with the `struct` code of their field."""
    for family, spans in _FOR_EVERY_OPERATOR.items():
        yield from (InputClass(family, [span]) for span in spans)
    settings = []
    for feature, code in parameters:
        values = _values_in_models(feature.name, code)
        yield from (InputClass("A parameter's value", [span]) for span in _spans(feature, *values))
        settings += _spans(feature, 1, *[(2, INT32_MAX)] * (2 in values), *[(INT32_MIN, -1)] * (-1 in values))
    for family, firsts, seconds in (
        ("Two properties of the input", _BROAD, _BROAD),
        ("A parameter and the input", settings, _BROAD),
        ("Two parameters", settings, settings),
    ):
        pairs = [(a, b) for a in firsts for b in seconds if a.feature is not b.feature]
        pairs = [(a, b) for a, b in pairs if firsts is not seconds or a.label < b.label]
        yield from (InputClass(family, pair) for pair in rng.sample(pairs, min(len(pairs), _PAIRS)))
    for rule in known_rules:
        for spans in ([], *([span] for span in rng.sample(_BROAD, 3))):
            yield InputClass("Under a rule with a known finding", spans, rule)
