"""What is lost where a library's parameter struct lacks a field that the spec knows."""

from typing import NamedTuple, cast

from msgspec.structs import replace

from nnconform.core.case import Case
from nnconform.core.errors import BadParameter
from nnconform.domains.shape.self_check import Sample
from nnconform.oracles.native.library import Library
from nnconform.oracles.shape.encoding import ShapeFunction
from nnconform.oracles.shape.operator import Operator
from nnconform.strategies.draw import RandomDraw
from nnconform.strategies.edges import GENERATORS
from nnconform.strategies.shape.variations import draw_batch

_GLANCE, _CLOSE_LOOK = 40, 2000
_REMEDY = "restore it, or adapt the spec"


class Loss(NamedTuple):
    why_untestable: str = ""
    note: str = ""
    fields: frozenset[str] = frozenset()
    rules: frozenset[str] = frozenset()
    """The rules that only the lost cases reach."""


def loss(library: Library, op: Operator) -> Loss:
    layout = library.oracle.layout
    if library.oracle.is_verified:
        return Loss()
    if op.struct in layout.unreadable:
        return Loss(f"{layout.unreadable[op.struct]}; pass complete headers with --include")
    function, draw = ShapeFunction(library, op), RandomDraw(op.name)
    cases = [GENERATORS[op.name](draw) for _ in range(_GLANCE)]
    try:
        for case in filter(None, map(function.fit, cases)):
            function.encode(case)
    except BadParameter as error:
        return Loss(f"{op.struct} differs from the one that its spec is for ({error}); {_REMEDY}")
    used = {*op.rewrites, *(name for case in cases for name in case.params or ())}
    missing = sorted(used - layout.structs[op.struct].fields.keys())
    return _loss_without(library, op, missing) if missing else Loss()


def _loss_without(library: Library, op: Operator, missing: list[str]) -> Loss:
    function, lack = ShapeFunction(library, op), f"{op.struct} has no field {' or '.join(missing)}"
    lost: list[Case] = []
    reached_by_lost: set[str] = set()
    reached_by_kept: set[str] = set()
    cases, _, expectations = draw_batch(RandomDraw(op.name), op, _CLOSE_LOOK)
    for case, expectation in zip(cast("list[Case]", cases), expectations, strict=True):
        is_lost = function.fit(case) is None
        lost += [case] * is_lost
        (reached_by_lost if is_lost else reached_by_kept).update(expectation.reached)
    # The cases that are left have the field at 0, but a library without it may act on another value.
    sample = Sample(library, op)
    if not sample.cases or (sample.is_suspect and any(_matter(op, case, missing) for case in lost)):
        return Loss(f"{lack}, which its spec needs; {_REMEDY}")
    rules = frozenset(reached_by_lost - reached_by_kept)
    parts = []
    if lost:
        parts.append("the cases that set it are left out")
    if rules:
        parts.append(f"no case reaches {', '.join(sorted(rules))}")
    if any(name in op.rewrites for name in missing):
        parts.append("what the function leaves there is not checked")
    note = f"{lack}, so {', and '.join(parts)}" if parts else ""
    return Loss(note=note, fields=frozenset(missing), rules=rules)


def _matter(op: Operator, case: Case, fields: list[str]) -> bool:
    others = {name: value for name, value in (case.params or {}).items() if name not in fields}
    return op.expect(case).to_json() != op.expect(replace(case, params=others)).to_json()
